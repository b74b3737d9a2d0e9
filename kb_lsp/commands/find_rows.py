"""The rows of a search picker."""

from typing import NamedTuple, TypedDict

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.hits import records
from kb_lsp.commands.base.showing import hit_choice
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import WORTH_READING, Query, search_for

_ROWS = 20


class FindRows(NamedTuple):
    query: str = ""


class Row(TypedDict):
    label: str
    detail: str
    weak: bool
    file: str
    line: int


def query_for(text: str) -> Query:
    return search_for(text, _ROWS)


async def rows_of(call: Call, hits: list[Hit]) -> list[Row]:
    rows = []
    for hit in await records(call, hits):
        label, detail = hit_choice(hit, call.library)
        rows.append(
            Row(label=label, detail=detail, weak=hit["score"] < WORTH_READING, file=hit["path"], line=hit["line"])
        )
    return rows


@command("kb.findRows", passive=True)
async def find_rows(call: Call, args: FindRows) -> list[Row]:
    """Search as the user types. It tells of no shortcoming, and always takes the built-in engine, which is quick."""
    if not call.store.exists or not args.query.strip():
        return []
    return await rows_of(call, await call.search_quietly(query_for(args.query)))
