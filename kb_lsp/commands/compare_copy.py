"""Compare a sync tool's conflict copy with its original."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import show_text
from kb_lsp.commands.base.targets import the_place
from kb_lsp.library.layout import original_of
from kb_lsp.workflows.plan import Refusal
from kb_lsp.workspace.diff import unified


class CompareCopy(NamedTuple):
    place: Place | None = None


@command("kb.compareCopy", quick=True)
async def compare_copy(call: Call, args: CompareCopy) -> str:
    """Show how a conflict copy differs from the file that it was made of."""
    copy = the_place(args.place).doc
    original = call.library.document(original_of(copy.path) or copy.path)
    for doc in (original, copy):
        if doc.unreadable:
            raise Refusal(f"{doc.name}: {doc.unreadable}")
    if diff := unified(original.text, copy.text, original.name, copy.name):
        await show_text(call, "conflict.diff", diff)
    else:
        call.tell("The two are the same, so the copy can be deleted.")
    return diff
