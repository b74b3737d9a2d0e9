"""What the library knows about a card."""

import os
from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import Option, Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.hits import Found, Full, records
from kb_lsp.commands.base.targets import card_meant
from kb_lsp.library.summary import summarize
from kb_lsp.search.queries import recall_for
from kb_lsp.storage.disk import read_document
from kb_lsp.syntax.document import Kind


class Recall(NamedTuple):
    card: Annotated[str | None, Option(metavar="CARD", positional=True, required=True)] = None
    full: Full = False
    place: Place | None = None


@command("kb.recall")
async def recall(call: Call, args: Recall) -> list[Found]:
    """What the library knows about a card's title and objective. CARD is an ID or a path.

    At most eight results, from a score of 0.5. Invalidated facts are left out.
    """
    if args.card and os.path.isfile(args.card):
        card = read_document(call.store.disk.identity(args.card), Kind.CARD)[0]
    else:
        card = card_meant(call, args.card, args.place)
    summary = summarize(card)
    return await records(call, await call.search(recall_for(summary.title, summary.statement)), full=args.full)
