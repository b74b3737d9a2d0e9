"""Keeps a session's verdicts up to date, in a child process."""

import asyncio
import json
import logging
import os
import subprocess
from typing import TYPE_CHECKING

from kb_lsp.evidence.repos import repo_of, signs_of_change
from kb_lsp.evidence.verdict import Verdict
from kb_lsp.storage.places import own_module
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.pins import Pin

if TYPE_CHECKING:
    from kb_lsp.service.session import Session

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.2
_PATIENCE = 300


class Staleness:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.watched: list[str] = []
        self.is_due = True
        self._task: asyncio.Task[object] | None = None
        self._visited: dict[str, None] = {}  # the repositories of files that were opened

    @property
    def folders(self) -> list[str]:
        """Neovim names no workspace, but starts the server in its own folder."""
        workspace = self._session.reporter.workspace
        return [*workspace, *reversed(self._visited), *([] if workspace else [repo_of(os.curdir) or ""])]

    def note_opened(self, path: str) -> None:
        if self._session.store.library.layout.kind_of(path) is Kind.OTHER and (top := repo_of(os.path.dirname(path))):
            self.is_due |= top not in self._visited or path in self._session.store.insights.anchored
            self._visited[top] = None

    def start_if_due(self) -> None:
        library = self._session.store.library
        self.is_due, library.repinned = self.is_due or library.repinned, False
        if self.is_due and library.summarized and (self._task is None or self._task.done()):
            self._task = self._session.spawn(self._refresh())

    async def settled(self) -> None:
        self._session.store.library.finish_summaries()
        self.start_if_due()
        if self._task:
            await asyncio.shield(self._task)

    async def _refresh(self) -> None:
        from kb_lsp.service.anchoring import known_repos, live_pins

        session = self._session
        while self.is_due:
            await asyncio.sleep(_QUIET_SECONDS)
            self.is_due = False
            tops = known_repos(session.store, self.folders)
            pins = list({pin for each in live_pins(session.store.library).values() for pin in each}) if tops else []
            verdicts = await asyncio.to_thread(_survey, pins, tops) if pins else {}
            if verdicts is None:  # what is known stands until the next change
                continue
            self.watched = [
                sign for top in {v.repo for v in verdicts.values()} | {*tops[:1]} for sign in signs_of_change(top)
            ]
            if verdicts or session.store.insights.verdicts:
                session.store.dirty |= session.store.insights.take(verdicts, live_pins(session.store.library))
                session.editor.refresh()
                session.changed()


def _survey(pins: list[Pin], tops: list[str]) -> dict[Pin, Verdict] | None:
    command, given = own_module("kb_lsp.evidence.survey"), json.dumps([pins, tops]).encode()
    try:
        output = subprocess.run(command, input=given, stdout=subprocess.PIPE, timeout=_PATIENCE, check=True).stdout
    except (OSError, subprocess.SubprocessError) as error:
        log.warning("Anchors could not be checked: %s", error)
        return None
    return {pins[index]: Verdict(*fields) for index, fields in json.loads(output)}
