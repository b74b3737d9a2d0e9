"""Runs tools in one session, on the library as other writers have left it."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from kb_lsp.commands.base.call import Level
from kb_lsp.commands.base.command import Command, Outcome, perform
from kb_lsp.mcp.arguments import DRY_RUN, arguments_from
from kb_lsp.mcp.call import AgentCall
from kb_lsp.mcp.tools import Tool
from kb_lsp.session.display import Display
from kb_lsp.session.session import Session
from kb_lsp.workflows.plan import Failure, Refusal

log = logging.getLogger(__name__)


class NoLibrary(Failure):
    pass


class _Log(Display):
    """What a session says unasked goes to the server's log."""

    def tell(self, message: str, level: Level = "info") -> None:
        log.warning("%s", message)


class Runner:
    def __init__(self, flags: Mapping[str, object]) -> None:
        self.session = Session(_Log(), flags, {})
        self._turn = asyncio.Lock()  # of two like facts that an agent sends at once, the second must meet the first
        self._stamps: list[int | None] = []

    def start(self) -> None:
        self.session.set_workspace([os.curdir])
        self.session.start()

    async def run(self, tool: Tool, values: Mapping[str, Any], *, can_ask: bool = False, agreed: str = "") -> Outcome:
        """Raises Question, or a Refusal that has the call's notes as its own."""
        self.session.note_request()
        dry_run = values.get(DRY_RUN.name, False)
        call = AgentCall(self.session, tool.command, dry_run=dry_run, can_ask=can_ask, agreed=agreed)
        async with self._turn if tool.writes else nullcontext():
            await self._catch_up(tool.command)
            try:
                return await perform(tool.command, call, lambda: arguments_from(tool, call, values))
            except Refusal as refusal:
                refusal.__notes__ = call.notes
                raise

    async def _catch_up(self, command: Command) -> None:
        store = self.session.store
        # Most writes change a folder's time. So even a quick command need not wait for the watcher to see them.
        stamps = [_stamp(folder) for folder, _ in store.library.layout.folders]
        if has_changed := stamps != self._stamps:
            self.session.search.note_change()
        if has_changed or command.passive or not command.quick or not store.exists:
            await self.session.catch_up(command)
            self._stamps = stamps
        if not store.exists:
            root = store.library.layout.root
            raise NoLibrary(f"There is no library at {root}. The user can create one with `kb-lsp init`.")


def _stamp(folder: str) -> int | None:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return None
