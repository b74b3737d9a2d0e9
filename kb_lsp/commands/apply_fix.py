"""A quick fix that reaches beyond its own file."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import the_place
from kb_lsp.library.library import Library
from kb_lsp.rules.run import check
from kb_lsp.workflows.plan import Plan


class ApplyFix(NamedTuple):
    code: str = ""
    title: str = ""
    place: Place | None = None


@command("kb.applyFix", writes=True)
async def apply_fix(call: Call, args: ApplyFix) -> object:
    """Apply the fix with this title, of a finding with this code."""
    path = the_place(args.place).doc.path

    def planner(library: Library) -> Plan[object]:
        findings = [each for each in check(library.document(path), call.store.context) if each.code == args.code]
        plan = next((fix.plan for each in findings for fix in each.fixes if fix.title == args.title and fix.plan), None)
        return plan() if plan else Plan("There is nothing left to fix.", {})

    return await call.write(planner)
