"""One step of a review. A front end shows it, runs the way that the user picks, and asks for the next."""

from typing import NamedTuple

from kb_lsp.commands.base.anchors import diff_under
from kb_lsp.commands.base.arguments import Place, Texts
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.features.review import Doubt, Way, doubt, doubts, ways
from kb_lsp.features.standing import Standing


class ReviewStep(NamedTuple):
    done: Texts = ()  # the paths of the facts that this review has been through
    place: Place | None = None  # the fact to take, in place of the worst


class Step(Doubt):
    statement: str
    evidence: str
    diff: str  # "" unless the fact is stale
    ways: list[Way]
    left: int  # this one included


@command("kb.reviewStep")
async def review_step(call: Call, args: ReviewStep) -> Step | None:
    """Give the next fact that needs a person, with its Statement, its diff and the ways to settle it."""
    await call.judge()
    for path, _ in _left(call, args):
        if args.place and path != args.place.doc.path:
            continue
        diff = await diff_under(call, path)  # it judges the fact once more, so that the ways go with this diff
        left, context = dict(_left(call, args)), call.store.context
        if standing := left.get(path):
            fact = call.library.summary(path)
            row, settling = doubt(path, standing, context), ways(path, standing, context)
            return Step(
                **row, statement=fact.statement, evidence=fact.evidence, diff=diff, ways=settling, left=len(left)
            )
    return None


def _left(call: Call, args: ReviewStep) -> list[tuple[str, Standing]]:
    return [each for each in doubts(call.store.context) if each[0] not in args.done]
