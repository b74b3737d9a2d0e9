"""Writing a new fact."""

import os
from dataclasses import dataclass
from datetime import date

from kb_lsp.library.library import Library
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.fact import ASSERTED, VALIDATED, Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import escape, unescape
from kb_lsp.syntax.writing import quote, scalar
from kb_lsp.workflows.cards import add_to_card, the_card
from kb_lsp.workflows.naming import slugify
from kb_lsp.workflows.plan import Create, Plan, Refusal, check_text


@dataclass(frozen=True)
class Draft:
    title: str
    statement: str
    evidence: str = ""
    validated: bool = False
    tags: tuple[str, ...] = ()
    depends_on: tuple[int, ...] = ()
    notes: str = ""
    spikes: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()


def render(number: int, draft: Draft, today: date, confirmed: str = "") -> str:
    check_text(draft.title, draft.statement, draft.evidence, draft.notes, *draft.tags, *draft.cards)
    refs = [
        *(f"spike: {scalar(spike)}" for spike in draft.spikes),
        *(f"card: {quote(card)}" for card in draft.cards),
        *(f"commit: {scalar(commit)}" for commit in draft.commits),
    ]
    front = [
        f"id: {fact_id(number)}",
        f"title: {quote(draft.title)}",
        f"confidence: {VALIDATED if draft.validated else ASSERTED}",
        f"created: {today}",
        f"confirmed: {confirmed or today}" if draft.validated else "confirmed:",
        f"tags: [{', '.join(map(scalar, draft.tags))}]",
        "refs:" + ("".join(f"\n  - {ref}" for ref in refs) or " []"),
    ]
    sections = {
        "Statement": escape(draft.statement),
        "Evidence": escape(draft.evidence),
        "Depends on": "\n".join(f"- {fact_id(other)}" for other in draft.depends_on),
        "Notes": escape(draft.notes),
    }
    body = "".join(f"\n## {name}\n" + (f"\n{text}\n" if text else "") for name, text in sections.items())
    return "---\n" + "\n".join(front) + "\n---\n" + body


def path_for(library: Library, number: int, title: str) -> str:
    return os.path.join(library.layout.facts, f"{fact_id(number)}-{slugify(title)}.md")


def find_written(library: Library, draft: Draft, candidates: list[str]) -> Fact | None:
    """The live fact that an earlier run made from this draft. It must hold all of the draft's words."""
    wanted = [unescape(escape(text)) for text in (draft.statement, draft.evidence)]
    for path in sorted(candidates):
        # As it is on disk: unsaved typing is no safe home for words that are about to be removed.
        fact = library.source.read(path, Kind.FACT).view(Fact)
        if [fact.statement, fact.evidence] == wanted and not fact.is_dead and fact.doc.number is not None:
            has_links = {*draft.depends_on} <= {*fact.depends_on} and {*draft.spikes} <= {*fact.ref_texts("spike")}
            if has_links and escape(draft.notes) in fact.doc.text and set(draft.tags) <= set(fact.tags):
                return fact
    return None


def plan_fact(library: Library, draft: Draft, today: date, written: Fact | None, number: int | None = None) -> Plan:
    """Creates the fact, unless it is already `written`."""
    if written and written.doc.number is not None:
        name, path = fact_id(written.doc.number), written.doc.path
        return Plan(f"{name} already holds this.", {"id": name, "path": path})
    number = next(library.next_numbers()) if number is None else number
    path = path_for(library, number, draft.title)
    message = f"Created {fact_id(number)}, {VALIDATED if draft.validated else ASSERTED}."
    return Plan(message, {"id": fact_id(number), "path": path}, [Create(path, render(number, draft, today))])


def list_on_cards(library: Library, plan: Plan, cards: tuple[str, ...], facts: dict[int, str]) -> None:
    """A card that can't take the facts costs a note, not the facts."""
    done = set()
    for identifier in cards:
        try:
            card = the_card(library, identifier)
            plan.steps += [] if card.path in done else add_to_card(card, facts)
            done.add(card.path)
        except Refusal as refusal:
            plan.notes.append(f"{', '.join(map(fact_id, facts))} was not added to a card. {refusal}")
