"""Create fact."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Annotated, NamedTuple

from kb_lsp.commands.base.anchors import Written, as_anchor, pin, prefers_asserted
from kb_lsp.commands.base.arguments import Option, Place, Texts
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.commands.base.new_fact import Force, write_or_cite
from kb_lsp.commands.base.targets import file_named
from kb_lsp.evidence.repos import repo_of
from kb_lsp.library.library import Library
from kb_lsp.search.passages import Hit
from kb_lsp.syntax.anchors import is_watchable
from kb_lsp.syntax.document import Kind
from kb_lsp.workflows.cards import cite_existing
from kb_lsp.workflows.create import Draft, check_draft, create, pins_in
from kb_lsp.workflows.extract import Selection, and_cite, draft_for, selected
from kb_lsp.workflows.naming import default_title
from kb_lsp.workflows.plan import Named, Plan, Refusal, the_number


class New(NamedTuple):
    title: Annotated[
        str | None, Option("A few words that name the claim. They also make the file's name.", required=True)
    ] = None
    statement: Annotated[
        str | None, Option("The claim, in one paragraph. `-` reads it from standard input.", required=True, stdin=True)
    ] = None
    evidence: Annotated[str, Option("`path:line`, `path::name`, a test's name, or a commit.")] = ""
    commit: Annotated[Texts, Option("The commit at which it is true.", metavar="HASH", once=True)] = ()
    validated: Annotated[bool | None, Option("The evidence confirms it. Without this, it is asserted.")] = None
    tags: Annotated[Texts, Option("May be repeated.", ("--tag",))] = ()
    depends_on: Annotated[Texts, Option("May be repeated.", metavar="ID")] = ()
    card: Annotated[Texts, Option("The card that it comes from, and is added to.", metavar="N", once=True)] = ()
    spike: Annotated[Texts, Option("The spike that found it.", metavar="PATH", once=True)] = ()
    force: Force = False
    id: str = ""  # the ID of a citation that leads nowhere
    place: Place | None = None


@command("kb.createFact", title="Create fact", writes=True)
async def new(call: Call, args: New) -> Written:
    """Create a fact with the next free ID.

    \b
    kb-lsp new --title "Retries stop at five" --card 007 \\
        --statement "A job that fails five times is never run again." \\
        --evidence src/queue.py:88 --validated
    """
    doc, span = args.place or (None, None)
    span = selected(doc, span) if doc and span else None
    number = the_number(args.id) if args.id else None
    seed = draft_for(call.library, doc, span, _anchor_path(call, doc.path)) if doc else Draft("", "")
    draft = await _completed(call, args, seed, number)
    draft = replace(draft, evidence=await as_anchor(call, draft.evidence, draft.cards))
    if draft.validated and draft.evidence and not is_watchable(draft.evidence) and await prefers_asserted(call):
        draft = replace(draft, validated=False)
    pins = pins_in(draft.evidence, draft.commits) if draft.evidence or draft.commits else []
    pinning = await pin(call, pins, draft.cards, [doc.path] if doc else [])
    draft = draft.pinned(pinning)
    call.notes += pinning.notes
    # In a spike or card the words must not stay behind as a copy. Other files are not ours to change.
    moves = doc and doc.kind in (Kind.SPIKE, Kind.CARD) and draft.statement == seed.statement
    words = Selection(doc.path, span, span.of(doc.text)) if doc and span and moves else None

    def planner(library: Library) -> Plan[Named]:
        plan = create(library, draft, date.today(), number)
        return and_cite(library, plan, words, keep=False) if words else plan

    def cite(library: Library, hit: Hit) -> Plan[Named]:
        plan = cite_existing(library, hit.number or 0, hit.path, draft.cards)
        return and_cite(library, plan, words, keep=True) if words else plan

    can_cite = number is None and (words or draft.cards)
    return await write_or_cite(
        call, planner, cite if can_cite else None, draft.title, draft.statement, force=args.force
    )


async def _completed(call: Call, args: New, seed: Draft, number: int | None) -> Draft:
    """The arguments, over what the selection gave. It asks for the Statement and title last, once the rest is sound."""
    spikes = (call.library.layout.ref_to(file_named(call, given).doc.path) for given in _each_once(args.spike))
    draft = replace(
        seed,
        evidence=args.evidence or seed.evidence,
        validated=seed.validated if args.validated is None else args.validated,
        tags=_each_once(args.tags),
        depends_on=tuple(dict.fromkeys(map(the_number, args.depends_on))),
        spikes=_each_once(spikes) or seed.spikes,
        cards=_each_once(args.card) or seed.cards,
        commits=_each_once(args.commit),
    )
    check_draft(call.library, replace(draft, evidence=draft.evidence or " ".join(draft.commits)), number)
    statement = args.statement or seed.statement
    if not statement and args.statement is None:
        statement = await call.ask("Statement: what is true, in one paragraph")
    is_left_to_fill = call.has_editor and not call.can_prompt and args.statement is None
    if not statement.strip() and not is_left_to_fill:
        raise Refusal("The Statement is empty.")
    title = await call.ask("Title of the new fact", default_title(statement)) if args.title is None else args.title
    if not title.strip() and not call.has_editor:
        raise Refusal("The title is empty.")
    return replace(draft, title=title.strip() or default_title(statement), statement=statement)


def _each_once(texts: Iterable[str]) -> Texts:
    return tuple(dict.fromkeys(filter(None, map(str.strip, texts))))


def _anchor_path(call: Call, path: str) -> str:
    """A source file's path as an anchor spells it: from the top of its repository, or else of its workspace."""
    tops = [top for top in (repo_of(path), *call.folders) if top and path.startswith(top + os.sep)]
    return (os.path.relpath(path, tops[0]) if tops else path).replace(os.sep, "/")
