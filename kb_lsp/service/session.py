"""One editor's connection: its settings, the watcher, and the work done between its requests."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from kb_lsp.library.layout import is_inside
from kb_lsp.rules.run import CODES
from kb_lsp.service.buffer import Buffer
from kb_lsp.service.collector import Collector
from kb_lsp.service.editor import Editor
from kb_lsp.service.knowledge import Knowledge
from kb_lsp.service.pacer import Pacer
from kb_lsp.service.reporter import Reporter
from kb_lsp.service.staleness import Staleness
from kb_lsp.service.store import Store
from kb_lsp.storage.places import config_file
from kb_lsp.storage.settings import Settings, load_settings
from kb_lsp.storage.watcher import Watcher
from kb_lsp.syntax.document import Kind

_WATCH_AFTER_SECONDS = 0.1
_CATCH_UP_SECONDS = 3  # a library may never stop changing, and a write looks at the disk again under the lock
_WORTH_SHOWING = 2000  # about a second of work


class Session:
    def __init__(self, editor: Editor, flags: Mapping[str, object], options: Mapping[str, object]) -> None:
        self.editor = editor
        self._flags, self._options = flags, options
        self._problems: list[str] = []
        self.store = Store(self._load_settings(), hurried=True)
        self.reporter = Reporter(self.store, editor)
        self.knowledge = Knowledge(self)
        self.staleness = Staleness(self)
        self.pacer = Pacer()
        self._collector = Collector()
        self._turn = asyncio.Lock()  # commands go on in the order that they came in
        self._has_offered = False
        self._status: dict[str, object] = {}
        self._tasks: set[asyncio.Task[object]] = set()

    def start(self) -> None:
        loop = asyncio.get_running_loop()

        def report(paths: set[str] | None) -> None:
            loop.call_soon_threadsafe(self._notice, paths)

        watcher = Watcher(self._folders, lambda: self.store.disk.subfolders, self._files, report)
        # Its imports would compete with the first request. Its first report covers what changed meanwhile.
        loop.call_later(_WATCH_AFTER_SECONDS, watcher.start)
        self.spawn(self.pacer.run(self._work, self._at_rest))
        self.changed()

    def spawn(self, work: Coroutine[Any, Any, object]) -> "asyncio.Task[object]":
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def changed(self, buffer: Buffer | None = None) -> None:
        self.reporter.flush(buffer)
        self.pacer.wake()

    def configure(self, options: Mapping[str, object] | None = None) -> None:
        self._options = self._options if options is None else options
        if (settings := self._load_settings()) != self.store.settings:
            self.store.configure(settings)
            self.knowledge.searcher.configure(settings)
            self.staleness.is_due = True
            self.changed()

    def _load_settings(self) -> Settings:
        settings, problems = load_settings({**self._options, **self._flags}, CODES)
        for problem in problems:
            if problem not in self._problems:
                self.editor.tell(problem, "warning")
        self._problems = problems
        return settings

    async def ensure_library(self, *, once: bool = False) -> bool:
        """Offers to create a missing library."""
        if not self.store.exists and not (once and self._has_offered):
            self._has_offered = True
            layout = self.store.library.layout
            question = f"There is no library at {layout.root}. Create it?"
            if not os.path.isdir(layout.root) and await self.editor.offer(question, "Create it"):
                try:
                    for folder in (layout.facts, layout.spikes):
                        os.makedirs(folder, exist_ok=True)
                    self.editor.tell(f"Created the library at {layout.root}.")
                except OSError as error:
                    self.editor.tell(f"Can't create {layout.root}: {error.strerror}.", "error")
            self.store.sync()
            self.changed()
        return self.store.exists

    async def read_library(self, *, summaries: bool = True) -> None:
        """Waits for the background reading, where finishing it here would hold up typing."""
        await self._until(lambda: self.store.library.summarized if summaries else self.store.library.indexed)

    async def catch_up(self) -> None:
        """Sees the disk as it is now, and reads all that a workflow would else stop to parse."""
        async with self._turn:
            self.store.rescan()
            deadline = time.monotonic() + _CATCH_UP_SECONDS
            await self._until(lambda: self.store.is_current or time.monotonic() > deadline)
            await self.read_library(summaries=False)
            await self.read_library(summaries=self.store.has_much_to_remember)

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            self.pacer.wake()
            await asyncio.sleep(0.01)

    # Called from the watcher's thread, so each takes a copy in one step.

    def _folders(self) -> list[str]:
        layout = self.store.library.layout
        linked = filter(os.path.isdir, list(self.store.disk.links))
        return [layout.root, *(folder for folder, _ in layout.folders), *linked]

    def _files(self) -> list[str]:
        buffers = [buffer.path for buffer in list(self.store.buffers.values()) if buffer.markdown]
        return [config_file(), *list(self.store.disk.links), *buffers, *self.staleness.watched]

    def _notice(self, paths: set[str] | None) -> None:
        if paths and config_file() in paths:
            self.configure()
        in_git = set(self.staleness.watched).intersection(paths or ())
        self.staleness.is_due |= bool(in_git)
        if paths is None:
            self.store.rescan()
        else:
            self.store.notice(paths - in_git - {config_file()})
        layout = self.store.library.layout
        if paths is None or any(
            is_inside(path, layout.root) or layout.kind_of(path) is not Kind.OTHER for path in paths
        ):
            self.knowledge.note_change()
        self.pacer.wake()

    def _at_rest(self) -> None:
        """With the library read and checked, slower work may start."""
        if self.reporter.is_whole and self.store.exists:
            self.knowledge.searcher.start_indexing()
        self.staleness.start_if_due()
        if (status := self.status()) != self._status:
            self._status = status
            self.editor.status(status)

    def status(self) -> dict[str, object]:
        state, detail = self.knowledge.qmd
        return {
            "library": self.store.library.layout.root if self.store.exists else None,
            "facts": len(self.store.library.numbers),
            "problems": self.reporter.problems,
            "stale": len(self.store.insights.stale),
            "qmd": {"state": state or None, "detail": detail},
            "keywordOnly": self.knowledge.no_model or None,
        }

    def _work(self, deadline: float) -> bool:
        """The most urgent first. False if nothing is left."""
        store, busy = self.store, True
        while busy and time.monotonic() < deadline:
            busy = (
                store.step()
                or store.library.read_some()
                or store.remember_some()
                or (not store.dirty and self.reporter.step())
            )
        if not store.is_taking_changes:  # halfway through a checkout, findings would be false
            self.reporter.flush()
        if (left := store.library.unread + self.reporter.waiting) > _WORTH_SHOWING or not left:
            self.editor.progress("scan", f"Reading the library: {left} steps to go" if left else "")
        self._collector.tend(store.library)
        while store.behind:
            self.spawn(self.editor.reload(store.behind.pop()))
        return busy or bool(self.reporter.waiting)
