"""The search picker."""

from functools import partial
from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import OneFact
from kb_lsp.commands.find_rows import query_for, rows_of
from kb_lsp.commands.insert_citation import insert_citation
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.cards import cite_on_card


class Find(NamedTuple):
    query: str | None = None
    file: str | None = None  # with `line`, the row that a client's own picker chose
    line: int = 1
    place: Place | None = None


@command("kb.find", title="Search facts and spikes", quick=True)
async def find(call: Call, args: Find) -> object:
    """Search, and then open, cite or add to the card what the user picks."""
    path, line = (args.file, args.line) if args.file else await _picked(call, args.query)
    if not path:
        return None
    found = call.library.document(path)
    doc, span = args.place or (None, None)
    if found.number is not None and doc and span and call.store.buffer_at(doc.path):
        ways = ["Open", "Cite at the cursor", *(["Add to the card's facts"] if doc.kind is Kind.CARD else [])]
        way = await call.pick(fact_id(found.number), list(map(Choice, ways)))
        if way == 2:
            return await call.write(partial(cite_on_card, path=doc.path, number=found.number))
        if way == 1:
            return await insert_citation(call, OneFact(fact_id(found.number), args.place))
    start = found.lines.span(max(min(line, len(found.lines.starts)) - 1, 0)).start
    await call.show(found, Span(start, start))
    return {"path": path, "line": line}


async def _picked(call: Call, query: str | None) -> tuple[str | None, int]:
    text = await call.ask("Search facts and spikes") if query is None else query
    while rows := await rows_of(call, await call.search(query_for(text), call.settings.search_engine)):
        choices = [Choice(f"(weak) {row['label']}" if row["weak"] else row["label"], row["detail"]) for row in rows]
        title = "Only weak matches" if all(row["weak"] for row in rows) else "Found"
        if (index := await call.pick(title, [*choices, Choice("Search again…")])) < len(rows):
            return rows[index]["file"], rows[index]["line"]
        text = await call.ask("Search facts and spikes", text)
    call.tell("Nothing was found.")
    return None, 0
