"""The workflows on an existing fact, as an editor runs them: ask what is missing, then carry out the plan."""

import asyncio
from datetime import date

from kb_lsp.evidence.git import NoAnswer
from kb_lsp.evidence.pinning import diff
from kb_lsp.library.library import Library
from kb_lsp.rules.run import check
from kb_lsp.service.anchoring import Anchoring
from kb_lsp.service.editor import Choice
from kb_lsp.service.request import Cancelled, Request
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import Span, one_line
from kb_lsp.workflows.invalidate import invalidate, what_falls
from kb_lsp.workflows.naming import default_title
from kb_lsp.workflows.plan import Plan, Refusal, the_fact, the_file
from kb_lsp.workflows.rename import retitle
from kb_lsp.workflows.renumber import renumber
from kb_lsp.workflows.split import further_claims, split
from kb_lsp.workflows.validate import ask_for_evidence, pin_commit

_MAX_TREE_LINES = 30


async def invalidate_fact(request: Request) -> object:
    number, path = await request.fact()
    name, reason = fact_id(number), request.text("reason")
    fact = the_fact(request.library, number, path)
    is_live = not fact.is_dead
    suggestion = request.text("suggestion") or ""
    if reason is None and (is_live or not fact.invalidation_text("reason")) and request.session.editor.can_prompt:
        if is_live and (tree := what_falls(request.library, number)):
            more = [f"… and {len(tree) - _MAX_TREE_LINES} more lines"] if len(tree) > _MAX_TREE_LINES else []
            prompt = "\n".join([f"Invalidating {name} affects:", *tree[:_MAX_TREE_LINES], *more])
            if await request.pick(prompt, [Choice(f"Invalidate {name}"), Choice("Cancel")]):
                raise Cancelled
        reason = await request.ask("reason", f"Reason for invalidating {name}", suggestion)
    if reason is not None and not reason.strip():
        raise Refusal("The reason is empty. Say what changed or what was wrong. Nothing was written.")
    return await request.run(lambda library: invalidate(library, number, reason or suggestion, date.today(), path))


async def validate_fact(request: Request) -> object:
    number, path = await request.fact()
    fact, commit = the_fact(request.library, number, path), request.text("commit") or ""
    evidence = request.text("evidence") or ""
    if request.text("evidence") is None and not commit and not fact.is_dead:
        keep = ", or nothing to keep the present one" if fact.anchors else ""
        evidence = await request.ask("evidence", f"Evidence for {fact_id(number)}: a commit, path:line or test{keep}")
        if not request.session.editor.can_prompt and not fact.anchors:
            return await request.run(lambda library: ask_for_evidence(the_fact(library, number, path)))
    fact = the_fact(request.library, number, path)
    validation = await asyncio.to_thread(_anchoring(request, fact).for_validation, fact, evidence, commit)
    return await request.run(validation.plan)


def _anchoring(request: Request, fact: Fact) -> Anchoring:
    return Anchoring(request.session.store, request.session.staleness.folders, fact.ref_texts("card"))


async def pin_to_head(request: Request) -> object:
    number, path = await request.fact()
    fact = the_fact(request.library, number, path)
    pinned = await asyncio.to_thread(_anchoring(request, fact).pin, fact.evidence)
    if not pinned.commit:
        raise Refusal(pinned.note or "There is no file and line to pin, or no repository is known. Set `repos`.")
    return await request.run(lambda library: pin_commit(the_fact(library, number, path), pinned.commit))


async def show_diff(request: Request) -> object:
    number, path = await request.fact()
    await request.session.staleness.settled()
    verdicts = request.session.store.insights.verdicts
    pins = [
        pin for pin in request.library.summary(the_file(request.library, number, path).path).pins if pin in verdicts
    ]
    try:
        parts = [await asyncio.to_thread(diff, pin, verdicts[pin]) for pin in pins if verdicts[pin].is_stale]
    except NoAnswer as reason:
        raise Refusal(f"The diff can't be shown: {reason}.") from None
    if not parts:
        raise Refusal(f"No anchor of {fact_id(number)} is known to have changed.")
    await request.show_text(f"{fact_id(number)}.diff", "\n".join(parts))
    return {"diff": "\n".join(parts)}


async def split_fact(request: Request) -> object:
    number, path = await request.fact()
    titles, claims = request.texts("titles"), further_claims(the_fact(request.library, number, path))
    for claim in claims[len(titles) :]:
        titles.append(await request.ask("", f"Title of the fact “{one_line(claim, 60)}”", default_title(claim)))
    return await request.run(lambda library: split(library, the_fact(library, number, path), date.today(), titles))


async def renumber_fact(request: Request) -> object:
    number, path = await request.fact()
    files = request.library.files(number)
    if path is None and len(files) > 1 and request.session.editor.can_prompt:
        choices = [Choice(request.library.layout.display(each), request.library.summary(each).title) for each in files]
        path = files[await request.pick(f"Which {fact_id(number)} gets a new ID?", choices)]
    chosen = the_fact(request.library, number, path).doc.path
    was_open = chosen in request.library.buffers
    result = await request.run(lambda library: renumber(library, library.document(chosen)))
    if was_open:
        await request.session.editor.show(request.library.document(str(result["path"])), Span(0, 0))
    return result


async def apply_fix(request: Request) -> object:
    """A quick fix that reaches beyond its own file."""
    path, code, title = request.place()[0].path, request.text("code"), request.text("title")

    def planner(library: Library) -> Plan:
        findings = [each for each in check(library.document(path), request.session.store.context) if each.code == code]
        plan = next((fix.plan for each in findings for fix in each.fixes if fix.title == title and fix.plan), None)
        return plan() if plan else Plan("There is nothing left to fix.")

    return await request.run(planner)


async def rename_fact(request: Request) -> object:
    number, path = await request.fact()
    title = await request.ask("title", f"New title of {fact_id(number)}", the_fact(request.library, number, path).title)
    return await request.run(lambda library: retitle(library, the_fact(library, number, path), title))
