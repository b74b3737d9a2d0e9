"""See the diff under stale evidence."""

from typing import TypedDict

from kb_lsp.commands.base.anchors import diff_under
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import show_text
from kb_lsp.commands.base.targets import OneFact, fact_meant
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.plan import Refusal, the_file


class Diff(TypedDict):
    diff: str


@command("kb.showDiff", title="Show the change under this fact's evidence")
async def show_diff(call: Call, args: OneFact) -> Diff:
    """Show how the code that a fact is anchored to has changed."""
    number, path = await fact_meant(call, args.id, args.place)
    if not (text := await diff_under(call, the_file(call.library, number, path).path)):
        raise Refusal(f"No anchor of {fact_id(number)} is known to have changed.")
    await show_text(call, f"{fact_id(number)}.diff", text)
    return {"diff": text}
