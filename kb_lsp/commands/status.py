"""The library's status."""

from typing import NamedTuple

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.features.status import Status


class Nothing(NamedTuple):
    pass


@command("kb.status", passive=True)
async def status(call: Call, args: Nothing) -> Status:
    """Give what the `kb/status` notification does."""
    return call.status()
