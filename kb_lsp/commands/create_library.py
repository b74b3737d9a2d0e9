"""Create library."""

from kb_lsp.commands.base.arguments import Nothing
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command


@command("kb.createLibrary", title="Create library", quick=True)
async def create_library(call: Call, args: Nothing) -> str:
    """Say that the library is there. A server offers to create a missing one before any command, so that is all."""
    root = call.library.layout.root
    call.tell(f"The library is at {root}." if call.library.numbers else "The library is ready for its first fact.")
    return root
