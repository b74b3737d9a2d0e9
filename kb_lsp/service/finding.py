"""Search, recall and the related-facts check, as an editor runs them."""

from kb_lsp.library.library import Library
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import recall_for, record, related_to, search_for
from kb_lsp.service.editor import Choice
from kb_lsp.service.request import Cancelled, Request
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span, insert, one_line
from kb_lsp.workflows.cards import add_to_card, find_card
from kb_lsp.workflows.plan import Plan, Refusal, check_editable, the_file, the_number

_PICKED = 20


def choice(hit: Hit, library: Library) -> Choice:
    if hit.number is None:
        return Choice(one_line(hit.title, 100), f"spike, {hit.score:.2f}")
    statement = library.summary(hit.path).statement if hit.path in library.entries else ""
    marks = f"{hit.confidence or 'unreadable'}, {hit.score:.2f}"
    return Choice(f"{fact_id(hit.number)} {one_line(hit.title, 100)}", f"{marks}: {one_line(statement, 70)}")


async def _open(request: Request, hit: Hit) -> None:
    doc = request.library.document(hit.path)
    await request.session.editor.show(doc, Span(*[doc.lines.span(hit.line).start] * 2))


async def search(request: Request) -> object:
    query = search_for(request.text("query") or "", request.count("limit", 10))
    return list(
        map(record, await request.session.knowledge.search(query, request.session.store.settings.search_engine))
    )


async def recall(request: Request) -> object:
    summary = request.library.summary(_card(request).path)
    return list(map(record, await request.session.knowledge.search(recall_for(summary.title, summary.statement))))


def _card(request: Request) -> Document:
    if name := request.text("card"):
        return find_card(request.library, name)
    if request.doc is None or request.doc.kind is not Kind.CARD:
        raise Refusal("Run this on a card, or name one with `card`.")
    return request.doc


async def find(request: Request) -> object:
    """The search picker."""
    session, doc = request.session, request.doc
    query = search_for(await request.ask("query", "Search facts and spikes"), _PICKED)
    hits = await session.knowledge.search(query, session.store.settings.search_engine)
    if not hits:
        session.editor.tell("Nothing was found.")
        return None
    hit = hits[await request.pick("Found", [choice(hit, request.library) for hit in hits])]
    buffer = session.store.buffer_at(doc.path) if doc else None
    if hit.number is not None and buffer and request.span and doc:
        name, is_card = fact_id(hit.number), doc.kind is Kind.CARD
        ways = [Choice("Open"), Choice("Cite at the cursor"), *[Choice("Add to the card's facts")] * is_card]
        way = await request.pick(name, ways)
        if way == 2:
            return await _add(request, doc, hit.number)
        if way == 1:
            at = request.span.end
            spaced = " " * bool(doc.text[at - 1 : at].strip(" \t\r\n([")) + name + " " * doc.text[at : at + 1].isalnum()
            if buffer.text != doc.text or not await session.editor.edit(buffer, [insert(at, spaced)]):
                raise Refusal(f"The text changed meanwhile, so {name} was not cited.")
            return record(hit)
    await _open(request, hit)
    return record(hit)


async def list_related(request: Request) -> object:
    """None if the file is no card."""
    if request.doc is None or request.doc.kind is not Kind.CARD or not request.session.store.exists:
        return None
    return list(map(record, await request.session.knowledge.related(request.doc)))


async def related_facts(request: Request) -> object:
    """What a card does not cite yet. Picking one adds it."""
    card = _card(request)
    hits = await request.session.knowledge.related(card)
    if hits and not request.session.editor.can_prompt:
        request.session.editor.tell("Related: " + "; ".join(choice(hit, request.library).label for hit in hits))
        return list(map(record, hits))
    if not hits:
        request.session.editor.tell("No related fact is left to add to this card.")
        return None
    hit = hits[await request.pick("Add a related fact to the card", [choice(hit, request.library) for hit in hits])]
    return await _add(request, card, hit.number or 0)


async def add_fact_to_card(request: Request) -> object:
    return await _add(request, _card(request), the_number(await request.ask("id", "Which fact?", "FACT-")))


async def _add(request: Request, card: Document, number: int) -> object:
    def planner(library: Library) -> Plan:
        check_editable(doc := library.document(card.path))
        steps = add_to_card(doc, {number: the_file(library, number).path})
        message = f"Added {fact_id(number)} to the card." if steps else f"The card lists {fact_id(number)} already."
        return Plan(message, {"id": fact_id(number), "path": card.path}, steps)

    return await request.run(planner)


async def look_first(request: Request, title: str, statement: str, *, can_cite: bool) -> Hit | None:
    """Shows the facts related to one about to be made. Returns the one to cite instead, if the user picks one."""
    session = request.session
    session.knowledge.searcher.note_change(start=True)
    try:
        hits = await session.knowledge.search(related_to(title, statement), notes=request.notes)
    except Refusal as refusal:
        session.editor.tell(f"Related facts could not be looked for. {refusal}", "warning")
        return None
    if hits and not session.editor.can_prompt:
        names = "; ".join(choice(hit, request.library).label for hit in hits)
        request.notes.append(f"It may repeat or contradict: {names}.")
    if not hits or not session.editor.can_prompt:
        return None
    choices = [*(choice(hit, request.library) for hit in hits), Choice("Create a new fact anyway")]
    index = await request.pick("The library has related facts", choices)
    if index == len(hits):
        return None
    if can_cite and await request.pick(choices[index].label, [Choice("Cite it instead"), Choice("Open it")]) == 0:
        return hits[index]
    await _open(request, hits[index])
    raise Cancelled
