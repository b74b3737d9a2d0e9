"""Standing: what can be said for a fact now. It is decided here alone, and never stored."""

from typing import NamedTuple, TypedDict

from kb_lsp.evidence.verdict import FRESH, Cause
from kb_lsp.rules.context import Context
from kb_lsp.syntax.fact import ASSERTED, DEAD, VALIDATED
from kb_lsp.syntax.ids import fact_id

STALE, UNDERMINED, UNWATCHED = "stale", "undermined", "unwatched"
STANDINGS = (DEAD, STALE, UNDERMINED, ASSERTED, UNWATCHED, FRESH)  # a fact has the first that applies

NO_ANCHOR = "Its Evidence has no anchor. Add a file and line, a function or a test"


class WithStanding(TypedDict):
    """Both are None for a spike."""

    standing: str | None
    standing_reason: str | None


class Standing(NamedTuple):
    name: str
    reason: str  # with no full stop
    cause: str = ""  # a Cause's value, if it is unwatched

    def record(self) -> WithStanding:
        return {"standing": self.name, "standing_reason": self.reason}


def standing_of(path: str, context: Context) -> Standing:
    """It goes by the verdicts at hand. A command calls `call.judge` first, to have them up to date."""
    library, insights = context.library, context.insights
    summary = library.summary(path)
    if summary.dead:
        return Standing(DEAD, "It was invalidated")
    verdicts = [insights.verdicts.get(pin) for pin in summary.pins]
    if stale := next((each for each in verdicts if each and each.is_stale), None):
        return Standing(STALE, stale.reason)
    taints = filter(None, map(insights.foundations(library).taint, summary.depends_on))
    if taint := min(taints, default=None):
        state = DEAD if library.is_dead(taint.source) else STALE
        return Standing(UNDERMINED, f"It rests on {fact_id(taint.source)}, which is {state}")
    if summary.confidence != VALIDATED:
        return Standing(ASSERTED, "Someone said so" if summary.confidence else "Its confidence can't be read")
    if fresh := sum(each is not None and each.verdict == FRESH for each in verdicts):
        unchecked = f", but only {fresh} of its {len(verdicts)} anchors can be checked" if fresh < len(verdicts) else ""
        return Standing(FRESH, f"Its anchored code is unchanged{unchecked}")
    if not verdicts:
        return Standing(UNWATCHED, NO_ANCHOR, Cause.NO_ANCHOR)
    if unknown := next(filter(None, verdicts), None):
        return Standing(UNWATCHED, unknown.reason, unknown.cause)
    return Standing(UNWATCHED, "Its anchors have not been checked yet", Cause.NOT_YET)
