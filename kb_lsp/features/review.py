"""The live facts that someone should look at again, and what can be done about each."""

from typing import TypedDict

from kb_lsp.evidence.verdict import DELETED, Cause, state_of
from kb_lsp.features.standing import (
    DOUBTFUL,
    STALE,
    STANDINGS,
    UNDERMINED,
    UNWATCHED,
    Standing,
    WithStanding,
    standing_of,
)
from kb_lsp.rules.context import Context
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import DEPENDS_ON, EVIDENCE, sections_named

_PLACED = 100  # finding the line means reading the file


class Doubt(WithStanding):
    id: str
    path: str
    title: str
    reason: str  # the same as `standing_reason`
    line: int


class Way(TypedDict):
    """One way to settle a doubt: a command, with the key that picks it."""

    key: str
    label: str
    command: str
    argument: dict[str, object]


def doubts(context: Context) -> list[tuple[str, Standing]]:
    """The paths of the stale, undermined and unwatched facts, worst first."""
    library = context.library
    library.finish_summaries()
    found = ((path, standing_of(path, context)) for number in library.numbers for path in library.files(number))
    doubted = (each for each in found if each[1].name in DOUBTFUL)
    return sorted(doubted, key=lambda each: STANDINGS.index(each[1].name))


def needs_review(context: Context) -> list[Doubt]:
    return [
        doubt(path, standing, context, is_placed=at < _PLACED) for at, (path, standing) in enumerate(doubts(context))
    ]


def doubt(path: str, standing: Standing, context: Context, *, is_placed: bool = True) -> Doubt:
    library, line = context.library, 1
    if is_placed:
        doc = library.document(path)
        for section in sections_named(doc, DEPENDS_ON if standing.name == UNDERMINED else EVIDENCE)[:1]:
            line = doc.lines.number(section.body.trimmed(doc.text).start) + 1
    name, title = fact_id(library.number_of(path)), library.summary(path).title
    return Doubt(id=name, path=path, title=title, **standing.record(), reason=standing.reason, line=line)


def ways(path: str, standing: Standing, context: Context) -> list[Way]:
    """Only those that can work: code that is gone can't be reconfirmed, and nor can what a fact rests on."""
    verdicts = list(filter(None, map(context.insights.verdicts.get, context.library.summary(path).pins)))
    is_gone = any(verdict.verdict == DELETED for verdict in verdicts)
    found = []
    if (standing.name == STALE and not is_gone) or standing.cause == Cause.NO_COMMIT:
        again: dict[str, object] = {"path": path, "evidence": "", "seen": state_of(verdicts)}
        found.append(Way(key="r", label="Reconfirm", command="kb.validateFact", argument=again))
    if standing.name != UNDERMINED:
        found.append(Way(key="e", label="Give new evidence", command="kb.validateFact", argument={"path": path}))
    argument: dict[str, object] = {"path": path, "suggestion": "" if standing.name == UNWATCHED else standing.reason}
    return [*found, Way(key="i", label="Invalidate", command="kb.invalidateFact", argument=argument)]
