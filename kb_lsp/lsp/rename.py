"""The editor's own rename, which runs Rename fact."""

import asyncio

from lsprotocol import types

from kb_lsp.commands.base.arguments import Place
from kb_lsp.commands.base.command import command_in
from kb_lsp.features import navigation
from kb_lsp.lsp.client import Client
from kb_lsp.lsp.commands import execute
from kb_lsp.lsp.server import Json, Server
from kb_lsp.session.scheduler import spawn
from kb_lsp.syntax.text import Span


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_PREPARE_RENAME, on_prepare_rename)
    server.handle(types.TEXT_DOCUMENT_RENAME, on_rename, types.RenameOptions(prepare_provider=True))


def on_prepare_rename(server: Server, params: types.PrepareRenameParams) -> Json | None:
    doc, offset = server.at(params)
    if (found := navigation.renameable(doc, offset, server.library)) is None:
        return None
    return {"range": server.range(doc, found[0]), "placeholder": found[1]}


async def on_rename(server: Server, params: types.RenameParams) -> Json | None:
    """The command writes the files itself, under the lock, so the answer holds no edit."""
    doc, offset = server.at(params)
    if navigation.renameable(doc, offset, server.library) is None:
        return None
    place = Place(doc, Span(offset, offset))
    renaming = spawn(execute(server, command_in("rename"), {"title": params.new_name}, place))
    if isinstance(client := server.display, Client) and not client.can_prompt:
        # Helix and others answer no request until the rename is answered, so answer once the command needs them.
        client.is_needed.clear()
        needed = spawn(client.is_needed.wait())
        await asyncio.wait([renaming, needed], return_when=asyncio.FIRST_COMPLETED)
        needed.cancel()
    else:
        await renaming
    return {"changes": {}}
