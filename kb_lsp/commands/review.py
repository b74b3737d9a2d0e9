"""The facts that need a person."""

from typing import NamedTuple

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.features.review import Doubt, needs_review


class Review(NamedTuple):
    wait: bool = True  # for the verdicts to be up to date


@command("kb.review", passive=True)
async def review(call: Call, args: Review) -> list[Doubt] | None:
    """List what needs a person: stale, undermined and unwatched facts, worst first."""
    if not call.store.exists:  # only a server runs with no library
        return None
    await call.read_library()
    if args.wait:
        await call.judge()
    return needs_review(call.store.context)
