"""The dependency graph."""

from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import Option, Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import show_text
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.features.graph import Graph, graph_of, members_of, mermaid
from kb_lsp.workflows.plan import check_exists


class ShowGraph(NamedTuple):
    id: Annotated[str | None, Option(metavar="ID", positional=True)] = None
    show: bool = False  # also open it as Mermaid, for a client that can't draw
    place: Place | None = None


@command("kb.graph", title="Show dependency graph", quick=True)
async def graph(call: Call, args: ShowGraph) -> Graph:
    """Print the dependency graph of one fact, or of all, coloured by standing."""
    number = None
    if args.id is not None or call.has_editor:
        number, _ = await fact_meant(call, args.id, args.place)
        check_exists(call.library, number)
    await call.read_library(summaries=False)
    await call.judge(path for each in members_of(call.library, number) for path in call.library.files(each))
    found = graph_of(call.store.context, number)
    if args.show:
        await show_text(call, f"{found['id']}-graph.md", f"```mermaid\n{mermaid(found)}\n```\n")
    return found
