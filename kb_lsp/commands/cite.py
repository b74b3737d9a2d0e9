"""Add a fact to a card."""

from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import FactId, Option, Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import card_meant
from kb_lsp.workflows.cards import cite_on_card
from kb_lsp.workflows.plan import Named, the_number


class Cite(NamedTuple):
    id: FactId = None
    card: Annotated[str | None, Option("The card to add it to.", metavar="N", required=True)] = None
    place: Place | None = None


@command("kb.addToCard", writes=True)
async def cite(call: Call, args: Cite) -> Named:
    """Add a fact to a card's `facts:`."""
    card = card_meant(call, args.card, args.place)
    number = the_number(await call.ask("Which fact?", "FACT-") if args.id is None else args.id)
    return await call.write(lambda library: cite_on_card(library, card.path, number))
