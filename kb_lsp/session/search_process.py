"""Talks to the search worker, which is started when first needed, and again if it dies."""

import asyncio
import contextlib
import dataclasses
import itertools
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import IO, Any

from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Query
from kb_lsp.storage.programs import own_module
from kb_lsp.storage.settings import Settings
from kb_lsp.workflows.plan import Refusal

_ANSWER_SECONDS = 180
_RESTART_SECONDS = 5
# Else glibc keeps the model's freed buffers on its heap, which costs the worker some 7 MB all day.
_LEAN = {"MALLOC_MMAP_THRESHOLD_": "131072"}

Json = dict[str, Any]


class SearchProcess:
    def __init__(self, settings: Settings, on_event: Callable[[Json], None]) -> None:
        self._settings, self._on_event = settings, on_event
        self._child: subprocess.Popen[bytes] | None = None
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._ids = itertools.count()
        self._died = -float(_RESTART_SECONDS)
        self._is_indexing = False

    def configure(self, settings: Settings) -> None:
        if dataclasses.replace(settings, rules={}, repos=()) != dataclasses.replace(self._settings, rules={}, repos=()):
            self._settings = settings
            self._drop(self._child)
            self._died = -float(_RESTART_SECONDS)

    def start_indexing(self) -> None:
        if not self._is_indexing:
            self._is_indexing = self._send({"op": "start"})

    def prepare(self) -> None:
        self._send({"op": "prepare"})

    def note_change(self, *, start: bool) -> None:
        if start or self._child:
            self._send({"op": "changed"})

    async def search(self, query: Query, engine: str = "builtin") -> tuple[list[Hit], str]:
        """The hits, and a notice if the search was not all that it could be."""
        number, query = next(self._ids), query._replace(texts=[text[:4000] for text in query.texts])
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        try:
            if not self._send({"op": "search", "id": number, "query": query, "engine": engine}):
                raise Refusal("The search process can't be started. The server's log says why.")
            reply = await asyncio.wait_for(answer, _ANSWER_SECONDS)
        except TimeoutError:
            raise Refusal("The search did not answer in time.") from None
        finally:
            del self._answers[number]
        if "error" in reply:
            raise Refusal(reply["error"])
        return [Hit(*row) for row in reply["hits"]], reply["notice"]

    def _send(self, message: Json) -> bool:
        try:
            if self._child is None and time.monotonic() - self._died > _RESTART_SECONDS:
                command = [*own_module("kb_lsp.session.search_worker"), json.dumps(dataclasses.asdict(self._settings))]
                self._child = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=_LEAN | os.environ
                )
                arguments = (asyncio.get_running_loop(), self._child, self._child.stdout)
                threading.Thread(target=self._listen, args=arguments, daemon=True).start()
            if self._child and self._child.stdin:
                self._child.stdin.write(json.dumps(message).encode() + b"\n")
                self._child.stdin.flush()
                return True
        except OSError:
            self._drop(self._child)
        return False

    def _listen(self, loop: asyncio.AbstractEventLoop, child: "subprocess.Popen[bytes]", output: IO[bytes]) -> None:
        for line in output:
            loop.call_soon_threadsafe(self._receive, child, json.loads(line))
        child.wait()
        loop.call_soon_threadsafe(self._drop, child)

    def _receive(self, child: "subprocess.Popen[bytes]", message: Json) -> None:
        if "id" not in message and child is self._child:
            self._on_event(message)
        elif (answer := self._answers.get(message.get("id", -1))) and not answer.done():
            answer.set_result(message)

    def _drop(self, child: "subprocess.Popen[bytes] | None") -> None:
        if child is not None and child is self._child:
            self._child, self._is_indexing, self._died = None, False, time.monotonic()
            self._on_event({"progress": ""})
            for number in list(self._answers):
                self._receive(child, {"id": number, "error": "The search process ended. Try again."})
            with contextlib.suppress(OSError):
                if child.stdin:
                    child.stdin.close()
