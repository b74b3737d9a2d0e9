"""Adding facts to a card."""

import os

from kb_lsp.library.library import Library
from kb_lsp.syntax.card import listed_facts
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import append_items, like
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.plan import Change, Named, Plan, Refusal, Step, change, check_editable, the_file


def find_card(library: Library, identifier: str) -> Document:
    cards = library.cards(identifier)
    if not cards:
        raise Refusal(f"There is no card {identifier}.")
    if len(cards) > 1:
        raise Refusal(f"Card {identifier} is ambiguous: it is {' and '.join(map(library.layout.display, cards))}.")
    return library.document(cards[0])


def the_card(library: Library, identifier: str) -> Document:
    """The card to edit."""
    check_editable(card := find_card(library, identifier))
    return card


def cite_on_card(library: Library, path: str, number: int) -> Plan[Named]:
    check_editable(card := library.document(path))
    steps, name = add_to_card(card, {number: the_file(library, number).path}), fact_id(number)
    message = f"Added {name} to the card." if steps else f"The card lists {name} already."
    return Plan(message, {"id": name, "path": path}, steps)


def list_on_cards(library: Library, plan: Plan[object], cards: tuple[str, ...], facts: dict[int, str]) -> None:
    """Adds the steps to `plan`. A card that can't be edited gets a note, and does not stop the plan."""
    done = set()
    for identifier in cards:
        try:
            card = the_card(library, identifier)
            plan.steps += [] if card.path in done else add_to_card(card, facts)
            done.add(card.path)
        except Refusal as refusal:
            plan.notes.append(f"{', '.join(map(fact_id, facts))} was not added to a card. {refusal}")


def cite_existing(library: Library, number: int, path: str, cards: tuple[str, ...]) -> Plan[Named]:
    """Lists a fact that the library already has on the cards that a new one would have gone on."""
    plan = Plan(f"Cited {fact_id(number)}. No fact was created.", Named(id=fact_id(number), path=path))
    list_on_cards(library, plan, tuple(filter(None, cards)), {number: path})
    return plan


def add_to_card(card: Document, facts: dict[int, str]) -> list[Step]:
    """Lists the facts, given as numbers with their paths, that the card lacks."""
    listed = {mention.number for mention in listed_facts(card)}
    items = [_item(card, number, path) for number, path in facts.items() if number not in listed]
    if not items:
        return []
    pair = card.front.fields.get("facts")
    step: Change | None = None
    if pair is None or pair.value.kind != "map":
        step = change(card, append_items(card, "facts", items))
    if step is None or {mention.number for mention in listed_facts(step.after)} != listed | set(facts):
        raise Refusal(f"`facts:` in {card.name} is not a list. Make it one.")
    return [step]


def _item(card: Document, number: int, path: str) -> str:
    """Written like the card's last entry."""
    pair, entries = card.front.fields.get("facts"), card.front.scalars("facts")
    if not pair or not entries or pair.value.kind == "scalar":
        return fact_id(number)
    stem = os.path.basename(path)[: -len(".md")]
    is_link = entries[-1].text.startswith("[[") and not set(stem) & set("'\"\\")
    return like(entries[-1], f"[[{stem}]]" if is_link else fact_id(number))
