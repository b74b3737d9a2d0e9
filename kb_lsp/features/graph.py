"""The dependency graph, as data, Mermaid or DOT. An arrow points from a fact to what it rests on."""

from typing import TypedDict

from kb_lsp.evidence.verdict import FRESH
from kb_lsp.features.standing import STALE, UNDERMINED, UNWATCHED, WithStanding, record_of, standing_of
from kb_lsp.library.library import Library
from kb_lsp.library.walks import reach
from kb_lsp.rules.context import Context
from kb_lsp.syntax.fact import ASSERTED, DEAD
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line

_MISSING = "missing"
COLOURS = {
    FRESH: "#c8e6c9",
    UNWATCHED: "#cfe2f3",
    ASSERTED: "#fff3c4",
    UNDERMINED: "#e1bee7",
    STALE: "#ffcc80",
    DEAD: "#ffcdd2",
    _MISSING: "#e0e0e0",
}


class Node(WithStanding):
    id: str
    title: str
    confidence: str
    stale: bool
    path: str | None


Edge = TypedDict("Edge", {"from": str, "to": str})


class Graph(TypedDict):
    id: str | None  # the fact that it is about
    nodes: list[Node]
    edges: list[Edge]


def members_of(library: Library, number: int | None) -> set[int]:
    """One fact, with all that is above and below it, or the whole library."""
    if number is None:
        return {other for each in library.numbers for other in (each, *library.dependencies(each))}
    return {number, *reach(number, library.dependencies), *reach(number, library.dependents)}


def graph_of(context: Context, number: int | None) -> Graph:
    library, members = context.library, members_of(context.library, number)
    graph = Graph(id=None if number is None else fact_id(number), nodes=[], edges=[])
    for each in sorted(members):
        summary, path, name = library.fact(each), next(iter(library.files(each)), None), fact_id(each)
        title, level = (summary.title, summary.confidence) if summary else ("(not in the library)", "")
        standing = record_of(standing_of(path, context) if path else None)
        level, is_stale = level or "unknown", standing["standing"] == STALE
        graph["nodes"].append(
            {"id": name, "title": title, "confidence": level, "stale": is_stale, "path": path, **standing}
        )
        graph["edges"] += [{"from": name, "to": fact_id(to)} for to in library.dependencies(each) if to in members]
    return graph


def mermaid(graph: Graph) -> str:
    def text(words: str) -> str:
        return "".join(each if each.isalnum() or each in " ,.-" else f"#{ord(each)};" for each in one_line(words, 60))

    lines = ["flowchart BT"]
    for node in graph["nodes"]:
        name, title, level = node["id"], text(node["title"]), node["standing"] or _MISSING
        lines.append(f'  F{name[5:]}["{name} ({level})<br/>{title}"]:::{level}')
    lines += [f"  F{edge['from'][5:]} --> F{edge['to'][5:]}" for edge in graph["edges"]]
    return "\n".join([*lines, *(f"  classDef {level} fill:{colour},color:#000" for level, colour in COLOURS.items())])


def dot(graph: Graph) -> str:
    def text(words: str) -> str:
        return one_line(words, 60).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    lines = ["digraph facts {", "  rankdir=BT;", '  node [shape=box, style="rounded,filled"];']
    for node in graph["nodes"]:
        name, title, level = node["id"], text(node["title"]), node["standing"] or _MISSING
        lines.append(f'  "{name}" [label="{name} ({level})\\n{title}", fillcolor="{COLOURS[level]}"];')
    lines += ['  "{from}" -> "{to}";'.format_map(edge) for edge in graph["edges"]]
    return "\n".join([*lines, "}"])
