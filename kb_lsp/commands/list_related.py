"""The rows of a client's view of related facts."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.hits import Found, records, related_to_card
from kb_lsp.syntax.document import Kind


class ListRelated(NamedTuple):
    place: Place | None = None


@command("kb.listRelated", passive=True)
async def list_related(call: Call, args: ListRelated) -> list[Found] | None:
    """List the facts that bear on a card and that it does not cite yet. Null if the file is no card."""
    if args.place is None or args.place.doc.kind is not Kind.CARD or not call.store.exists:
        return None
    return await records(call, await related_to_card(call, args.place.doc))
