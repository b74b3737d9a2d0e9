"""The workflows and fixes on offer at a place."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kb_lsp.features.navigation import number_at
from kb_lsp.rules.model import Command, Context, Finding
from kb_lsp.rules.run import check, fix_text
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.spike import theorem_at
from kb_lsp.syntax.text import Edit, Span, differences

QUICK_FIX, REFACTOR, EXTRACT, FIX_ALL = "quickfix", "refactor.rewrite", "refactor.extract", "source.fixAll"
KINDS = (QUICK_FIX, REFACTOR, EXTRACT, FIX_ALL)

_MAX_FINDINGS = 20


class Action(NamedTuple):
    title: str
    kind: str
    edits: Sequence[Edit] = ()
    command: Command | None = None
    finding: Finding | None = None
    preferred: bool = False


def actions(doc: Document, selection: Span, context: Context, only: Sequence[str] = ()) -> list[Action]:
    def is_wanted(kind: str) -> bool:
        return any(f"{kind}.".startswith(f"{prefix}.") or prefix == "" for prefix in only)

    offered = [*_quick_fixes(doc, selection, context)] if not only or is_wanted(QUICK_FIX) else []
    if is_wanted(FIX_ALL) or (not only and any(action.preferred for action in offered)):
        edits = differences(doc.text, fix_text(doc, context).text)
        offered += [Action("Fix all that is safe to fix", FIX_ALL, edits)] if edits else []
    titles = {action.title for action in offered}
    workflows = (action for action in _workflows(doc, selection, context) if not only or is_wanted(action.kind))
    return offered + [action for action in workflows if action.title not in titles]


def _quick_fixes(doc: Document, selection: Span, context: Context) -> Iterator[Action]:
    findings = check(doc, context)
    line = doc.lines.around(selection.start)
    here = [finding for finding in findings if finding.span.touches(selection)]
    for finding in (here or [finding for finding in findings if finding.span.touches(line)])[:_MAX_FINDINGS]:
        for fix in finding.fixes:
            argument: dict[str, object] = {"path": doc.path, "code": finding.code, "title": fix.title}
            command = Command("kb.applyFix", argument) if fix.plan else fix.command
            yield Action(fix.title, QUICK_FIX, fix.edits, command, finding, fix.safe)


def _workflows(doc: Document, selection: Span, context: Context) -> Iterator[Action]:
    library = context.library
    here: dict[str, object] = {"path": doc.path, "span": selection}
    if doc.kind is Kind.SPIKE and (theorem := theorem_at(doc, selection)) and theorem.statement:
        title = "Promote theorem to fact" if theorem.anchored else "Record as asserted fact"
        yield Action(title, EXTRACT, command=Command("kb.promoteTheorem", here | {"text": theorem.span.of(doc.text)}))
    number = number_at(doc, selection.start)
    if number is None or not library.files(number):
        return
    which: dict[str, object] = {"path": doc.path if number == doc.number else library.files(number)[0]}
    summary = library.summary(str(which["path"]))
    if not summary.broken and not summary.dead and (number == doc.number or len(library.files(number)) == 1):
        yield Action("Invalidate fact", REFACTOR, command=Command("kb.invalidateFact", which))
