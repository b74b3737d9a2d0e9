"""Create library."""

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.status import Nothing


@command("kb.createLibrary", title="Create library", quick=True)
async def create_library(call: Call, args: Nothing) -> str:
    """Say where the library is. A server offers to create a missing one before any command, so that is all."""
    call.tell(f"The library is at {call.library.layout.root}.")
    return call.library.layout.root
