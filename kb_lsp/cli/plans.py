"""Carrying out a plan from the terminal, or showing it as a diff."""

import difflib
import os
import re
from collections.abc import Callable

import click

from kb_lsp.cli.console import COULD_NOT_RUN, REFUSED, short, stop
from kb_lsp.library.library import Library
from kb_lsp.service.store import Store
from kb_lsp.syntax.text import printable
from kb_lsp.workflows.plan import Change, Create, Move, Plan, Refusal

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def write(store: Store, planner: Callable[[Library], Plan]) -> Plan:
    import asyncio

    from kb_lsp.service.editor import Editor
    from kb_lsp.service.executor import Failure, carry_out

    try:
        return asyncio.run(carry_out(store, Editor(), planner))
    except Refusal as refusal:
        stop(str(refusal), COULD_NOT_RUN if isinstance(refusal, Failure) else REFUSED)


def diff_of(plan: Plan) -> str:
    parts = []
    for step in plan.steps:
        name = short(step.path)
        if isinstance(step, Move):
            parts.append(f"rename from {name}\nrename to {short(step.to)}\n")
            continue
        old = "" if isinstance(step, Create) else step.doc.text
        new = step.text if isinstance(step, Create) else step.after.text if isinstance(step, Change) else ""
        sides = (re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text) for text in (old, new))
        for line in difflib.unified_diff(
            next(sides), next(sides), name if old else "/dev/null", name if new else "/dev/null"
        ):
            parts.append(line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n")
    return "".join(parts)


def say_diff(plan: Plan) -> None:
    for line in re.findall(r"([^\r\n]*)(?:\r\n|\r|\n)", diff_of(plan)):
        colour = None if os.environ.get("NO_COLOR") else _COLOURS.get(line[:1])
        click.echo(click.style(printable(line), fg=colour) if colour else printable(line))
