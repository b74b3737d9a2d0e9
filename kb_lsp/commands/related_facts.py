"""Add a related fact to a card."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.hits import Found, records, related_to_card
from kb_lsp.commands.base.showing import hit_choice, in_words
from kb_lsp.commands.base.targets import card_meant
from kb_lsp.workflows.cards import cite_on_card
from kb_lsp.workflows.plan import Named


class RelatedFacts(NamedTuple):
    card: str | None = None
    place: Place | None = None


@command("kb.relatedFacts", title="Add a related fact to this card", quick=True)
async def related_facts(call: Call, args: RelatedFacts) -> Named | list[Found] | None:
    """Offer the facts that bear on a card and that it does not cite yet. Picking one adds it."""
    card = card_meant(call, args.card, args.place)
    if not (hits := await related_to_card(call, card)):
        call.tell("No related fact is left to add to this card.")
        return None
    rows = await records(call, hits)
    if not call.can_prompt:
        call.tell("Related: " + "; ".join(map(in_words, rows)))
        return rows
    hit = hits[await call.pick("Add a related fact to the card", [hit_choice(row, call.library) for row in rows])]
    return await call.write(lambda library: cite_on_card(library, card.path, hit.number or 0))
