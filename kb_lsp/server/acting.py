"""Code actions and commands."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from lsprotocol import types

from kb_lsp.features.actions import KINDS, actions
from kb_lsp.rules.model import Command
from kb_lsp.server.base import Json, Server
from kb_lsp.server.client import diagnostic, workspace_edit
from kb_lsp.service.commands import COMMANDS, QUICK, run_command
from kb_lsp.service.request import Request
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Span

log = logging.getLogger(__name__)


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_CODE_ACTION, on_code_action, types.CodeActionOptions(code_action_kinds=KINDS))
    for name in COMMANDS:
        server.command(name)(_handler(server, name))


def on_code_action(server: Server, params: types.CodeActionParams) -> list[Json]:
    uri, results = params.text_document.uri, []
    doc, buffer = server.document(uri), server.session.store.buffers.get(uri)
    only = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
    if not server.session.store.exists:
        return []
    related = server.session.knowledge.related_so_far(doc) if doc.kind is Kind.CARD else []
    for action in actions(doc, server.span(doc.lines, params.range), server.context, only, related):
        result: Json = {"title": action.title, "kind": action.kind, "isPreferred": action.preferred}
        if action.edits:
            result["edit"] = workspace_edit(server, doc, action.edits, buffer)
        if action.command:
            result["command"] = command(server, action.title, action.command, doc)
        if action.finding:
            result["diagnostics"] = [diagnostic(server, doc, action.finding)]
        results.append(result)
    return results


def command(server: Server, title: str, given: Command, doc: Document) -> Json:
    argument = dict(given.argument)
    if "path" in argument:
        argument["uri"] = server.uri(str(argument.pop("path")))
    if isinstance(span := argument.pop("span", None), Span):
        argument["range"] = server.range(doc, span)
    return {"title": title, "command": given.name, "arguments": [argument]}


def _handler(server: Server, name: str) -> Callable[[object], Awaitable[object]]:
    async def execute(argument: Any) -> object:
        try:
            request = _request(server, argument or {})
        except (AttributeError, KeyError, TypeError, ValueError):
            server.session.editor.tell(f"{name} takes one object, with a valid `uri` and `range` if any.", "error")
            return None
        # An open file's range is in its text as it is now, whatever is typed during the wait.
        is_open = any(buffer.doc is request.doc for buffer in server.session.store.buffers.values())
        try:
            if name not in QUICK:
                await server.session.catch_up()  # a program may have written a file just before it sent this
                if not is_open:
                    request = _request(server, argument or {})
            return await run_command(name, request)
        except Exception as error:
            log.exception("%s failed", name)
            server.session.editor.tell(f"{name} failed: {error!r}. The server's log has the details.", "error")
            return None

    return execute


def _request(server: Server, values: object) -> Request:
    if not isinstance(values, dict):
        raise TypeError(values)
    store = server.session.store
    request = Request(server.session, values)
    if values.get("uri"):
        request.doc = server.document(values["uri"])
    elif values.get("path"):
        request.doc = store.library.document(store.disk.identity(values["path"]))
    ends: Json = values.get("range") or dict.fromkeys(("start", "end"), values.get("position"))
    if request.doc and ends["start"]:
        start, end = (types.Position(int(ends[key]["line"]), int(ends[key]["character"])) for key in ("start", "end"))
        request.span = server.span(request.doc.lines, types.Range(start, end))
    return request
