"""The dependency graph as a call hierarchy, and renaming a fact."""

from lsprotocol import types

from kb_lsp.features import navigation
from kb_lsp.features.hints import mark
from kb_lsp.features.symbols import name_of
from kb_lsp.server.base import Json, Server
from kb_lsp.server.client import document_edit
from kb_lsp.service.commands import run_command
from kb_lsp.service.request import Request
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.plan import Change, Move, Refusal, the_fact
from kb_lsp.workflows.rename import retitle


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, on_prepare_hierarchy)
    server.handle(types.CALL_HIERARCHY_INCOMING_CALLS, on_incoming)
    server.handle(types.CALL_HIERARCHY_OUTGOING_CALLS, on_outgoing)
    server.handle(types.TEXT_DOCUMENT_PREPARE_RENAME, on_prepare_rename)
    server.handle(types.TEXT_DOCUMENT_RENAME, on_rename, types.RenameOptions(prepare_provider=True))


def _item(server: Server, doc: Document, span: Span) -> Json:
    context = server.context
    return {
        "name": name_of(doc.path, context.library),
        "detail": mark(doc.path, context),
        "kind": types.SymbolKind.Constant,
        "uri": server.uri(doc.path),
        "range": server.range(doc, Span(0, len(doc.text))),
        "selectionRange": server.range(doc, span),
    }


def _ranges(server: Server, dependent: Document, number: int | None) -> list[Json]:
    return [server.range(dependent, each.span) for each in Fact(dependent).dependencies if each.number == number]


def on_prepare_hierarchy(server: Server, params: types.CallHierarchyPrepareParams) -> list[Json] | None:
    number = navigation.number_at(*server.at(params))
    places = [] if number is None else navigation.declarations(server.context.library, number)
    return [_item(server, *place) for place in places] or None


def on_incoming(server: Server, params: types.CallHierarchyIncomingCallsParams) -> list[Json]:
    library, number = server.context.library, server.document(params.item.uri).number
    places = (place for other in library.dependents(number or 0) for place in navigation.declarations(library, other))
    return [{"from": _item(server, *place), "fromRanges": _ranges(server, place.doc, number)} for place in places]


def on_outgoing(server: Server, params: types.CallHierarchyOutgoingCallsParams) -> list[Json]:
    library, doc = server.context.library, server.document(params.item.uri)
    places = (place for other in Fact(doc).depends_on for place in navigation.declarations(library, other))
    return [{"to": _item(server, *place), "fromRanges": _ranges(server, doc, place.doc.number)} for place in places]


def on_prepare_rename(server: Server, params: types.PrepareRenameParams) -> Json | None:
    doc, offset = server.at(params)
    if (found := navigation.renameable(doc, offset, server.context.library)) is None:
        return None
    return {"range": server.range(doc, found[0]), "placeholder": found[1]}


async def on_rename(server: Server, params: types.RenameParams) -> Json | None:
    """Our own clients let the workflow run, which saves every file. Others may block until they have the edit."""
    doc, offset = server.at(params)
    session, library = server.session, server.context.library
    if navigation.renameable(doc, offset, library) is None:
        return None
    request = Request(session, {"title": params.new_name}, doc, Span(offset, offset))
    if session.editor.can_save:
        await run_command("kb.renameFact", request)
    elif "rename" not in (server.supports("workspace.workspace_edit.resource_operations") or ()):
        session.spawn(run_command("kb.renameFact", request))
    else:
        try:
            plan = retitle(library, the_fact(library, *await request.fact()), params.new_name)
            return {
                "documentChanges": [_change(server, step) for step in plan.steps if isinstance(step, Change | Move)]
            }
        except Refusal as refusal:
            session.editor.tell(str(refusal), "error")
    return {"changes": {}}


def _change(server: Server, step: Change | Move) -> Json:
    if isinstance(step, Move):
        return {"kind": "rename", "oldUri": server.uri(step.path), "newUri": server.uri(step.to)}
    return document_edit(server, step.doc, step.edits, server.session.store.buffer_at(step.path))
