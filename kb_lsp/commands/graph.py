"""The dependency graph."""

from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import Option, Place
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.showing import show_text
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.features.graph import Graph, graph_of, members_of, mermaid, within
from kb_lsp.workflows.plan import Refusal, check_exists


class ShowGraph(NamedTuple):
    id: Annotated[str | None, Option(metavar="ID", positional=True)] = None
    depth: Annotated[int | None, Option("Only facts within N steps of the ID.", metavar="N")] = None
    replacements: Annotated[bool, Option("Add what the fact replaced, and what replaced any fact shown.")] = False
    show: bool = False  # also open it as Mermaid, for a client that can't draw
    place: Place | None = None


@command("kb.graph", title="Show dependency graph", quick=True)
async def graph(call: Call, args: ShowGraph) -> Graph:
    """Print the dependency graph of one fact, or of all, coloured by standing."""
    if args.depth is not None and args.depth < 0:
        raise Refusal("The depth must be 0 or more.")
    number = None
    if args.id is not None or call.has_editor:
        number, _ = await fact_meant(call, args.id, args.place)
        check_exists(call.library, number)
    elif args.depth is not None:
        raise Refusal("A depth is counted from one fact. Give its ID.")
    await call.read_library(summaries=False)
    members = members_of(call.library, number, replacements=args.replacements)
    shown = within(members, args.depth)
    await call.judge(path for each in shown for path in call.library.files(each))
    found = graph_of(call.store.context, number, shown, members)
    if args.show:
        await show_text(call, f"{found['id']}-graph.md", f"```mermaid\n{mermaid(found)}\n```\n")
    return found
