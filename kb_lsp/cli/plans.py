"""Carrying out a plan from the terminal, or showing it as a diff."""

import difflib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from kb_lsp.cli.console import COULD_NOT_RUN, REFUSED, notice, say, say_json, short, stop
from kb_lsp.library.library import Library
from kb_lsp.service.store import Store
from kb_lsp.syntax.text import printable, split_lines
from kb_lsp.workflows.plan import Change, Create, Move, Plan, Refusal

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@contextmanager
def refusing(suffix: str = " Nothing was written.") -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        stop(f"{refusal}{suffix}", REFUSED)


def finish(store: Store, planner: Callable[[Library], Plan], dry_run: bool, as_json: bool) -> None:
    with refusing():
        plan = planner(store.library) if dry_run else write(store, planner)
    if as_json:
        say_json(plan.result | ({"diff": diff_of(plan)} if dry_run else {}))
    elif dry_run:
        say_diff(plan)
    else:
        say(f"{plan.message}\n{short(str(plan.result['path']))}")
    for note in [*plan.notes, *["Dry run: nothing was written."] * dry_run]:
        notice(note)


def write(store: Store, planner: Callable[[Library], Plan]) -> Plan:
    import asyncio

    from kb_lsp.cli.indexes import tell_qmd
    from kb_lsp.service.editor import Editor
    from kb_lsp.service.executor import Failure, carry_out

    try:
        plan = asyncio.run(carry_out(store, Editor(), planner))
    except Refusal as refusal:
        stop(str(refusal), COULD_NOT_RUN if isinstance(refusal, Failure) else REFUSED)
    tell_qmd(store.settings)
    return plan


def diff_of(plan: Plan) -> str:
    parts = []
    for step in plan.steps:
        name = short(step.path)
        if isinstance(step, Move):
            parts.append(f"rename from {name}\nrename to {short(step.to)}\n")
            continue
        old = "" if isinstance(step, Create) else step.doc.text
        new = step.text if isinstance(step, Create) else step.after.text if isinstance(step, Change) else ""
        names = (name if old else "/dev/null", name if new else "/dev/null")
        for line in difflib.unified_diff(split_lines(old), split_lines(new), *names):
            parts.append(line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n")
    return "".join(parts)


def say_diff(plan: Plan) -> None:
    for line in re.findall(r"([^\r\n]*)(?:\r\n|\r|\n)", diff_of(plan)):
        colour = None if os.environ.get("NO_COLOR") else _COLOURS.get(line[:1])
        click.echo(click.style(printable(line), fg=colour) if colour else printable(line))
