"""Writes into a fact what its anchors are measured from: a commit in `refs`, and their fingerprints."""

from collections.abc import Mapping

from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import append_items, like, scalar, set_value
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.fingerprints import KEY, Piece, set_fingerprints
from kb_lsp.syntax.pins import pins_of
from kb_lsp.syntax.text import Edit, Span
from kb_lsp.workflows.plan import Refusal, change

Pieces = Mapping[str, tuple[Piece, ...]]  # by an anchor's label


def pieces_of(doc: Document) -> dict[str, tuple[Piece, ...]]:
    return {pin.label: pin.pieces for _, pin in doc.view(pins_of) if pin.pieces}


def with_fingerprints(doc: Document, pieces: Pieces) -> Document:
    """Gives each anchor its pieces, and drops the fingerprints of anchors that the fact no longer has."""
    edits = set_fingerprints(doc, {pin.key: pieces[pin.label] for _, pin in doc.view(pins_of) if pin.label in pieces})
    if edits is None and pieces:
        raise Refusal(f"`{KEY}:` in {doc.name} holds a comment or text of your own. Move that, so that it is not lost.")
    return change(doc, edits).after if edits else doc


def set_commit(doc: Document, commit: str, *, replace: bool) -> Document:
    """Makes it the last commit in `refs`, which is the one that anchors are measured from."""
    fact, refs = Fact(doc), doc.front.fields.get("refs")
    pairs = [pair for pair in fact.ref_pairs if pair.name == "commit" and pair.value.is_empty]
    if commit in fact.ref_texts("commit")[-1:]:
        return doc
    nodes = fact.refs("commit")
    if nodes and replace:
        edits = [Edit(nodes[-1].span, like(nodes[-1], commit) if nodes[-1].style else scalar(commit))]
    elif nodes and refs and refs.value.kind == "map":  # a plain map can't repeat the key
        is_bare = any(pair.value is nodes[-1] for pair in fact.ref_pairs)
        if not is_bare:
            raise Refusal(f"`refs` in {doc.name} has a shape that can't be edited safely. Add the commit by hand.")
        edits = [Edit(nodes[-1].span, f"[{nodes[-1].span.of(doc.text)}, {scalar(commit)}]")]
    elif pairs:
        edits = [set_value(doc, pairs[0], scalar(commit))]
    elif refs and refs.value.is_empty and refs.value.span.end > refs.value.span.start:
        end = doc.lines.around(refs.value.span.end).end
        cut = Span(doc.text.index(":", refs.key.span.end) + 1, refs.value.span.end)
        edits = [Edit(cut, ""), Edit(Span(end, end), f"{doc.newline}  - commit: {scalar(commit)}")]
    else:
        edits = append_items(doc, "refs", [f"commit: {scalar(commit)}"])
    after = change(doc, edits).after
    if commit not in Fact(after).ref_texts("commit"):
        raise Refusal(f"`refs` in {doc.name} is not a list or a map. Mend it first.")
    return after
