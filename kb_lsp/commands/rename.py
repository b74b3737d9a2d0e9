"""Rename fact."""

from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.plan import Named, the_fact
from kb_lsp.workflows.rename import retitle


class Rename(NamedTuple):
    id: str | None = None
    title: str | None = None
    place: Place | None = None


@command("kb.renameFact", title="Rename fact", writes=True)
async def rename(call: Call, args: Rename) -> Named:
    """Change a fact's title and file name, with the links that spell the name out."""
    number, path = await fact_meant(call, args.id, args.place)
    old = the_fact(call.library, number, path).title
    title = await call.ask(f"New title of {fact_id(number)}", old) if args.title is None else args.title
    return await call.write(lambda library: retitle(library, the_fact(library, number, path), title))
