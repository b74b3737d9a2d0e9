"""Validate fact."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, NamedTuple, cast

from kb_lsp.commands.base.anchors import Written, anchoring_for, as_anchor, pin, prefers_asserted, with_standing
from kb_lsp.commands.base.arguments import Option, Place, Texts
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.evidence.verdict import DELETED, UNKNOWN, Verdict
from kb_lsp.library.library import Library
from kb_lsp.syntax.anchors import find_anchors, is_watchable
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.pins import Pin, pins_of
from kb_lsp.workflows import validate as workflow
from kb_lsp.workflows.create import pins_in
from kb_lsp.workflows.plan import Change, Plan, Refusal, the_fact
from kb_lsp.workflows.transaction import Transaction

_Planner = Callable[[Fact], Plan[workflow.Validated]]


class Validate(NamedTuple):
    id: Annotated[Texts, Option(metavar="ID", positional=True, required=True)] = ()
    evidence: Annotated[str | None, Option("`path:line`, `path::name`, a test's name, or a commit.")] = None
    commit: Annotated[str, Option("The commit at which it is true.", metavar="HASH")] = ""
    seen: str = ""  # from a review: the state of the code whose diff the user was shown
    place: Place | None = None


class Confirmed(workflow.Validated, Written):
    pass


@command("kb.validateFact", title="Validate fact", writes=True)
async def validate(call: Call, args: Validate) -> Confirmed | list[Confirmed] | workflow.NothingYet:
    """Raise asserted facts to validated, or reconfirm validated ones on their code as it is today."""
    names: list[str | None] = [*args.id] or [None]
    meant = list(dict.fromkeys([await fact_meant(call, name, args.place) for name in names]))
    facts, evidence = [the_fact(call.library, *which) for which in meant], args.evidence or ""
    if args.evidence is None and not args.commit and len(meant) == 1 and not facts[0].is_dead:
        if call.has_editor and not call.can_prompt and not facts[0].anchors:
            return await call.write(lambda library: workflow.ask_for_evidence(the_fact(library, *meant[0])))
        keep = ", or nothing to keep the present one" if facts[0].anchors else ""
        evidence = await call.ask(f"Evidence for {fact_id(meant[0][0])}: a commit, path:line or test{keep}")
    planners = {which: await _prepare(call, the_fact(call.library, *which), evidence, args) for which in meant}

    def planner(library: Library) -> Plan[list[Confirmed]]:
        with Transaction(library) as transaction:
            plans = [each(the_fact(library, *which)) for which, each in planners.items()]
            results = [cast(Confirmed, transaction.take(plan)) for plan in plans]
            return transaction.plan(" ".join(plan.message for plan in plans), results)

    results = await call.write(planner)
    await with_standing(call, results)
    return results if len(names) > 1 else results[0]


async def _prepare(call: Call, fact: Fact, evidence: str, args: Validate) -> _Planner:
    """Asks git and the user all that the plan will need, since neither may be waited for under the lock."""
    workflow.checked(fact, evidence, commit := args.commit)
    cards, old, today = fact.ref_texts("card"), _pins(fact.doc), date.today()
    evidence = await as_anchor(call, evidence, cards)
    if commit and not is_watchable(evidence):
        steps = workflow.validate(fact, evidence, commit, today).steps
        new = [each._replace(pieces=()) for step in steps if isinstance(step, Change) for each in _pins(step.after)]
    else:
        new = pins_in(evidence, list(filter(None, [commit]))) if is_watchable(evidence) else []
    pinning = await pin(call, new, cards)
    anchoring, verdicts = anchoring_for(call, cards), await _known_verdicts(call, fact) if new else []
    # Neither words, though they mention a name, nor an anchor that stands for nothing may displace one that works.
    is_words = all(each.is_mention for each in find_anchors(evidence) if each.kind != "file")
    if verdicts and not pinning.pieces and not is_words and (commit or new[0].kind == "place" or new[0].path):
        is_wrong = (
            await call.blocking(lambda: anchoring.is_broken(new)) if commit else any(v.is_stale for v in verdicts)
        )
        if is_wrong:
            raise Refusal(f"{new[0].label} can't be found, so {fact.doc.name} keeps its evidence. Check the spelling.")
    is_gone = any(each.verdict == DELETED for each in verdicts)
    if commit or (new and (not verdicts or (pinning.pieces and (is_gone or not is_words)))):
        return lambda now: workflow.validate(now, evidence, commit, today, pinning)
    if evidence and not old and await prefers_asserted(call):
        return lambda now: workflow.record_words(now, evidence)
    again = await call.blocking(lambda: anchoring.reconfirm(old, args.seen))

    def reconfirm(now: Fact) -> Plan[workflow.Validated]:
        if _pins(now.doc) != old:
            raise Refusal(f"The anchors of {now.doc.name} changed meanwhile. Run it again.")
        return workflow.reconfirm(now, evidence, today, again)

    return reconfirm


def _pins(doc: Document) -> list[Pin]:
    return [each for _, each in doc.view(pins_of)]


async def _known_verdicts(call: Call, fact: Fact) -> list[Verdict]:
    await call.judge([fact.doc.path])
    verdicts = map(call.store.insights.verdicts.get, _pins(fact.doc))
    return [each for each in verdicts if each and each.verdict != UNKNOWN]
