"""Standing: what can be said for a fact now. It is decided here alone, and never stored."""

from functools import lru_cache
from typing import NamedTuple, NotRequired, TypedDict

from kb_lsp.evidence.verdict import FRESH, UNKNOWN, Cause
from kb_lsp.library.summary import Summary
from kb_lsp.library.walks import closure
from kb_lsp.rules.context import Context
from kb_lsp.syntax.fact import ASSERTED, DEAD, VALIDATED
from kb_lsp.syntax.ids import fact_id

STALE, UNDERMINED, UNWATCHED = "stale", "undermined", "unwatched"
STANDINGS = (DEAD, STALE, UNDERMINED, ASSERTED, UNWATCHED, FRESH)  # a fact has the first that applies
DOUBTFUL = (STALE, UNDERMINED, UNWATCHED)

_FEW_UNREAD = 400  # this many files can be read within a keystroke

NO_ANCHOR = "Its Evidence has no anchor. Add a file and line, a function or a test"


class WithStanding(TypedDict):
    """Both are None for a spike."""

    standing: str | None
    standing_reason: str | None
    replaced_by: NotRequired[str | None]  # only of an invalidated fact


class Standing(NamedTuple):
    name: str
    reason: str  # with no full stop
    cause: str = ""  # a Cause's value, if it is unwatched
    replaced_by: str | None = None

    @property
    def is_pending(self) -> bool:
        return self.cause == Cause.NOT_YET

    @property
    def label(self) -> str:
        """For a person, to whom "unwatched" would be a false alarm while the first verdicts are on their way."""
        return Cause.NOT_YET.value if self.is_pending else self.name

    @property
    def mark(self) -> str:
        """For a place with little room, where only what is amiss is said."""
        return "" if self.is_pending or self.name == FRESH else self.name

    def record(self) -> WithStanding:
        record: WithStanding = {"standing": self.name, "standing_reason": self.reason}
        if self.name == DEAD:
            record["replaced_by"] = self.replaced_by
        return record


_PENDING = Standing(UNWATCHED, "Its anchors have not been checked yet", Cause.NOT_YET)


def record_of(standing: Standing | None) -> WithStanding:
    return standing.record() if standing else {"standing": None, "standing_reason": None}


def standing_of(path: str, context: Context) -> Standing:
    """It goes by the verdicts at hand. A command calls `call.judge` first, to have them up to date."""
    return _standing(context.library.summary(path), context, may_be_undermined=True)


def standings_of_all(context: Context) -> list[tuple[str, int, Summary, Standing]]:
    """Each fact's path, number, summary and standing."""
    library, stale = context.library, context.insights.stale
    facts = library.facts()
    # Only what rests on a stale or invalidated fact can be undermined, so the others' dependencies are not walked.
    above = closure(
        (number for path, number, fact in facts if fact.confidence == DEAD or path in stale), library.dependents
    )
    return [(path, n, fact, _standing(fact, context, may_be_undermined=n in above)) for path, n, fact in facts]


def _standing(summary: Summary, context: Context, *, may_be_undermined: bool) -> Standing:
    library, insights = context.library, context.insights
    if summary.confidence == DEAD:
        name = None if summary.replaced_by is None else fact_id(summary.replaced_by)
        return Standing(DEAD, f"It was replaced by {name}" if name else "It was invalidated", replaced_by=name)
    fresh, unknown = 0, None
    for pin in summary.pins:
        if (verdict := insights.verdicts.get(pin)) is None or verdict.verdict == UNKNOWN:
            unknown = unknown or verdict
        elif verdict.verdict == FRESH:
            fresh += 1
        else:
            return Standing(STALE, verdict.reason)
    if may_be_undermined and summary.depends_on:
        taints = filter(None, map(insights.foundations(library).taint, summary.depends_on))
        if taint := min(taints, default=None):
            state = DEAD if library.is_dead(taint.source) else STALE
            return Standing(UNDERMINED, f"It rests on {fact_id(taint.source)}, which is {state}")
    if summary.confidence != VALIDATED:
        return Standing(ASSERTED, "Someone said so" if summary.confidence else "Its confidence can't be read")
    if fresh:
        pins = len(summary.pins)
        unchecked = f", but only {fresh} of its {pins} anchors can be checked" if fresh < pins else ""
        return Standing(FRESH, f"Its anchored code is unchanged{unchecked}")
    if not summary.pins:
        return Standing(UNWATCHED, NO_ANCHOR, Cause.NO_ANCHOR)
    return _unwatched(unknown.reason, unknown.cause) if unknown else _PENDING


@lru_cache(maxsize=64)  # a large library repeats a few reasons
def _unwatched(reason: str, cause: str) -> Standing:
    return Standing(UNWATCHED, reason, cause)


def standing_at_hand(path: str, context: Context) -> Standing:
    """A standing for the typing path: pending, if working it out could mean reading much of the library."""
    library, summary = context.library, context.library.summary(path)
    if summary.depends_on and not summary.dead and (not library.listed or library.unread > _FEW_UNREAD):
        return _PENDING
    return standing_of(path, context)
