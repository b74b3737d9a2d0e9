"""The little that is kept in memory about every file."""

import sys
from typing import NamedTuple

from kb_lsp.syntax.card import listed_facts
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.fact import DEAD, Fact
from kb_lsp.syntax.pins import Pin, pins_of
from kb_lsp.syntax.sections import OBJECTIVE, section_text


class Summary(NamedTuple):
    title: str = ""
    statement: str = ""  # a card's objective
    confidence: str = ""
    depends_on: tuple[int, ...] = ()  # the facts that a card lists
    tags: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    spikes: tuple[str, ...] = ()
    broken: bool = False
    pins: tuple[Pin, ...] = ()
    repo: str = ""  # a card's

    @property
    def dead(self) -> bool:
        return self.confidence == DEAD


def summarize(doc: Document) -> Summary:
    broken = bool(doc.unreadable or doc.front.problem)
    if doc.kind is Kind.CARD:
        listed = tuple(mention.number for mention in listed_facts(doc))
        return Summary(
            doc.front.text("title"),
            section_text(doc, OBJECTIVE),
            depends_on=listed,
            broken=broken,
            repo=doc.front.text("repo"),
        )
    fact = doc.view(Fact)
    return Summary(
        title=fact.title,
        statement=fact.statement,
        confidence=fact.confidence,
        depends_on=fact.depends_on,
        tags=tuple(map(sys.intern, fact.tags)),
        cards=tuple(map(sys.intern, fact.ref_texts("card"))),
        spikes=tuple(map(sys.intern, fact.ref_texts("spike"))),
        broken=broken,
        pins=tuple(pin for _, pin in doc.view(pins_of)),
    )
