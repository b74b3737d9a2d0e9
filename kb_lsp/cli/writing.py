"""The commands that change the library."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

import click

from kb_lsp.cli.console import REFUSED, has_terminal, notice, open_store, say, say_json, stop
from kb_lsp.cli.indexes import open_index, say_if_keyword_only
from kb_lsp.cli.options import complete_ids, dry_run_option, force_option, json_option, library_option
from kb_lsp.cli.plans import finish, refusing
from kb_lsp.cli.searching import line_for
from kb_lsp.library.library import Library
from kb_lsp.search.queries import record, related_to
from kb_lsp.service.anchoring import Anchoring
from kb_lsp.service.store import Store
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.spike import parse_theorems, spike_card
from kb_lsp.syntax.text import Span, one_line
from kb_lsp.workflows import create
from kb_lsp.workflows import invalidate as invalidating
from kb_lsp.workflows import promote as promoting
from kb_lsp.workflows import renumber as renumbering
from kb_lsp.workflows import split as splitting
from kb_lsp.workflows.plan import Plan, Refusal, the_fact, the_number

id_argument = click.argument("fact", metavar="ID", shell_complete=complete_ids)


def _path(store: Store, given: str) -> str:
    """A file named from the current folder, the library, or its facts or spikes folder."""
    layout = store.library.layout
    places = [given, *(os.path.join(top, given) for top in (layout.root, layout.facts, layout.spikes))]
    found = next((place for place in places if os.path.isfile(os.path.expanduser(place))), None)
    if found is None and (found := store.library.spike(given)) is None:
        raise Refusal(f"There is no file {given}.")
    return store.disk.identity(found)


def _pin(store: Store, evidence: str, cards: Sequence[str]) -> str:
    if not evidence:
        return ""
    pinned = Anchoring(store, [os.getcwd()], filter(None, cards)).pin(evidence)
    if pinned.note:
        notice(pinned.note)
    return pinned.commit


def _look_first(store: Store, planner: Callable[[Library], Plan], title: str, statement: str, as_json: bool) -> None:
    """Stops if the library has related facts. A rerun that only finishes the job goes on."""
    with refusing():
        if not planner(store.library).creates:
            return
    say_if_keyword_only(index := open_index(store.settings, facts_only=True))
    if hits := index.search(related_to(title, statement)):
        if as_json:
            say_json({"related": list(map(record, hits))})
        else:
            say("\n".join(map(line_for, hits)))
        names = ", ".join(fact_id(hit.number or 0) for hit in hits)
        stop(f"Related facts exist: {names}. Cite or update one, or add --force. Nothing was written.", REFUSED)


def _offset(doc: Document, where: str) -> int:
    """Of a line, or of a theorem's label."""
    if where.isdecimal() and 1 <= int(where) <= len(doc.lines.starts):
        return doc.lines.span(int(where) - 1).start
    labelled = [theorem for theorem in doc.view(parse_theorems) if theorem.label == where]
    if len(labelled) != 1:
        raise Refusal(f"{doc.name} has no line {where}, and no one theorem with that label.")
    return labelled[0].extent.start


@click.command()
@click.option("--title", required=True, help="A few words that name the claim. They also make the file's name.")
@click.option("--statement", required=True, help="The claim, in one paragraph. `-` reads it from standard input.")
@click.option("--evidence", default="", help="A commit, `path:line`, or a test's name.")
@click.option("--commit", default="", metavar="HASH", help="The commit at which it is true.")
@click.option("--validated", is_flag=True, help="The evidence confirms it. Without this, it is asserted.")
@click.option("--tag", "tags", multiple=True, help="May be repeated.")
@click.option("--depends-on", multiple=True, metavar="ID", shell_complete=complete_ids, help="May be repeated.")
@click.option("--card", metavar="N", help="The card that it comes from, and is added to.")
@click.option("--spike", metavar="PATH", help="The spike that found it.")
@force_option
@dry_run_option
@json_option
@library_option
def new(
    title: str,
    statement: str,
    evidence: str,
    commit: str,
    validated: bool,
    tags: tuple[str, ...],
    depends_on: tuple[str, ...],
    card: str | None,
    spike: str | None,
    force: bool,
    dry_run: bool,
    as_json: bool,
    library: str | None,
) -> None:
    """Create a fact with the next free ID.

    \b
    kb-lsp new --title "Retries stop at five" --card 007 \\
        --statement "A job that fails five times is never run again." \\
        --evidence src/queue.py:88 --validated
    """
    store = open_store(library)
    statement = sys.stdin.read() if statement == "-" else statement
    with refusing():
        if not title.strip() or not statement.strip():
            raise Refusal(f"The {'Statement' if title.strip() else 'title'} is empty.")
        draft = create.Draft(
            title=title,
            statement=statement,
            evidence=evidence,
            validated=validated,
            tags=tuple(dict.fromkeys(filter(None, map(str.strip, tags)))),
            depends_on=tuple(dict.fromkeys(map(the_number, depends_on))),
            spikes=(store.library.layout.ref_to(_path(store, spike)),) if spike else (),
            cards=(card,) if card else (),
            commits=(commit,) if commit else (),
        )
    if not commit and (pinned := _pin(store, evidence, draft.cards)):
        draft = replace(draft, commits=(pinned,))

    def planner(library: Library) -> Plan:
        return create.create(library, draft, date.today())

    if not force:
        _look_first(store, planner, title, statement, as_json)
    finish(store, planner, dry_run, as_json)


