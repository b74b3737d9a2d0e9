"""Moving a fact to a free ID, when two machines both took one number."""

import os
from typing import TypedDict

from kb_lsp.library.library import Library
from kb_lsp.syntax.card import listed_facts
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import set_field
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import Mention, fact_id, link_around, number_in_name, slug_in_name
from kb_lsp.syntax.text import Edit, apply_edits
from kb_lsp.workflows.cards import add_to_card
from kb_lsp.workflows.naming import slugify
from kb_lsp.workflows.plan import Create, Named, Plan, Refusal, Remove, change, check_editable
from kb_lsp.workflows.rename import links_to
from kb_lsp.workflows.transaction import Transaction

_MAX_LISTED = 10


class Line(TypedDict):
    path: str
    line: int


class Renumbered(Named):
    old_id: str
    old_path: str
    rewritten: list[str]
    ambiguous: list[Line]


def renumber(library: Library, doc: Document) -> Plan[Renumbered]:
    """Writes the fact under its new ID, moves the citations, and removes the old file last."""
    old = doc.number
    if old is None or doc.path not in library.files(old):
        raise Refusal(f"{doc.name} is not a fact in the library.")
    check_editable(doc)
    if library.source.is_link(doc.path):
        raise Refusal(f"{doc.name} is a symlink, which a new file would replace. Put the file itself here first.")
    twin = _twin(library, doc)
    new = library.number_of(twin) if twin else next(library.next_numbers())
    path = twin or os.path.join(library.layout.facts, _name(doc, new))
    rivals = [library.document(other) for other in library.files(old) if other != doc.path]
    own, theirs = _sources(library, doc), {source for rival in rivals for source in _sources(library, rival)}
    citing = sorted(library.citing(old))
    result = Renumbered(id=fact_id(new), path=path, old_id=fact_id(old), old_path=doc.path, rewritten=[], ambiguous=[])
    with Transaction(library) as transaction:
        if twin is None:
            transaction.add(Create(path, _renumbered(doc, new), doc.encoding, like=doc.path))
        for other in map(library.document, citing):
            is_ours = not rivals or other.path in own - theirs
            edits, unsure = _sort_citations(other, doc, rivals, path, is_ours, other.path in theirs - own)
            try:
                if edits:
                    transaction.add(change(other, edits))
                    result["rewritten"].append(other.path)
                # A card that both facts name lists both.
                if other.path in own & theirs and (listed := [m for m in listed_facts(other) if m in unsure]):
                    transaction.add(*add_to_card(library.document(other.path), {new: path}))
                    unsure = [mention for mention in unsure if mention not in listed]
            except Refusal as refusal:
                transaction.notes.append(str(refusal))
                unsure = [mention for mention in other.citations if mention.number == old]
            result["ambiguous"] += [_place(other, mention) for mention in unsure]
        transaction.add(Remove(doc))
        plan = transaction.plan(f"{doc.name} is now {fact_id(new)}.", result)
    if ambiguous := result["ambiguous"]:
        places = [f"{library.layout.display(each['path'])}:{each['line']}" for each in ambiguous[:_MAX_LISTED]]
        more = f" and {len(ambiguous) - _MAX_LISTED} more" if len(ambiguous) > _MAX_LISTED else ""
        plan.notes.append(f"These still cite {fact_id(old)}, and could mean either: {', '.join(places)}{more}.")
    return plan


def _sort_citations(
    other: Document, doc: Document, rivals: list[Document], path: str, is_ours: bool, is_theirs: bool
) -> tuple[list[Edit], list[Mention]]:
    """The edits that point `other`'s citations of `doc` at `path`, and the citations that could mean a rival.

    A link's slug says which fact it means. A bare ID means `doc` in a file that `is_ours`, and a rival in one that
    `is_theirs`.
    """
    name = os.path.basename(path)
    mine = {span.start: span for span in links_to(other, doc.name)}
    claimed = {span.start for rival in rivals for span in links_to(other, rival.name)}
    edits, unsure = [], []
    for mention in (mention for mention in other.citations if mention.number == doc.number):
        at, link = mention.span.start, link_around(other.text, mention.span)
        is_in_my_link = any(map(link.holds, mine))
        if at in mine and at not in claimed:
            edits.append(Edit(mine[at], name[: -len(".md")]))
        elif any(map(link.holds, claimed)):
            unsure += [mention] if is_in_my_link else []
        elif is_ours or is_in_my_link:
            edits.append(Edit(mention.span, fact_id(number_in_name(name) or 0)))
        elif not is_theirs:
            unsure.append(mention)
    return edits, unsure


def _name(doc: Document, number: int) -> str:
    return f"{fact_id(number)}-{slug_in_name(doc.name) or slugify(Fact(doc).title)}.md"


def _renumbered(doc: Document, number: int) -> str:
    return apply_edits(doc.text, [set_field(doc, "id", fact_id(number))])


def _twin(library: Library, doc: Document) -> str | None:
    """The new file that an interrupted run left."""
    for number in reversed(library.numbers_between((doc.number or 0) + 1, library.numbers[-1])):
        for path in library.files(number):
            is_named = path.endswith(_name(doc, number))
            if is_named and library.source.read(path, doc.kind).text == _renumbered(doc, number):
                return path
    return None


def _sources(library: Library, doc: Document) -> set[str]:
    """The spikes and cards that a fact's `refs` name."""
    summary = library.summary(doc.path)
    spikes = filter(None, map(library.spike, summary.spikes))
    return {*spikes, *(path for card in summary.cards for path in library.cards(card))}


def _place(doc: Document, mention: Mention) -> Line:
    return {"path": doc.path, "line": doc.lines.number(mention.span.start) + 1}
