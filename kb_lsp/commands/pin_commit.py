"""Pin to HEAD."""

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import OneFact, fact_meant
from kb_lsp.workflows import validate as workflow
from kb_lsp.workflows.plan import Named, Refusal, the_fact
from kb_lsp.workspace.anchoring import Anchoring


@command("kb.pinCommit", writes=True)
async def pin_commit(call: Call, args: OneFact) -> Named:
    """Add HEAD to a fact whose evidence has a file and line, but no commit."""
    number, path = await fact_meant(call, args.id, args.place)
    fact = the_fact(call.library, number, path)
    anchoring = Anchoring(call.store, call.folders, fact.ref_texts("card"))
    pinned = await call.blocking(lambda: anchoring.pin(fact.evidence))
    if not pinned.commit:
        raise Refusal(pinned.note or "There is no file and line to pin, or no repository is known. Set `repos`.")
    return await call.write(lambda library: workflow.pin_commit(the_fact(library, number, path), pinned.commit))