@click.command()
@click.argument("place", metavar="SPIKE:LINE")
@click.option("--title", default="", help="Default: the theorem's heading or first clause.")
@click.option("--confirmed", is_flag=True, help="A person has confirmed the theorem. Without this, you are asked.")
@force_option
@dry_run_option
@json_option
@library_option
def promote(
    place: str, title: str, confirmed: bool, force: bool, dry_run: bool, as_json: bool, library: str | None
) -> None:
    """Turn the theorem at a line of a spike into a fact, and cite the fact in its place.

    With an anchor the fact is validated, and without one asserted. A label may stand for the line, as in
    SPIKE:A1. It is the safer choice, since a promotion moves the lines below it.
    """
    name, _, line = place.rpartition(":")
    if not name or not line:
        raise click.BadParameter("give a spike and a line, such as spikes/001-auth.md:16", param_hint="SPIKE:LINE")
    store = open_store(library)
    with refusing():
        doc = store.library.document(_path(store, name))
        span = Span(*[_offset(doc, line)] * 2)
        theorem = promoting.find_theorem(doc, span)
        if theorem.statement:
            notice(f"Theorem: {one_line(theorem.statement)}\nAnchor: {one_line(theorem.evidence) or 'none'}")
        if theorem.statement and not confirmed and not dry_run:
            if not has_terminal():
                raise Refusal("A person must confirm a theorem. Once one has, add --confirmed.")
            if not click.confirm("Is this true?", err=True):
                raise Refusal("It is not confirmed.")
    commit = _pin(store, theorem.evidence, [spike_card(doc)])

    def planner(library: Library) -> Plan:
        spike = library.document(doc.path)
        found = promoting.find_theorem(spike, span, theorem.span.of(doc.text))
        return promoting.promote(library, spike, found, title, date.today(), commit)

    if not force:
        _look_first(store, planner, title or promoting.theorem_title(theorem), theorem.statement, as_json)
    finish(store, planner, dry_run, as_json)


@click.command()
@id_argument
@click.option("--reason", required=True, help="What changed, or what was wrong.")
@click.option("--yes", "-y", is_flag=True, help="On a terminal, don't ask before facts that rest on it are affected.")
@dry_run_option
@json_option
@library_option
def invalidate(fact: str, reason: str, yes: bool, dry_run: bool, as_json: bool, library: str | None) -> None:
    """Mark a fact as no longer true, and record which facts rest on it. Nothing is deleted."""
    store = open_store(library)
    with refusing():
        number = the_number(fact)
        is_live = not the_fact(store.library, number).is_dead
        if not reason.strip():
            raise Refusal("The reason is empty. Say what changed or what was wrong.")
    if is_live and (tree := invalidating.what_falls(store.library, number)):
        notice("\n".join(["This affects:", *tree]))
        asks = has_terminal() and not yes and not dry_run and store.library.dependents(number)
        if asks and not click.confirm("Invalidate it?", err=True):
            stop("Nothing was written.", REFUSED)
    finish(store, lambda library: invalidating.invalidate(library, number, reason, date.today()), dry_run, as_json)


@click.command()
@id_argument
@click.option("--evidence", default="", help="A commit, `path:line`, or a test's name.")
@click.option("--commit", default="", metavar="HASH", help="The commit at which it is true.")
@dry_run_option
@json_option
@library_option
def validate(fact: str, evidence: str, commit: str, dry_run: bool, as_json: bool, library: str | None) -> None:
    """Raise an asserted fact to validated, or reconfirm a validated one as of today."""
    store = open_store(library)
    with refusing():
        found = the_fact(store.library, the_number(fact))
        anchoring = Anchoring(store, [os.getcwd()], found.ref_texts("card"))
        validation = anchoring.for_validation(found, evidence, commit)
    finish(store, validation.plan, dry_run, as_json)


@click.command()
@id_argument
@click.option("--title", "titles", multiple=True, help="One for each new fact, in order. Default: its first clause.")
@dry_run_option
@json_option
@library_option
def split(fact: str, titles: tuple[str, ...], dry_run: bool, as_json: bool, library: str | None) -> None:
    """Make each further paragraph of a fact's Statement a fact of its own."""

    def planner(library: Library) -> Plan:
        return splitting.split(library, the_fact(library, the_number(fact)), date.today(), titles)

    finish(open_store(library), planner, dry_run, as_json)


@click.command()
@click.argument("path", type=click.Path())
@dry_run_option
@json_option
@library_option
def renumber(path: str, dry_run: bool, as_json: bool, library: str | None) -> None:
    """Move one of two facts that share an ID to a free one.

    Citations that provably mean it are rewritten, and the ambiguous rest are listed.
    """
    store = open_store(library)
    with refusing():
        path = _path(store, path)
    finish(store, lambda library: renumbering.renumber(library, library.document(path)), dry_run, as_json)
