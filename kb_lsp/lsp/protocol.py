"""All that relies on pygls's internals: which messages it handles itself, and how they are read."""

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from lsprotocol import types
from pygls.io_ import StdoutWriter, run_async
from pygls.protocol import LanguageServerProtocol, lsp_method

from kb_lsp.session.scheduler import spawn

_CHUNK = 1 << 16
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

    # By a request's method: what it must wait for before it is handled, if anything.
    wait_for: Callable[[str], Awaitable[None] | None]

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

    def _send_response(self, msg_id: Any, result: Any = None, error: Any = None) -> None:
        """Sends a result as it is. pygls would first copy it through its converter, for a third of a request's time."""
        self._result_types.pop(msg_id, None)
        if error is None:
            self._send_data({"jsonrpc": self.VERSION, "id": msg_id, "result": result})
        else:
            super()._send_response(msg_id, error=error)

    def get_message_type(self, method: str) -> Any:
        return None if method in _SENT else super().get_message_type(method)

    def get_result_type(self, method: str) -> Any:
        """Leaves answers untyped. pygls drops one that does not fit its type, and we would wait for it in vain."""
        return None if method in _SENT else super().get_result_type(method)

    def handle_message(self, message: Any) -> None:
        method = getattr(message, "method", "")
        if waiting := self.wait_for(method):
            spawn(self._handle_after(waiting, message))
        elif method != types.CANCEL_REQUEST:  # a request is short, or is a write that must not stop halfway
            super().handle_message(message)

    async def _handle_after(self, waiting: Awaitable[None], message: Any) -> None:
        await waiting
        super().handle_message(message)


class _Reader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        """Lets the previous message's handler start first, so that it reads its positions before the text changes."""
        await asyncio.sleep(0)
        return await super().readexactly(n)


async def listen(protocol: LanguageServerProtocol) -> None:
    """Reads in the event loop where it can: handing each message over from a thread costs more than a hover."""
    loop, reader, source = asyncio.get_running_loop(), _Reader(), sys.stdin.fileno()

    def feed(data: bytes) -> None:
        if data:
            reader.feed_data(data)
        else:
            reader.feed_eof()

    def pump() -> None:
        while data := os.read(source, _CHUNK):
            loop.call_soon_threadsafe(feed, data)
        loop.call_soon_threadsafe(feed, b"")

    protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    sys.stdout = sys.stderr  # a stray print must not reach the protocol
    try:
        loop.add_reader(source, lambda: feed(os.read(source, _CHUNK)))
    except (NotImplementedError, OSError):  # Windows, or a plain file
        threading.Thread(target=pump, daemon=True).start()
    await run_async(threading.Event(), reader, protocol)
