"""Cite a fact at the cursor."""

import re

from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import OneFact, fact_meant
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.ids import fact_id, link_around
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.plan import Refusal, check_exists

# A name, URL or word runs to the next space. Scripts that are written without spaces are left out.
_REST_OF_WORD = re.compile(r"(?<=[!-~À-ӿ’])(?<![(\[])[!-~À-ӿ’]*")


@command("kb.insertCitation", title="Cite a fact at the cursor", quick=True)
async def insert_citation(call: Call, args: OneFact) -> str:
    """Type a fact's ID at the cursor, and leave the file unsaved."""
    doc, span = args.place or (None, None)
    if not (doc and span and call.store.buffer_at(doc.path)):
        raise Refusal("Open a file, and put the cursor where the citation should go.")
    if span.end < doc.body.start:
        raise Refusal(f"The cursor is in the front matter of {doc.name}. Put it in the text that should cite the fact.")
    number, _ = await fact_meant(call, args.id, None)
    check_exists(call.library, number)
    at, name = _beside(doc, span.end), fact_id(number)
    before = " " if doc.text[at - 1 : at].strip(" \t\r\n([") else ""
    after = " " if re.match(r"[\w\[`]", doc.text[at : at + 1]) else ""
    if not await call.type_into(doc, at, before + name + after):
        raise Refusal(f"The text changed meanwhile, so {name} was not cited.")
    return name


def _beside(doc: Document, at: int) -> int:
    """The end of the link, ID or word that the cursor is inside, so that a citation never splits one."""
    mention = doc.mention_at(at)
    whole = link_around(doc.text, mention.extent(doc.text) if mention else Span(at, at))
    if whole.start < at < whole.end:
        return whole.end
    return at + len(word[0].rstrip(".,;!?)]")) if (word := _REST_OF_WORD.match(doc.text, at)) else at
