"""Reads the library for a session, a step at a time, with a second process if there is much to parse."""

import os
from typing import TYPE_CHECKING

from kb_lsp.library.library import Library
from kb_lsp.session.diagnostics import Diagnostics
from kb_lsp.workspace.store import Store

if TYPE_CHECKING:
    from kb_lsp.session.second_reader import SecondReader

_WORTH_SHARING = 1000  # facts. Fewer are read by the time that another process has started


class FirstScan:
    def __init__(self, store: Store, diagnostics: Diagnostics) -> None:
        self._store, self._diagnostics = store, diagnostics
        self._library: Library | None = None  # the last one whose need of a second reader was weighed
        self._reader: SecondReader | None = None

    def step(self) -> bool:
        """False if there was nothing left to read."""
        library = self._store.library
        is_outdated = self._reader and (library is not self._library or self._store.settings != self._reader.settings)
        if self._reader and (is_outdated or library.summarized):
            self._reader.stop()
            self._reader = None
        if library is not self._library and library.is_recalled:
            self._library = library
            self._share()
        return (library.indexed and self._take_report()) or library.read_some(self._diagnostics.check_early)

    def _share(self) -> None:
        if len(facts := self._store.library.unparsed_facts()) > _WORTH_SHARING and (os.cpu_count() or 1) > 1:
            from kb_lsp.session.second_reader import SecondReader  # kept out of start-up

            self._reader = SecondReader(self._store.settings, facts)

    def _take_report(self) -> bool:
        if not self._reader or not self._reader.reports:
            return False
        store, report = self._store, self._reader.reports.popleft()
        is_same_text = report.path in store.disk.seen and store.disk.seen[report.path][1] == report.digest
        if is_same_text and store.library.take_summary(report.path, report.summary) and report.is_clean:
            self._diagnostics.note_clean(report.path)
        return True
