"""Code actions."""

from lsprotocol import types

from kb_lsp.features.actions import KINDS, Action, actions, applying
from kb_lsp.lsp.client import diagnostic, workspace_edit
from kb_lsp.lsp.server import Json, Server
from kb_lsp.rules.rule import Invocation
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Span


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_CODE_ACTION, on_code_action, types.CodeActionOptions(code_action_kinds=KINDS))


def on_code_action(server: Server, params: types.CodeActionParams) -> list[Json]:
    uri, results = params.text_document.uri, []
    doc, buffer = server.document(uri), server.store.buffers.get(uri)
    only = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
    if not server.store.exists:
        return []
    related = server.session.search.related_so_far(doc) if doc.kind is Kind.CARD else []
    for action in actions(doc, server.span(doc.lines, params.range), server.context, only, related):
        if not server.supports("text_document.code_action.code_action_literal_support"):
            results += [command(server, action.title, run, doc) for run in _as_command(action, doc)]
            continue
        result: Json = {"title": action.title, "kind": action.kind}
        data = {"about": action.about} if action.about else None
        optional = {"isPreferred": ("is_preferred_support", action.preferred), "data": ("data_support", data)}
        result |= server.declared("text_document.code_action", optional)
        if action.edits:
            result["edit"] = workspace_edit(server, doc, action.edits, buffer)
        if action.command:
            result["command"] = command(server, action.title, action.command, doc)
        if action.finding:
            result["diagnostics"] = [diagnostic(server, doc, action.finding)]
        results.append(result)
    return results


def _as_command(action: Action, doc: Document) -> list[Invocation]:
    """An action as a command, for a client that takes only those. Empty for fix-all, which has no command."""
    if action.command or not action.finding:
        return list(filter(None, [action.command]))
    return [applying(doc, action.finding, action.title)]


def command(server: Server, title: str, given: Invocation, doc: Document) -> Json:
    argument = dict(given.argument)
    if "path" in argument:
        argument["uri"] = server.uri(str(argument.pop("path")))
    if isinstance(span := argument.pop("span", None), Span):
        argument["range"] = server.range(doc, span)
    return {"title": title, "command": given.name, "arguments": [argument]}
