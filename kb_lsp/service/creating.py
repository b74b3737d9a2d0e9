"""Create fact and Promote theorem, as an editor runs them."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from kb_lsp.evidence.repos import repo_of
from kb_lsp.library.library import Library
from kb_lsp.search.passages import Hit
from kb_lsp.service.anchoring import Anchoring
from kb_lsp.service.executor import Planner
from kb_lsp.service.finding import look_first
from kb_lsp.service.request import Request
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.spike import spike_card
from kb_lsp.workflows.create import Draft, check_draft, create, list_on_cards
from kb_lsp.workflows.extract import cite_selection, draft_for, selected
from kb_lsp.workflows.naming import default_title
from kb_lsp.workflows.plan import Change, Plan, Refusal, change, the_number
from kb_lsp.workflows.promote import cite_beside, find_theorem, promote, theorem_title


async def promote_theorem(request: Request) -> object:
    doc, span = request.place()
    theorem = find_theorem(doc, span, request.text("text"))
    expected = theorem.span.of(doc.text)
    title = await request.ask("title", "Title of the new fact", theorem_title(theorem)) if theorem.statement else ""
    commit = await _pin(request, theorem.evidence, [spike_card(doc)], [])

    def planner(library: Library) -> Plan:
        spike = library.document(doc.path)
        return promote(library, spike, find_theorem(spike, span, expected), title, date.today(), commit)

    def cite(library: Library, hit: Hit) -> Plan:
        spike = library.document(doc.path)
        edit = cite_beside(spike, find_theorem(spike, span, expected), hit.number or 0)
        return _cited(library, hit, (spike_card(spike),), change(spike, [edit]))

    return await _run_or_cite(request, planner, cite, title, theorem.statement)


async def _pin(request: Request, evidence: str, cards: Sequence[str], files: Sequence[str]) -> str:
    folders = [*filter(None, map(repo_of, files)), *request.session.staleness.folders]
    anchoring = Anchoring(request.session.store, folders, filter(None, cards))
    pinned = await asyncio.to_thread(anchoring.pin, evidence)
    request.notes += filter(None, [pinned.note])
    return pinned.commit


async def _run_or_cite(
    request: Request, planner: Planner, cite: Callable[[Library, Hit], Plan] | None, title: str, statement: str
) -> object:
    """A rerun that only finishes the job does not look for related facts."""
    is_new = not request.flag("force") and statement.strip() and planner(request.library).creates
    hit = await look_first(request, title, statement, can_cite=cite is not None) if is_new else None
    return await request.run((lambda library: cite(library, hit)) if cite and hit else planner)


def _cited(library: Library, hit: Hit, cards: tuple[str, ...], step: Change | None) -> Plan:
    name = fact_id(hit.number or 0)
    plan = Plan(f"Cited {name}. No fact was created.", {"id": name, "path": hit.path})
    list_on_cards(library, plan, tuple(filter(None, cards)), {hit.number or 0: hit.path})
    return _with(plan, step)


def _with(plan: Plan, step: Change | None) -> Plan:
    """Adds a last step, taking in an earlier change to the same file."""
    if step is None:
        return plan
    own = next((each for each in plan.steps if isinstance(each, Change) and each.path == step.path), None)
    plan.steps = [each for each in plan.steps if each is not own]
    plan.steps.append(Change(step.doc, own.edits + step.edits) if own else step)
    return plan


async def create_fact(request: Request) -> object:
    doc = request.doc
    span = selected(doc, request.span) if doc and request.span else None
    number = the_number(named) if (named := request.text("id")) else None
    seed = draft_for(request.library, doc, span, _anchor_path(request, doc.path)) if doc else Draft("", "")
    draft = await _complete(request, seed, number)
    if not draft.commits and (commit := await _pin(request, draft.evidence, draft.cards, [doc.path] if doc else [])):
        draft = replace(draft, commits=(commit,))
    # In a spike or card the words must not stay behind as a copy. Other files are not ours to change.
    moves = doc and span and doc.kind in (Kind.SPIKE, Kind.CARD) and draft.statement == seed.statement

    def cited(library: Library, fact: int, *, keep: bool) -> Change | None:
        if not (moves and doc and span):
            return None
        return cite_selection(library.document(doc.path), span, span.of(doc.text), fact, keep=keep)

    def planner(library: Library) -> Plan:
        plan = create(library, draft, date.today(), number)
        return _with(plan, cited(library, plan.fact[0], keep=False))

    def cite(library: Library, hit: Hit) -> Plan:
        return _cited(library, hit, draft.cards, cited(library, hit.number or 0, keep=True))

    can_cite = number is None and (moves or draft.cards)
    return await _run_or_cite(request, planner, cite if can_cite else None, draft.title, draft.statement)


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
    tops = [
        top for top in (repo_of(path), *request.session.reporter.workspace) if top and path.startswith(top + os.sep)
    ]
    return (os.path.relpath(path, tops[0]) if tops else path).replace(os.sep, "/")
