"""The server object, and its changes to pygls."""

import inspect
import logging
import os
from collections.abc import Callable, Mapping
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import from_fs_path, to_fs_path

from kb_lsp import __version__
from kb_lsp.rules.model import Context
from kb_lsp.service.session import Session
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Lines, Span

log = logging.getLogger(__name__)

Json = dict[str, Any]

FILE_START = {"start": {"line": 0, "character": 0}, "end": {"line": 0, "character": 0}}

_NEED_THE_INDEX = (types.TEXT_DOCUMENT_REFERENCES, types.CALL_HIERARCHY_INCOMING_CALLS)
# Requests that we send as plain JSON.
_SENT = (
    types.WORKSPACE_APPLY_EDIT,
    types.WINDOW_SHOW_DOCUMENT,
    types.WINDOW_SHOW_MESSAGE_REQUEST,
    types.WINDOW_WORK_DONE_PROGRESS_CREATE,
    types.WORKSPACE_CODE_LENS_REFRESH,
    types.WORKSPACE_INLAY_HINT_REFRESH,
)


class Protocol(LanguageServerProtocol):
    """Hands these methods straight to our handlers. pygls's own copy of a text splits lines where LSP does not."""

    @lsp_method(types.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_OPEN](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE](params)

    @lsp_method(types.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: Any) -> Any:
        self.fm.features[types.TEXT_DOCUMENT_DID_CLOSE](params)

    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: Any) -> Any:  # type: ignore[override]
        if params.command not in self.fm.commands:
            return None
        return await self.fm.commands[params.command](next(iter(params.arguments or ()), None))

    def notify(self, method: str, params: Any = None) -> None:
        """Takes plain JSON, which costs far less than lsprotocol's objects."""
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def get_message_type(self, method: str) -> Any:
        return None if method in _SENT else super().get_message_type(method)

    def get_result_type(self, method: str) -> Any:
        """Untyped, so that a sloppy answer is still an answer, and nobody waits for another."""
        return None if method in _SENT else super().get_result_type(method)

    def handle_message(self, message: Any) -> None:
        method, session = getattr(message, "method", ""), getattr(self._server, "session", None)
        if method in _NEED_THE_INDEX and session and not session.store.library.indexed:
            session.spawn(self._when_indexed(session, message))
        elif method != types.CANCEL_REQUEST:  # a request is short, or is a write that must not stop halfway
            super().handle_message(message)

    async def _when_indexed(self, session: Session, message: Any) -> None:
        """So that typing goes on while a large library is read."""
        await session.read_library(summaries=False)
        super().handle_message(message)


class Server(LanguageServer):
    session: Session

    def __init__(self, flags: Mapping[str, object]) -> None:
        super().__init__("kb-lsp", __version__, protocol_cls=Protocol)
        self.flags = flags
        self.units = "utf-16"
        self._spellings: dict[str, str] = {}  # a library folder's real path, to the path that the editor uses

    def report_server_error(self, error: Exception, source: Any) -> None:
        log.error("%s", error)

    def handle(self, method: str, handler: Callable[["Server", Any], Any], options: Any = None) -> None:
        """Registers a handler whose faults go to the log: an error response would be a pop-up."""

        def guarded(params: Any) -> Any:
            try:
                return handler(self, params)
            except Exception:
                log.exception("%s failed", method)
                return None
            finally:
                if hasattr(self, "session"):
                    self.session.pacer.note_request()

        async def awaited(params: Any) -> Any:
            try:
                return await handler(self, params)
            except Exception:
                log.exception("%s failed", method)
                return None

        self.feature(method, options)(awaited if inspect.iscoroutinefunction(handler) else guarded)

    def supports(self, path: str) -> Any:
        """A client capability, by its dotted name."""
        value: Any = self.client_capabilities
        for name in path.split("."):
            value = getattr(value, name, None)
        return value

    @property
    def context(self) -> Context:
        return self.session.store.context

    # Files

    def path(self, uri: str) -> str | None:
        return to_fs_path(uri) if uri.startswith("file:") else None

    def document(self, uri: str) -> Document:
        store = self.session.store
        if buffer := store.buffers.get(uri):
            return buffer.doc
        path = self.path(uri)
        return store.library.document(store.disk.identity(path)) if path else Document(uri, "", Kind.OTHER)

    def uri(self, path: str) -> str:
        """As the editor spells it, so that a file behind a symlink does not open twice."""
        if path in self.session.store.library.buffers and (buffer := self.session.store.buffer_at(path)):
            return buffer.key
        for real, spelled in self._spellings.items():
            if path.startswith(real + os.sep):
                return from_fs_path(spelled + path[len(real) :]) or path
        return from_fs_path(path) or path

    def learn_spelling(self, path: str) -> None:
        layout = self.session.store.library.layout
        while (parent := os.path.dirname(path)) != path:
            if (real := os.path.realpath(path)) in (layout.root, *layout.cards):
                self._spellings[real] = path
            path = parent

    # Positions

    def at(self, params: Any) -> tuple[Document, int]:
        doc = self.document(params.text_document.uri)
        return doc, doc.lines.offset(params.position.line, params.position.character, self.units)

    def span(self, lines: Lines, where: Any) -> Span:
        return Span(*sorted(lines.offset(end.line, end.character, self.units) for end in (where.start, where.end)))

    def range(self, doc: Document, span: Span) -> Json:
        start, end = (doc.lines.position(offset, self.units) for offset in span)
        return {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}

    def location(self, doc: Document, span: Span) -> Json:
        return {"uri": self.uri(doc.path), "range": self.range(doc, span)}
