"""The server's child process for search and qmd, so that neither ever competes with typing.

It reads and writes lines of JSON, and ends, with its own children, when its input closes.
"""

import contextlib
import json
import os
import queue
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from kb_lsp.search.fetch import NoModel, downloaded_model, fetch_model, find_model
from kb_lsp.search.index import Index
from kb_lsp.search.passages import Hit
from kb_lsp.search.qmd import Interrupted, Qmd, QmdFailed
from kb_lsp.search.qmd_sync import QmdSync, keep_in_step
from kb_lsp.search.queries import Query
from kb_lsp.storage.programs import take_stdin
from kb_lsp.storage.settings import Settings

_MODEL_RETRY_SECONDS = 900
_REPORT_SECONDS = 1.0
_EMBED_FIRST = 40  # so few passages are embedded before an answer rather than after it

Json = dict[str, Any]


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.inbox: queue.Queue[Json] = queue.Queue()
        self._index: Index | None = None
        self._total = 0
        self._is_outdated = self._has_loaded = False
        self._reported = self._fetched = 0.0
        self._qmd_due, self._stopped = threading.Event(), threading.Event()
        self._output = threading.Lock()
        self._qmd_threads: list[threading.Thread] = []

    def send(self, **message: object) -> None:
        with self._output, contextlib.suppress(OSError):
            print(json.dumps(message), flush=True)

    def run(self) -> None:
        self._start_qmd_thread(
            lambda: keep_in_step(self.settings, self._qmd_due, self._stopped, lambda status: self.send(qmd=status))
        )
        threading.Thread(target=self._listen, args=[take_stdin()], daemon=True).start()
        while True:
            try:
                message = self.inbox.get(block=not (self._left or self._is_outdated))
            except queue.Empty:
                self._work()
            else:
                self._handle(message)

    def _start_qmd_thread(self, work: Callable[[], None]) -> None:
        """These are waited for at the end, so that each can end its qmd."""
        (thread := threading.Thread(target=work, daemon=True)).start()
        self._qmd_threads = [each for each in self._qmd_threads if each.is_alive()] + [thread]

    def _listen(self, source: int) -> None:
        for line in os.fdopen(source, "rb"):
            message = json.loads(line)
            if message["op"] == "changed":
                self._qmd_due.set()
            self.inbox.put(message)
        self._stopped.set()
        self._qmd_due.set()
        for thread in self._qmd_threads:
            thread.join(2)
        os._exit(0)

    @property
    def index(self) -> Index:
        if self._index is None:
            self._index, self._is_outdated = Index(self.settings), True
        index = self._index
        wants_model = index.model is None and self.settings.search_semantic
        is_due = not self._fetched or time.monotonic() - self._fetched > _MODEL_RETRY_SECONDS
        if wants_model and not self._has_loaded and find_model(self.settings.search_model):
            self._has_loaded = self._is_outdated = True
            index.use_model(lambda: downloaded_model(self.settings.search_model))
            if index.model is None and not find_model(self.settings.search_model):  # it was damaged, and is gone
                self._has_loaded = False
                return self.index
        elif wants_model and not self._has_loaded and is_due:
            self._fetched, index.no_model = time.monotonic(), "the model is not downloaded yet"
            threading.Thread(target=self._fetch, daemon=True).start()
        return index

    @property
    def _left(self) -> int:
        return self._index.left if self._index else 0

    def _fetch(self) -> None:
        reason = ""
        try:
            fetch_model(self.settings.search_model, lambda text: self.send(progress=text))
        except NoModel as failure:
            reason = str(failure)
        self.inbox.put({"op": "model", "failure": reason})

    def _handle(self, message: Json) -> None:
        if message["op"] == "start":
            self.index.note_change()
        elif message["op"] == "model":
            self.index.no_model = message["failure"] or self.index.no_model
            self._is_outdated = True
        elif message["op"] == "changed" and self._index:
            self._index.note_change()
            self._is_outdated = True
        elif message["op"] == "search":
            self._search(message["id"], Query(*message["query"]), message["engine"])

    def _search(self, request: int, query: Query, engine: str) -> None:
        index = self.index
        while (self._is_outdated or 0 < self._left <= _EMBED_FIRST) and engine != "qmd":
            self._work()
        if engine == "qmd":
            self._start_qmd_thread(partial(self._ask_qmd, request, query, index.files(), index.named(query)))
        else:
            notice = f"Searching by keyword only: {index.no_model}." if index.model is None else ""
            if index.left:
                notice = f"Search may miss things for now: {index.left} passages are known only by their words so far."
            self.send(id=request, hits=index.search(query), notice=notice)

    def _ask_qmd(self, request: int, query: Query, files: dict[str, Hit], named: list[Hit]) -> None:
        try:
            qmd = Qmd(self.settings, self._stopped.is_set)
            hits, notice = qmd.search(query, files, has_vectors=QmdSync(self.settings).has_vectors)
            self.send(id=request, hits=query.merge(named, hits), notice=notice)
        except (QmdFailed, Interrupted) as failure:
            self.send(id=request, error=f"{failure}.")

    def _work(self) -> None:
        index = self.index
        if self._is_outdated:
            self._is_outdated = False
            (slow := threading.Timer(_REPORT_SECONDS, lambda: self.send(progress="Indexing for search"))).start()
            self._total = index.plan_embedding()
            slow.cancel()
            slow.join()
        else:
            index.embed_some()
        if not self._left:
            self.send(progress="", similar=index.similar() if index.model else [], search=index.no_model)
        elif time.monotonic() - self._reported > _REPORT_SECONDS and self._total > _EMBED_FIRST:
            self._reported = time.monotonic()
            self.send(progress=f"Indexing for search: {self._total - self._left} of {self._total}")


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    Worker(Settings(**json.loads(sys.argv[1]))).run()
