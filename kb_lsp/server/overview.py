"""Lenses, hints and symbols."""

from lsprotocol import types

from kb_lsp.features.lenses import card_lenses
from kb_lsp.server.acting import command
from kb_lsp.server.base import Json, Server
from kb_lsp.syntax.document import Kind


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_CODE_LENS, on_code_lens)


async def on_code_lens(server: Server, params: types.CodeLensParams) -> list[Json]:
    doc = server.document(params.text_document.uri)
    lenses = []
    if (
        doc.kind is Kind.CARD
        and server.session.store.exists
        and not server.context.library.layout.is_archived(doc.path)
    ):
        lenses = card_lenses(doc, await server.session.knowledge.related(doc))
    return [
        {"range": server.range(doc, span), "command": command(server, title, run, doc)} for span, title, run in lenses
    ]
