"""The dependency graph, as data, Mermaid or DOT. An arrow points from a fact to what it rests on."""

from typing import NamedTuple

from kb_lsp.library.graph import reach
from kb_lsp.rules.model import Context
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line

COLOURS = {"validated": "#c8e6c9", "asserted": "#fff3c4", "invalidated": "#ffcdd2", "unknown": "#e0e0e0"}


class Node(NamedTuple):
    id: str
    title: str
    confidence: str
    stale: bool
    path: str | None


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[tuple[str, str]]

    def record(self) -> dict[str, object]:
        edges = [{"from": start, "to": end} for start, end in self.edges]
        return {"nodes": [node._asdict() for node in self.nodes], "edges": edges}


def graph_of(context: Context, number: int | None) -> Graph:
    """Of one fact, with all that is above and below it, or of the whole library."""
    library = context.library
    if number is None:
        members = {other for each in library.numbers for other in (each, *library.dependencies(each))}
    else:
        members = {number, *reach(number, library.dependencies), *reach(number, library.dependents)}
    nodes = []
    for each in sorted(members):
        summary, path = library.fact(each), next(iter(library.files(each)), None)
        title, level = (summary.title, summary.confidence) if summary else ("(not in the library)", "")
        nodes.append(Node(fact_id(each), title, level or "unknown", path in context.insights.stale, path))
    edges = [(fact_id(a), fact_id(b)) for a in sorted(members) for b in library.dependencies(a) if b in members]
    return Graph(nodes, edges)


def mermaid(graph: Graph) -> str:
    def text(words: str) -> str:
        return "".join(each if each.isalnum() or each in " ,.-" else f"#{ord(each)};" for each in one_line(words, 60))

    lines = ["flowchart BT"]
    lines += [f'  F{node.id[5:]}["{node.id}<br/>{text(node.title)}"]:::{node.confidence}' for node in graph.nodes]
    lines += [f"  F{start[5:]} --> F{end[5:]}" for start, end in graph.edges]
    return "\n".join([*lines, *(f"  classDef {level} fill:{colour},color:#000" for level, colour in COLOURS.items())])


def dot(graph: Graph) -> str:
    def text(words: str) -> str:
        return one_line(words, 60).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    lines = ["digraph facts {", "  rankdir=BT;", '  node [shape=box, style="rounded,filled"];']
    lines += [
        f'  "{n.id}" [label="{n.id}\\n{text(n.title)}", fillcolor="{COLOURS[n.confidence]}"];' for n in graph.nodes
    ]
    return "\n".join([*lines, *(f'  "{start}" -> "{end}";' for start, end in graph.edges), "}"])
