"""Open a fact in the editor."""

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import OneFact, fact_meant
from kb_lsp.features.navigation import declarations
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.plan import Named, the_file


@command("kb.openFact", quick=True)
async def open_fact(call: Call, args: OneFact) -> Named:
    """Open a fact at its ID."""
    number, path = await fact_meant(call, args.id, args.place)
    doc = the_file(call.library, number, path)
    await call.show(*next(each for each in declarations(call.library, number) if each.doc.path == doc.path))
    return {"id": fact_id(number), "path": doc.path}
