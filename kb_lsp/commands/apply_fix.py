"""A quick fix that reaches beyond its own file, or that a review takes."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import the_place
from kb_lsp.library.library import Library
from kb_lsp.rules.run import check
from kb_lsp.workflows.plan import Plan, change


class ApplyFix(NamedTuple):
    code: str = ""
    title: str = ""
    place: Place | None = None


@command("kb.applyFix", writes=True)
async def apply_fix(call: Call, args: ApplyFix) -> object:
    """Apply the fix with this title, of a finding with this code. A range picks among such findings."""
    doc, span = the_place(args.place)

    def planner(library: Library) -> Plan[object]:
        now = library.document(doc.path)
        findings = [each for each in check(now, call.store.context) if each.code == args.code]
        fixes = (fix for each in findings if span is None or each.span.touches(span) for fix in each.fixes)
        if (fix := next((fix for fix in fixes if fix.title == args.title and not fix.command), None)) is None:
            return Plan("There is nothing left to fix.", {})
        return fix.plan() if fix.plan else Plan(f"{fix.title}: done.", {"path": now.path}, [change(now, [*fix.edits])])

    return await call.write(planner)
