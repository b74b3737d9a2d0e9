"""Runs the server on standard input and output until the editor leaves."""

import asyncio
import gc
import logging
import os
import sys
import threading
from collections.abc import Mapping

from pygls.io_ import StdoutWriter, run_async

from kb_lsp.server import acting, lifecycle, overview, reading, structure
from kb_lsp.server.base import Server

_CHUNK = 1 << 16
_STARTUP_SECONDS = 1


class _Reader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        """Lets the last message's handler start first: its positions are in the text as it was before this one."""
        await asyncio.sleep(0)
        return await super().readexactly(n)


def serve(flags: Mapping[str, object]) -> None:
    logging.basicConfig(stream=sys.stderr, level=logging.WARNING, format="%(name)s: %(message)s")
    server = Server(flags)
    for family in (lifecycle, reading, acting, overview, structure):
        family.register(server)
    server.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
    sys.stdout = sys.stderr  # a stray print must not reach the protocol
    sys.setswitchinterval(0.0005)  # so long, at most, a request waits for one of our threads
    status = 1
    try:
        asyncio.new_event_loop().run_until_complete(_listen(server))
    except SystemExit as asked:
        status = int(asked.code or 0)
    except (asyncio.IncompleteReadError, OSError, KeyboardInterrupt):
        pass
    # Threads that wait on the disk or a model would hold up an ordinary exit.
    os._exit(status)


async def _listen(server: Server) -> None:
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

    gc.set_threshold(5000, 5, 5)
    loop.call_later(_STARTUP_SECONDS, gc.enable)
    try:
        loop.add_reader(source, lambda: feed(os.read(source, _CHUNK)))
    except (NotImplementedError, OSError):  # Windows, or a plain file
        threading.Thread(target=pump, daemon=True).start()
    await run_async(threading.Event(), reader, server.protocol)
