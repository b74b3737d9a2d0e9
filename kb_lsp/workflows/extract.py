"""What a selection gives a new fact: prose gives the Statement, and code the anchor."""

from dataclasses import replace
from typing import NamedTuple

from kb_lsp.library.library import Library
from kb_lsp.syntax.card import card_id
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import unescape
from kb_lsp.syntax.text import Edit, Span, insert
from kb_lsp.workflows.cards import SpikesCards
from kb_lsp.workflows.create import Draft
from kb_lsp.workflows.plan import Named, Plan, Refusal, change, the_number
from kb_lsp.workflows.transaction import Transaction


def selected(doc: Document, selection: Span) -> Span | None:
    """The part of a selection that could make a fact."""
    span = selection.trimmed(doc.visible)
    if span.start == span.end or (doc.markdown and (span.start < doc.body.start or len(span.of(doc.text)) < 6)):
        return None
    return span


def draft_for(library: Library, doc: Document, span: Span | None, code_path: str, cards: SpikesCards) -> Draft:
    """`code_path` is the file's path as an anchor spells it, and `cards` are a spike's."""
    draft = Draft("", "")
    if span and not doc.markdown:
        first, last = (doc.lines.number(offset) + 1 for offset in span)
        place = f"{code_path}:{first}" + (f"-{last}" if last > first else "")
        return replace(draft, evidence=f"`{place}`", validated=True)
    own = (card_id(doc),) if doc.kind is Kind.CARD else cards.own
    return replace(
        draft,
        statement=unescape(doc.content(span)) if span else "",
        cards=tuple(card for card in own if len(library.cards(card)) == 1),
        foreign_cards=cards.foreign,
        spikes=(library.layout.ref_to(doc.path),) if doc.kind is Kind.SPIKE else (),
    )


class Selection(NamedTuple):
    """Words in a spike or card, as they were when the user selected them."""

    path: str
    span: Span
    text: str

    def find(self, doc: Document) -> Span:
        """Where the words are now: typing, or a step of the same workflow, may have moved them."""
        if self.span.of(doc.text) == self.text:
            return self.span
        if doc.text.count(self.text) != 1:
            raise Refusal("The selected text changed meanwhile. Run the action again.")
        return Span(start := doc.text.index(self.text), start + len(self.text))


def and_cite(library: Library, plan: Plan[Named], words: Selection, *, keep: bool) -> Plan[Named]:
    """`plan`, and then a citation of its fact: after the words if they are kept, or else in their place."""
    doc, number = library.document(words.path), the_number(plan.result["id"])
    span = words.find(doc)
    with Transaction(library) as transaction:
        transaction.take(plan)
        # The plan may have changed a card's front matter, which lies before any selection.
        now = library.document(words.path)
        span = Span(*(end + len(now.text) - len(doc.text) for end in span))
        edit = insert(span.end, f" {now.arrow} {fact_id(number)}") if keep else cite_instead(now, span, number)
        transaction.add(change(now, [edit]))
        return transaction.plan(plan.message, plan.result)


def cite_instead(doc: Document, span: Span, number: int) -> Edit:
    """Replaces text with a citation. Its comments are not content, so they stay."""
    return Edit(span, " ".join([doc.arrow, fact_id(number), *doc.comments_in(span)]))
