"""Checks many files at once."""

from typing import NamedTuple

from kb_lsp.rules.run import check, fix_text, safe_fixes
from kb_lsp.service.recheck import Recheck
from kb_lsp.service.store import Store
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import differences
from kb_lsp.workflows.plan import Change, Plan, Refusal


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


def fix_plan(store: Store, paths: list[str]) -> Plan:
    """Every safe fix. Those that reach another file are folded into that file's one change."""
    library, context = store.library, store.context
    library.finish_summaries()
    before: dict[str, Document] = {}
    plan = Plan("")

    def draft(doc: Document) -> None:
        before.setdefault(doc.path, library.document(doc.path))
        library.buffers[doc.path] = doc
        library.replace(doc.path, doc)

    buffers = dict(library.buffers)
    for path in paths:
        doc = library.document(path)
        if (fixed := fix_text(doc, context)) is not doc:
            draft(fixed)
        for fix in safe_fixes(fixed, context):
            try:
                for step in fix.plan().steps if fix.plan else ():
                    if isinstance(step, Change):
                        draft(step.after)
            except Refusal as refusal:
                plan.notes.append(str(refusal))
    plan.steps += [Change(doc, differences(doc.text, library.document(path).text)) for path, doc in before.items()]
    library.buffers = buffers
    for path, doc in before.items():
        library.replace(path, doc)
    return plan


def lint(store: Store, paths: list[str] | None) -> list[Row]:
    """With no paths, the whole library, passing over what can't have changed since the last time."""
    store.library.finish_summaries()
    if paths is not None:
        return [row for path in paths for row in _rows(store, path)]
    recheck = Recheck(store)
    rows: list[Row] = []
    for path in sorted(store.library.entries):
        if (known := recheck.known(path)) is not None:
            rows += map(Row._make, known)
            continue
        found = _rows(store, path)
        recheck.note(path, [tuple(row) for row in found], {row.code for row in found})
        rows += found
    recheck.save()
    return rows


def _rows(store: Store, path: str) -> list[Row]:
    doc, rows = store.library.document(path), []
    for finding in check(doc, store.context):
        line, column, end_line, end_column = (n + 1 for end in finding.span for n in doc.lines.position(end))
        related = tuple((other, message) for other, message, _ in finding.related)
        place = (path, line, column, end_line, end_column)
        rows.append(Row(*place, finding.code, finding.severity.value, finding.message, related))
    return rows
