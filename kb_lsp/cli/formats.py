"""The output formats of `check`."""

import os
import unicodedata
from collections.abc import Callable
from itertools import pairwise

import click

from kb_lsp.cli.console import say_json
from kb_lsp.library.layout import is_inside
from kb_lsp.service.linting import Row
from kb_lsp.service.store import Store
from kb_lsp.syntax.text import one_line, printable

_COLOURS = {"error": "red", "warning": "yellow", "information": "blue", "hint": "cyan"}
_MARGIN = 60  # characters shown on each side of a finding


def short(path: str) -> str:
    """Relative, if it is under the current folder."""
    here = os.path.realpath(os.getcwd())
    return os.path.relpath(path, here) if is_inside(path, here) else path


def _text(rows: list[Row], store: Store) -> None:
    def paint(text: str, colour: str | None = None) -> str:
        return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=True)

    for row in rows:
        colour = _COLOURS[row.severity]
        place = f"{printable(short(row.path))}:{row.line}:{row.column}:".replace("\n", "\\n")
        lines = [f"{paint(place)} {paint(f'{row.severity} [{row.code}]', colour)} {one_line(row.message)}"]
        doc = store.library.document(row.path)
        line = doc.lines.span(row.line - 1)
        if line.end > line.start:
            start = line.start + row.column - 1
            end = min(line.start + row.end_column - 1 if row.end_line == row.line else line.end, start + 2 * _MARGIN)
            cuts = (max(line.start, start - _MARGIN), start, end, min(line.end, end + _MARGIN))
            before, marked, after = (printable(doc.text[a:b].replace("\t", " ")) for a, b in pairwise(cuts))
            lines.append(f"{row.line:>5} | {before}{marked}{after}")
            lines.append(f"{'':>5} | {' ' * _width(before)}{paint('^' * max(1, _width(marked)), colour)}")
        lines += [f"{'':>5} = {one_line(message)}: {one_line(short(path))}" for path, message in row.related]
        click.echo("\n".join(lines) + "\n")


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _json(rows: list[Row], store: Store) -> None:
    keys = ("path", "line", "column", "end_line", "end_column", "code", "severity", "message")
    say_json([{key: getattr(row, key) for key in keys} for row in rows])


FORMATS: dict[str, Callable[[list[Row], Store], None]] = {"text": _text, "json": _json}
