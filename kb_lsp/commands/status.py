"""The library's status."""

from kb_lsp.commands.base.arguments import Nothing
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.features.status import Status


@command("kb.status", passive=True)
async def status(call: Call, args: Nothing) -> Status:
    """Give what the `kb/status` notification does."""
    return call.status()
