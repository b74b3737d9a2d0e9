"""Search results, as `search` and `recall` return them."""

from typing import Annotated

from kb_lsp.commands.base.arguments import Option
from kb_lsp.commands.base.call import Call
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Found, card_query, record, uncited
from kb_lsp.storage.disk import read_document
from kb_lsp.syntax.document import Document, Kind

Full = Annotated[bool, Option("Give each file's text too.")]


def records(hits: list[Hit], *, full: bool = False) -> list[Found]:
    rows = list(map(record, hits))
    for row in rows if full else ():
        row["text"] = read_document(row["path"], Kind.OTHER)[0].text
    return rows


async def related_to_card(call: Call, card: Document) -> list[Hit]:
    """The live facts that bear on a card, and that it does not cite yet."""
    return uncited(card, await call.search_quietly(card_query(card)))
