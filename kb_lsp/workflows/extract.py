"""What a selection gives a new fact: prose gives the Statement, and code the anchor."""

from dataclasses import replace

from kb_lsp.library.library import Library
from kb_lsp.syntax.card import card_id
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import unescape
from kb_lsp.syntax.spike import spike_card
from kb_lsp.syntax.text import Edit, Span, insert
from kb_lsp.workflows.create import Draft
from kb_lsp.workflows.plan import Change, Refusal, change


def selected(doc: Document, selection: Span) -> Span | None:
    """The part of a selection that could make a fact."""
    span = selection.trimmed(doc.visible)
    if span.start == span.end or (doc.markdown and (span.start < doc.body.start or len(span.of(doc.text)) < 6)):
        return None
    return span


def draft_for(library: Library, doc: Document, span: Span | None, code_path: str) -> Draft:
    """`code_path` is the file's path as an anchor spells it."""
    draft = Draft("", "")
    if span and not doc.markdown:
        first, last = (doc.lines.number(offset) + 1 for offset in span)
        place = f"{code_path}:{first}" + (f"-{last}" if last > first else "")
        return replace(draft, evidence=f"`{place}`", validated=True)
    card = card_id(doc) if doc.kind is Kind.CARD else spike_card(doc) if doc.kind is Kind.SPIKE else ""
    return replace(
        draft,
        statement=unescape(doc.content(span)) if span else "",
        cards=(card,) if card and len(library.cards(card)) == 1 else (),
        spikes=(library.layout.ref_to(doc.path),) if doc.kind is Kind.SPIKE else (),
    )


def cite_selection(doc: Document, span: Span, text: str, number: int, *, keep: bool = False) -> Change:
    """Puts a citation after the selected `text`, or in its place but for its comments. It may have moved."""
    if span.of(doc.text) != text:
        if doc.text.count(text) != 1:
            raise Refusal("The selected text changed meanwhile. Run the action again.")
        span = Span(doc.text.index(text), doc.text.index(text) + len(text))
    edit = insert(span.end, f" {doc.arrow} {fact_id(number)}") if keep else cite_instead(doc, span, number)
    return change(doc, [edit])


def cite_instead(doc: Document, span: Span, number: int) -> Edit:
    """Replaces text with a citation. Its comments are not content, so they stay."""
    return Edit(span, " ".join([doc.arrow, fact_id(number), *doc.comments_in(span)]))
