"""Checks many files at once."""

from typing import NamedTuple

from kb_lsp.rules.run import check
from kb_lsp.service.store import Store


class Row(NamedTuple):
    """A finding, with lines and columns that count characters from 1."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    code: str
    severity: str
    message: str
    related: tuple[tuple[str, str], ...]


def lint(store: Store, paths: list[str]) -> list[Row]:
    store.library.finish_summaries()
    context, rows = store.context, []
    for path in paths:
        doc = store.library.document(path)
        for finding in check(doc, context):
            line, column, end_line, end_column = (n + 1 for end in finding.span for n in doc.lines.position(end))
            related = tuple((other, message) for other, message in finding.related)
            place = (path, line, column, end_line, end_column)
            rows.append(Row(*place, finding.code, finding.severity.value, finding.message, related))
    return rows
