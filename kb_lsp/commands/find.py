"""The search picker."""

from functools import partial
from typing import NamedTuple

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.call import Call, Choice
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.hits import Found, records
from kb_lsp.commands.base.showing import hit_choice, open_hit
from kb_lsp.search.queries import search_for
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.workflows.cards import cite_on_card
from kb_lsp.workflows.plan import Named, Refusal

_PICKED = 20


class Find(NamedTuple):
    query: str | None = None
    place: Place | None = None


@command("kb.find", title="Search facts and spikes", quick=True)
async def find(call: Call, args: Find) -> Found | Named | None:
    """Search, and then open, cite or add to the card what the user picks."""
    text = await call.ask("Search facts and spikes") if args.query is None else args.query
    if not (hits := await call.search(search_for(text, _PICKED), call.settings.search_engine)):
        call.tell("Nothing was found.")
        return None
    rows = await records(call, hits)
    index = await call.pick("Found", [hit_choice(row, call.library) for row in rows])
    hit = hits[index]
    doc, span = args.place or (None, None)
    if hit.number is not None and doc and span and call.store.buffer_at(doc.path):
        ways = ["Open", "Cite at the cursor", *(["Add to the card's facts"] if doc.kind is Kind.CARD else [])]
        way = await call.pick(fact_id(hit.number), list(map(Choice, ways)))
        if way == 2:
            return await call.write(partial(cite_on_card, path=doc.path, number=hit.number))
        if way == 1:
            await _cite_at(call, doc, span.end, fact_id(hit.number))
            return rows[index]
    await open_hit(call, hit)
    return rows[index]


async def _cite_at(call: Call, doc: Document, at: int, name: str) -> None:
    before = " " if doc.text[at - 1 : at].strip(" \t\r\n([") else ""
    after = " " if doc.text[at : at + 1].isalnum() else ""
    if not await call.type_into(doc, at, before + name + after):
        raise Refusal(f"The text changed meanwhile, so {name} was not cited.")
