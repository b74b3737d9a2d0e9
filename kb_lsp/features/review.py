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
    standings_of_all,
)
from kb_lsp.rules.context import Context
from kb_lsp.rules.run import check
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.sections import DEPENDS_ON, EVIDENCE, sections_named

_UNDERMINED_RULE = "invalidated-dependency"
_MAX_PLACED = 100  # only this many rows get a line number, which costs reading the file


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
    doubted = [each for each in standings_of_all(context) if each[-1].name in DOUBTFUL]
    doubted.sort(key=lambda each: (STANDINGS.index(each[-1].name), each[1], each[0]))
    return [(path, standing) for path, *_, standing in doubted]


def needs_review(context: Context) -> list[Doubt]:
    return [
        doubt(path, standing, context, is_placed=at < _MAX_PLACED)
        for at, (path, standing) in enumerate(doubts(context))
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
    """The ways to settle a doubt. Reconfirming is not offered for deleted code, or for an undermined fact."""
    verdicts = list(filter(None, map(context.insights.verdicts.get, context.library.summary(path).pins)))
    is_gone = any(verdict.verdict == DELETED for verdict in verdicts)
    found = []
    if (standing.name == STALE and not is_gone) or standing.cause == Cause.NO_COMMIT:
        again: dict[str, object] = {"path": path, "evidence": "", "seen": state_of(verdicts)}
        found.append(Way(key="r", label="Reconfirm", command="kb.validateFact", argument=again))
    if standing.name != UNDERMINED:
        found.append(Way(key="e", label="Give new evidence", command="kb.validateFact", argument={"path": path}))
    else:
        found += _change_to_successor(path, context)
    why: dict[str, object] = {"path": path, "suggestion": "" if standing.name == UNWATCHED else standing.reason}
    return [
        *found,
        Way(key="a", label="Amend", command="kb.amendFact", argument={"path": path, "seen": state_of(verdicts)}),
        Way(key="p", label="Replace", command="kb.supersedeFact", argument=why),
        Way(key="m", label="Merge", command="kb.mergeFacts", argument={"path": path}),
        Way(key="i", label="Invalidate", command="kb.invalidateFact", argument=why),
    ]


def _change_to_successor(path: str, context: Context) -> list[Way]:
    findings = (each for each in check(context.library.document(path), context) if each.code == _UNDERMINED_RULE)
    titles = [fix.title for each in findings for fix in each.fixes if fix.title.startswith("Change to")]
    arguments: list[dict[str, object]] = [{"path": path, "code": _UNDERMINED_RULE, "title": each} for each in titles]
    return [Way(key="c", label=str(each["title"]), command="kb.applyFix", argument=each) for each in arguments[:1]]
