"""Checks many files at once."""

from typing import NamedTuple

from kb_lsp.rules.run import check, fix_text, safe_fixes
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


def lint(store: Store, paths: list[str]) -> list[Row]:
    store.library.finish_summaries()
    context, rows = store.context, []
    for path in paths:
        doc = store.library.document(path)
        for finding in check(doc, context):
            line, column, end_line, end_column = (n + 1 for end in finding.span for n in doc.lines.position(end))
            related = tuple((other, message) for other, message, _ in finding.related)
            place = (path, line, column, end_line, end_column)
            rows.append(Row(*place, finding.code, finding.severity.value, finding.message, related))
    return rows
