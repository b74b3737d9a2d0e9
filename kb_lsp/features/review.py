"""The live facts that someone should look at again."""

from typing import TypedDict

from kb_lsp.rules.context import Context
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import DEPENDS_ON, EVIDENCE, sections_named

_PLACED = 100  # finding the line means reading the file


class Doubt(TypedDict):
    id: str
    path: str
    title: str
    reason: str
    line: int


def needs_review(context: Context) -> list[Doubt]:
    library = context.library
    library.finish_summaries()
    reasons = {path: reason for path, reason in context.insights.stale.items() if path in library}
    for number in library.numbers:
        if taint := library.health.taint(number):
            for path in library.files(number):
                reasons.setdefault(path, f"It rests on {fact_id(taint.source)}, which is invalidated")
    live = sorted((library.number_of(path), path) for path in reasons if not library.summary(path).dead)
    return [
        Doubt(
            id=fact_id(number),
            path=path,
            title=library.summary(path).title,
            reason=reasons[path],
            line=_line(path, context) if at < _PLACED else 1,
        )
        for at, (number, path) in enumerate(live)
    ]


def _line(path: str, context: Context) -> int:
    doc = context.library.document(path)
    sections = sections_named(doc, EVIDENCE if path in context.insights.stale else DEPENDS_ON)
    return doc.lines.number(sections[0].body.trimmed(doc.text).start) + 1 if sections else 1
