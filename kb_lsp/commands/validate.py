"""Validate fact."""

from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import FactId, Option, Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.plan import the_fact
from kb_lsp.workflows.validate import NothingYet, Validated, ask_for_evidence
from kb_lsp.workspace.anchoring import Anchoring


class Validate(NamedTuple):
    id: FactId = None
    evidence: Annotated[str | None, Option("A commit, `path:line`, or a test's name.")] = None
    commit: Annotated[str, Option("The commit at which it is true.", metavar="HASH")] = ""
    place: Place | None = None


@command("kb.validateFact", title="Validate fact", writes=True)
async def validate(call: Call, args: Validate) -> Validated | NothingYet:
    """Raise an asserted fact to validated, or reconfirm a validated one as of today."""
    number, path = await fact_meant(call, args.id, args.place)
    fact, evidence = the_fact(call.library, number, path), args.evidence or ""
    if args.evidence is None and not args.commit and not fact.is_dead:
        if call.has_editor and not call.can_prompt and not fact.anchors:
            return await call.write(lambda library: ask_for_evidence(the_fact(library, number, path)))
        keep = ", or nothing to keep the present one" if fact.anchors else ""
        evidence = await call.ask(f"Evidence for {fact_id(number)}: a commit, path:line or test{keep}")
        fact = the_fact(call.library, number, path)  # it may have been edited during the question
    anchoring = Anchoring(call.store, call.folders, fact.ref_texts("card"))
    validation = await call.blocking(lambda: anchoring.for_validation(fact, evidence, args.commit))
    return await call.write(validation.plan)
