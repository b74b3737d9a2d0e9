"""Lenses: what a file is connected to, one click away."""

from collections.abc import Sequence
from typing import NamedTuple

from kb_lsp.features.describe import cited, count
from kb_lsp.rules.context import Context
from kb_lsp.rules.rule import Invocation, field_span
from kb_lsp.search.passages import Hit
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span, one_line

_SHOWN = 3


class Lens(NamedTuple):
    span: Span
    title: str
    command: Invocation


def additions(card: Document, related: Sequence[Hit]) -> list[tuple[str, Invocation]]:
    """One step each, to add a related fact to a card."""
    names = ((fact_id(hit.number or 0), one_line(hit.title, 40)) for hit in related)
    return [
        (f"Add {name}: {title}", Invocation("kb.addToCard", {"path": card.path, "id": name})) for name, title in names
    ]


def card_lenses(card: Document, related: Sequence[Hit]) -> list[Lens]:
    pair = card.front.fields.get("facts")
    span = pair.key.span if pair else field_span(card, "facts")
    lenses = [Lens(span, *addition) for addition in additions(card, related[:_SHOWN])]
    everything = Lens(span, count(len(related), "related fact"), Invocation("kb.relatedFacts", {"path": card.path}))
    return [everything, *lenses] if related else []


def fact_lenses(doc: Document, context: Context) -> list[Lens]:
    library, span = context.library, field_span(doc, "id")
    if doc.number is None or doc.path not in library or not library.indexed:
        return []
    own: dict[str, object] = {"path": doc.path}
    lenses = [Lens(span, cited(library, doc.number), Invocation("kb.showCitations", own))]
    if dependents := library.dependents(doc.number):
        lenses.append(Lens(span, count(len(dependents), "dependent"), Invocation("kb.showDependents", own)))
    return lenses


def source_lenses(doc: Document, context: Context) -> list[Lens]:
    """The facts that rest on this code, each above its lines."""
    library, lenses = context.library, []
    for path, verdict in sorted(context.insights.anchored.get(doc.path, ())):
        if path in library and verdict.line:
            name, title = fact_id(library.number_of(path)), one_line(library.summary(path).title, 60)
            mark = "⚠ stale: " if verdict.is_stale else ""
            lenses.append(
                Lens(
                    doc.lines.span(verdict.line - 1), f"{mark}{name} {title}", Invocation("kb.openFact", {"path": path})
                )
            )
    return lenses
