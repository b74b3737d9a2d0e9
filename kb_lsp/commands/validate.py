"""Validate fact."""

from collections.abc import Callable
from datetime import date
from typing import Annotated, NamedTuple, cast

from kb_lsp.commands.base.anchors import Written, anchoring_for, as_anchor, pin, prefers_asserted, with_standing
from kb_lsp.commands.base.arguments import Option, Place, Texts
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.targets import fact_meant
from kb_lsp.evidence.verdict import UNKNOWN
from kb_lsp.library.library import Library
from kb_lsp.syntax.anchors import is_watchable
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
    planners = {which: await _prepare(call, the_fact(call.library, *which), evidence, args.commit) for which in meant}

    def planner(library: Library) -> Plan[list[Confirmed]]:
        with Transaction(library) as transaction:
            plans = [each(the_fact(library, *which)) for which, each in planners.items()]
            results = [cast(Confirmed, transaction.take(plan)) for plan in plans]
            return transaction.plan(" ".join(plan.message for plan in plans), results)

    results = await call.write(planner)
    await with_standing(call, results)
    return results if len(names) > 1 else results[0]


async def _prepare(call: Call, fact: Fact, evidence: str, commit: str) -> _Planner:
    """Asks git and the user all that the plan will need, since neither may be waited for under the lock."""
    workflow.checked(fact, evidence, commit)
    cards, old, today = fact.ref_texts("card"), _pins(fact.doc), date.today()
    evidence = await as_anchor(call, evidence, cards)
    if commit and not is_watchable(evidence):
        steps = workflow.validate(fact, evidence, commit, today).steps
        new = [each._replace(pieces=()) for step in steps if isinstance(step, Change) for each in _pins(step.after)]
    else:
        new = pins_in(evidence, list(filter(None, [commit]))) if is_watchable(evidence) else []
    pinning = await pin(call, new, cards)
    # Evidence that stands for nothing is only words, and words never displace an anchor that works.
    if commit or (new and (pinning.pieces or not await _is_watched(call, fact))):
        return lambda now: workflow.validate(now, evidence, commit, today, pinning)
    if evidence and not old and await prefers_asserted(call):
        return lambda now: workflow.record_words(now, evidence)
    anchoring = anchoring_for(call, cards)
    again = await call.blocking(lambda: anchoring.reconfirm(old))

    def reconfirm(now: Fact) -> Plan[workflow.Validated]:
        if _pins(now.doc) != old:
            raise Refusal(f"The anchors of {now.doc.name} changed meanwhile. Run it again.")
        return workflow.reconfirm(now, evidence, today, again)

    return reconfirm


def _pins(doc: Document) -> list[Pin]:
    return [each for _, each in doc.view(pins_of)]


async def _is_watched(call: Call, fact: Fact) -> bool:
    await call.judge([fact.doc.path])
    verdicts = map(call.store.insights.verdicts.get, _pins(fact.doc))
    return any(each and each.verdict != UNKNOWN for each in verdicts)
