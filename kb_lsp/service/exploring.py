"""The commands that show things: a fact, what cites it, its graph, and what needs review."""

from kb_lsp.features.graph import graph_of, mermaid
from kb_lsp.features.hints import mark
from kb_lsp.features.navigation import Place, declarations, references
from kb_lsp.features.review import needs_review
from kb_lsp.features.symbols import name_of
from kb_lsp.service.editor import Choice
from kb_lsp.service.request import Request
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line
from kb_lsp.workflows.plan import check_exists, the_file

_MAX_CHOICES = 200


async def open_fact(request: Request) -> object:
    number, path = await request.fact()
    doc = the_file(request.library, number, path)
    await request.session.editor.show(*next(p for p in declarations(request.library, number) if p.doc.path == doc.path))
    return {"id": fact_id(number), "path": doc.path}


async def _go(request: Request, prompt: str, places: list[Place], choices: list[Choice]) -> object:
    """Opens the one place, or the one that the user picks. Where nobody can be asked, it lists them."""
    editor = request.session.editor
    if not places:
        editor.tell(f"{prompt}: nothing.")
    elif len(places) == 1 or editor.can_prompt:
        await editor.show(*places[await request.pick(prompt, choices[:_MAX_CHOICES]) if len(places) > 1 else 0])
    else:
        editor.tell(f"{prompt}: {'; '.join(choice.label for choice in choices[:20])}")
    return _listed(places)


def _listed(places: list[Place]) -> list[dict[str, object]]:
    lines = ((doc, doc.lines.number(span.start)) for doc, span in places)
    return [
        {"path": doc.path, "line": at + 1, "text": one_line(doc.lines.span(at).of(doc.text), 200)} for doc, at in lines
    ]


async def show_citations(request: Request) -> object:
    number, _ = await request.fact()
    places = [place for place in references(request.library, number) if place.doc.number != number]
    if request.flag("list"):
        return _listed(places)
    choices = [
        Choice(
            f"{doc.name}:{doc.lines.number(span.start) + 1}", one_line(doc.lines.around(span.start).of(doc.text), 80)
        )
        for doc, span in places[:_MAX_CHOICES]
    ]
    return await _go(request, f"What cites {fact_id(number)}", places, choices)


async def show_dependents(request: Request) -> object:
    number, _ = await request.fact()
    library, context = request.library, request.session.store.context
    places = [place for other in library.dependents(number) for place in declarations(library, other)]
    choices = [Choice(name_of(doc.path, library), mark(doc.path, context)) for doc, _ in places]
    return await _go(request, f"What rests on {fact_id(number)}", places, choices)


async def graph(request: Request) -> object:
    """The data; or with `show`, a Mermaid picture in a Markdown file."""
    number, _ = await request.fact()
    check_exists(request.library, number)
    await request.session.read_library(summaries=False)
    found = graph_of(request.session.store.context, number)
    if request.flag("show"):
        await request.show_text(f"{fact_id(number)}-graph.md", f"```mermaid\n{mermaid(found)}\n```\n")
    return found.record() | {"id": fact_id(number)}


async def review(request: Request) -> object:
    if not request.session.store.exists:
        return None
    await request.session.read_library()
    if request.flag("wait", default=True):
        await request.session.staleness.settled()
    return [doubt._asdict() for doubt in needs_review(request.session.store.context)]


async def file_info(request: Request) -> object:
    """What a file is to the library, so that a client need bother only with the files that matter."""
    session, store = request.session, request.session.store
    path = store.disk.identity(request.text("file") or "")
    kind = store.library.buffers[path].kind if path in store.library.buffers else store.library.layout.kind_of(path)
    if kind is Kind.OTHER and store.exists:
        session.staleness.note_opened(path)
        await session.read_library()
        await session.staleness.settled()
    return {"kind": kind.value, "anchored": path in store.insights.anchored}


async def status(request: Request) -> object:
    return request.session.status()
