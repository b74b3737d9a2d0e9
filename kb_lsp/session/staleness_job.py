"""Keeps a session's verdicts up to date, in a child process."""

import asyncio
import json
import logging
import os
import subprocess
from collections.abc import Callable, Sequence

from kb_lsp.evidence.repos import repo_of, signs_of_change
from kb_lsp.evidence.verdict import Verdict
from kb_lsp.session.scheduler import spawn
from kb_lsp.storage.places import own_module
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.pins import Pin
from kb_lsp.workflows.plan import Failure
from kb_lsp.workspace.anchoring import known_repos, live_pins
from kb_lsp.workspace.store import Store

log = logging.getLogger(__name__)

_QUIET_SECONDS = 0.2
_PATIENCE = 300


class StalenessJob:
    def __init__(self, store: Store, changed: Callable[[], None]) -> None:
        self._store, self._changed = store, changed
        self.workspace: list[str] = []
        self.watched: list[str] = []  # the files whose change calls for new verdicts
        self.is_due = True
        self._task: asyncio.Task[None] | None = None
        self._visited: dict[str, None] = {}  # the repositories of files that were opened

    @property
    def folders(self) -> list[str]:
        """Where the user is working. Neovim names no workspace, but starts the server in its own folder."""
        return [*self.workspace, *reversed(self._visited), *([] if self.workspace else [repo_of(os.curdir) or ""])]

    def note_opened(self, path: str) -> None:
        if self._store.library.layout.kind_of(path) is Kind.OTHER and (top := repo_of(os.path.dirname(path))):
            self.is_due |= top not in self._visited or path in self._store.insights.anchored
            self._visited[top] = None

    def start_if_due(self) -> None:
        library = self._store.library
        self.is_due, library.repinned = self.is_due or library.repinned, False
        if self.is_due and library.summarized and (self._task is None or self._task.done()):
            self._task = spawn(self._refresh())

    async def settled(self) -> None:
        """Waits until the verdicts are up to date."""
        self._store.library.finish_summaries()
        self.start_if_due()
        if self._task:
            await asyncio.shield(self._task)

    async def _refresh(self) -> None:
        store = self._store
        while self.is_due:
            await asyncio.sleep(_QUIET_SECONDS)
            self.is_due = False
            tops = known_repos(store, self.folders)
            pins = list({pin for each in live_pins(store.library).values() for pin in each}) if tops else []
            try:
                verdicts = {pin: each for pin, each in (await survey_in_child(pins, tops)).items() if each.repo}
            except Failure as failure:  # the old verdicts stand until the next change
                log.warning("%s", failure)
                continue
            homes = {verdict.repo for verdict in verdicts.values()} | {*tops[:1]}
            self.watched = [sign for top in homes for sign in signs_of_change(top)]
            if verdicts or store.insights.verdicts:
                store.dirty |= store.insights.take(verdicts, live_pins(store.library))
                self._changed()


async def survey_in_child(pins: Sequence[Pin], tops: Sequence[str], at: str = "") -> dict[Pin, Verdict]:
    def run() -> dict[Pin, Verdict]:
        command, given = own_module("kb_lsp.evidence.survey"), json.dumps([pins, tops, at]).encode()
        output = subprocess.run(command, input=given, stdout=subprocess.PIPE, timeout=_PATIENCE, check=True).stdout
        return {pin: Verdict(*fields) for pin, fields in zip(pins, json.loads(output), strict=True)}

    try:
        return await asyncio.to_thread(run) if pins else {}
    except (OSError, subprocess.SubprocessError) as error:
        raise Failure(f"Anchors could not be checked: {error}") from None
