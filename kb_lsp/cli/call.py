"""Runs a command from the terminal."""

import os
from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import cached_property
from typing import Any

import click

from kb_lsp.cli.console import has_terminal, notice
from kb_lsp.commands.base.call import Call, Cancelled, Choice, Level, Result
from kb_lsp.evidence.repos import repo_of
from kb_lsp.evidence.verdict import Verdict
from kb_lsp.features.standing import Standing
from kb_lsp.library.library import Library
from kb_lsp.rules.similar import similar_facts
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Query
from kb_lsp.storage.listing import top_faults
from kb_lsp.storage.settings import Settings
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import printable
from kb_lsp.workflows.plan import Plan
from kb_lsp.workspace.store import Store


def finish(work: Coroutine[Any, Any, Result]) -> Result:
    """Runs a command's body with no event loop, since importing asyncio would slow every command.

    That works because TerminalCall's methods block instead of suspending.
    """
    try:
        work.send(None)
    except StopIteration as end:
        result: Result = end.value
        return result
    raise RuntimeError("a command awaited something other than its Call")


class TerminalCall(Call):
    """What only some commands need is imported by the method that needs it."""

    def __init__(self, settings: Settings, *, dry_run: bool) -> None:
        super().__init__(dry_run=dry_run)
        self._settings = settings
        self._visited: list[str] = []

    @property
    def settings(self) -> Settings:
        return self._settings

    @cached_property
    def store(self) -> Store:
        store = Store(self._settings)

        def remember() -> None:
            if store.library.has_much_to_parse:
                from kb_lsp.workspace.indexer import start_indexer

                start_indexer(self._settings)
            elif store.library.indexed and store.has_much_to_remember:
                store.library.finish_summaries()
                list(store.remember())

        click.get_current_context().call_on_close(remember)
        return store

    @property
    def folders(self) -> list[str]:
        return [*self._visited, os.getcwd()]

    @property
    def faults(self) -> dict[str, str]:
        return super().faults if "store" in vars(self) else top_faults(self._settings.layout())

    def visit(self, path: str) -> None:
        self._visited += filter(None, [repo_of(os.path.expanduser(path))])

    async def _carry_out(self, planner: Callable[[Library], Plan[Result]]) -> Plan[Result]:
        import asyncio

        from kb_lsp.cli.indexes import tell_qmd
        from kb_lsp.workspace.editor import Editor
        from kb_lsp.workspace.executor import carry_out

        plan = asyncio.run(carry_out(self.store, Editor(), planner))
        tell_qmd(self._settings)
        return plan

    async def search(self, query: Query, engine: str = "builtin") -> list[Hit]:
        from kb_lsp.cli.indexes import search_builtin, search_qmd

        return (search_qmd if engine == "qmd" else search_builtin)(self._settings, query)

    async def find_similar(self) -> None:
        from kb_lsp.cli.indexes import similar_pairs
        from kb_lsp.search.fetch import NoModel

        try:
            self.store.insights.similar = similar_facts(similar_pairs(self._settings))
        except NoModel as reason:
            notice(f"similar-fact was not checked: {reason}.")

    async def judge(self, facts: Iterable[str] | None = None) -> None:
        from kb_lsp.workspace.anchoring import known_repos, live_pins

        pins = live_pins(self.library, facts)
        if pins or facts is None:  # even with no anchor to judge, this repository is then remembered
            tops = known_repos(self.store, self.folders)
            self.store.insights.add(await self.survey([pin for own in pins.values() for pin in own], tops), pins)

    async def standings(self, facts: Sequence[str]) -> dict[str, Standing]:
        if "store" in vars(self):
            return await super().standings(facts)
        # `search` has no other use for the library, so it reads just these facts and what they rest on.
        glance = TerminalCall(self._settings, dry_run=self.dry_run)
        glance.store, glance.notes = Store(self._settings, listed=0), self.notes
        return await glance.standings(facts)

    async def survey(self, pins: Sequence[Pin], tops: Sequence[str], at: str = "") -> dict[Pin, Verdict]:
        from kb_lsp.evidence.survey import survey

        return survey(pins, tops, at)

    def tell(self, message: str, level: Level = "info") -> None:
        notice(message)

    async def confirm(self, question: str, details: Sequence[str], *, ask: bool) -> bool:
        notice("\n".join(details))
        if not ask or not has_terminal():
            return False
        if not click.confirm(question, err=True):
            raise Cancelled
        return True

    def prompting(self) -> "TerminalCall":
        """A call for another command on the same library, which asks for what its arguments lack."""
        call = _PromptingCall(self._settings, dry_run=False)
        call.store = self.store
        return call


class _PromptingCall(TerminalCall):
    can_prompt = True

    async def ask(self, prompt: str, default: str = "") -> str:
        try:
            return str(click.prompt(printable(prompt), printable(default), show_default=bool(default), err=True))
        except click.Abort:
            raise Cancelled from None

    async def pick(self, prompt: str, choices: Sequence[Choice]) -> int:
        notice("\n".join([prompt, *(f"  {number}. {choice.label}" for number, choice in enumerate(choices, 1))]))
        try:
            return int(click.prompt("Which", 1, type=click.IntRange(1, len(choices)), err=True)) - 1
        except click.Abort:
            raise Cancelled from None
