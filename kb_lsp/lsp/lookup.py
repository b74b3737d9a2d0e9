"""Hover, completion, definition and references."""

import re

from lsprotocol import types

from kb_lsp.features import navigation
from kb_lsp.features.completion import complete, is_typing_an_id
from kb_lsp.features.hover import hover
from kb_lsp.lsp.server import Json, Server
from kb_lsp.session.scheduler import spawn

_Kind = types.CompletionItemKind
_ITEM = "text_document.completion.completion_item"
_ITEM_KINDS = {"fact": _Kind.Reference, "key": _Kind.Property, "value": _Kind.Value, "snippet": _Kind.Snippet}


def register(server: Server) -> None:
    server.handle(types.TEXT_DOCUMENT_HOVER, on_hover)
    server.handle(types.TEXT_DOCUMENT_COMPLETION, on_completion, types.CompletionOptions(trigger_characters=["-", " "]))
    server.handle(types.TEXT_DOCUMENT_DEFINITION, on_definition)
    server.handle(types.TEXT_DOCUMENT_REFERENCES, on_references)


def on_hover(server: Server, params: types.HoverParams) -> Json | None:
    doc, offset = server.at(params)
    if (found := hover(doc, offset, server.context)) is None:
        return None
    contents = server.markup("text_document.hover.content_format", found.markdown)
    return {"contents": contents, "range": server.range(doc, found.span)}


def on_completion(server: Server, params: types.CompletionParams) -> Json:
    doc, offset = server.at(params)
    session = server.session
    if not server.store.exists and is_typing_an_id(doc, offset):
        spawn(session.ensure_library(once=True))
    session.search.anticipate(doc, offset)
    asked = params.context is None or params.context.trigger_kind == types.CompletionTriggerKind.Invoked
    items = []
    for rank, item in enumerate(complete(doc, offset, server.context, asked=asked)):
        entry: Json = {
            "label": item.label,
            "kind": _ITEM_KINDS[item.kind],
            "detail": item.detail,
            "sortText": f"{rank:04d}",
            # The filtering is done here, so the editor must take every item as a match.
            "filterText": doc.text[item.span.start : offset] or item.label,
            "textEdit": {"range": server.range(doc, item.span), "newText": item.text},
        }
        if item.documentation:
            markup = server.markup(f"{_ITEM}.documentation_format", item.documentation)
            entry["documentation"] = markup if markup["kind"] == "markdown" else markup["value"]
        if item.kind == "snippet" and server.supports(f"{_ITEM}.snippet_support"):
            entry["insertTextFormat"] = types.InsertTextFormat.Snippet
        elif item.kind == "snippet":
            entry["textEdit"]["newText"] = re.sub(r"\$\d|\$\{\d:(\w+)\}", r"\1", item.text)
        tags = [types.CompletionItemTag.Deprecated] if item.struck else None
        optional = {
            "labelDetails": ("label_details_support", {"description": item.detail}),
            "tags": ("tag_support", tags),
        }
        items.append(entry | server.declared(_ITEM, optional))
    return {"isIncomplete": bool(items), "items": items}


def on_definition(server: Server, params: types.DefinitionParams) -> list[Json] | None:
    return [server.location(*place) for place in navigation.definitions(*server.at(params), server.context)] or None


def on_references(server: Server, params: types.ReferenceParams) -> list[Json] | None:
    library = server.library
    if (number := navigation.number_at(*server.at(params))) is None:
        return None
    declared = navigation.declarations(library, number) if params.context.include_declaration else []
    return [server.location(*place) for place in declared + navigation.references(library, number)]
