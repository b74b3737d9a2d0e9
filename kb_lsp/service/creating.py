"""Create fact and Promote theorem, as an editor runs them."""

import os
from dataclasses import replace
from datetime import date

from kb_lsp.library.library import Library
from kb_lsp.service.request import Request
from kb_lsp.syntax.document import Kind
from kb_lsp.workflows.create import Draft, check_draft, create
from kb_lsp.workflows.extract import cite_selection, draft_for, selected
from kb_lsp.workflows.naming import default_title
from kb_lsp.workflows.plan import Change, Plan, Refusal, the_number
from kb_lsp.workflows.promote import find_theorem, promote, theorem_title


async def promote_theorem(request: Request) -> object:
    doc, span = request.place()
    theorem = find_theorem(doc, span, request.text("text"))
    expected = theorem.span.of(doc.text)
    title = await request.ask("title", "Title of the new fact", theorem_title(theorem)) if theorem.statement else ""

    def planner(library: Library) -> Plan:
        spike = library.document(doc.path)
        return promote(library, spike, find_theorem(spike, span, expected), title, date.today())

    return await request.run(planner)


async def create_fact(request: Request) -> object:
    doc = request.doc
    span = selected(doc, request.span) if doc and request.span else None
    number = the_number(named) if (named := request.text("id")) else None
    seed = draft_for(request.library, doc, span, _anchor_path(request, doc.path)) if doc else Draft("", "")
    draft = await _complete(request, seed, number)
    # In a spike or card the words must not stay behind as a copy. Other files are not ours to change.
    moves = doc and span and doc.kind in (Kind.SPIKE, Kind.CARD) and draft.statement == seed.statement

    def planner(library: Library) -> Plan:
        plan = create(library, draft, date.today(), number)
        if moves and doc and span:
            own = next((step for step in plan.steps if isinstance(step, Change) and step.path == doc.path), None)
            step = cite_selection(library.document(doc.path), span, span.of(doc.text), str(plan.result["id"]))
            plan.steps = [each for each in plan.steps if each is not own]
            plan.steps.append(Change(step.doc, own.edits + step.edits) if own else step)
        return plan

    return await request.run(planner)


async def _complete(request: Request, seed: Draft, number: int | None) -> Draft:
    draft = replace(
        seed,
        evidence=request.text("evidence") or seed.evidence,
        validated=request.flag("validated", seed.validated),
        tags=tuple(request.texts("tags")),
        depends_on=tuple(map(the_number, request.texts("dependsOn"))),
        spikes=tuple(request.texts("spike")) or seed.spikes,
        cards=tuple(request.texts("card")) or seed.cards,
        commits=tuple(request.texts("commit")),
    )
    check_draft(request.library, replace(draft, evidence=draft.evidence or " ".join(draft.commits)), number)
    statement = request.text("statement") or seed.statement
    statement = statement or await request.ask("statement", "Statement: what is true, in one paragraph")
    if not statement.strip() and (request.session.editor.can_prompt or request.text("statement") is not None):
        raise Refusal("The Statement is empty. Nothing was written.")
    title = await request.ask("title", "Title of the new fact", default_title(statement))
    return replace(draft, title=title.strip() or default_title(statement), statement=statement)


def _anchor_path(request: Request, path: str) -> str:
    """From the top of the file's repository, or else of its workspace."""
    folder = path
    while (parent := os.path.dirname(folder)) != folder:
        folder = parent
        if os.path.exists(os.path.join(folder, ".git")):
            return os.path.relpath(path, folder).replace(os.sep, "/")
    tops = [top for top in request.session.reporter.workspace if path.startswith(top + os.sep)]
    return (os.path.relpath(path, tops[0]) if tops else path).replace(os.sep, "/")
