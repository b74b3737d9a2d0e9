"""The commands that print facts."""

import click

from kb_lsp.cli.console import notice, open_store, say, say_json, short
from kb_lsp.cli.options import complete_ids, json_option, library_option
from kb_lsp.cli.plans import refusing
from kb_lsp.features.graph import dot, graph_of, mermaid
from kb_lsp.library.library import Library
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.text import one_line
from kb_lsp.workflows.plan import check_exists, the_file, the_number


@click.command()
@click.argument("name", metavar="ID", shell_complete=complete_ids)
@json_option
@library_option
def show(name: str, as_json: bool, library: str | None) -> None:
    """Print a fact, with what it rests on, what rests on it, and what cites it."""
    known = open_store(library).library
    with refusing(""):
        number = the_number(name)
        fact = Fact(the_file(known, number))
    if fault := fact.doc.unreadable or (fact.front.problem and fact.front.problem.message):
        notice(f"{fact.doc.name}: {fault}")
    citing = sorted(known.citing(number))
    if as_json:
        say_json(_record(known, fact, number) | {"cited_by": citing})
        return
    lines = [f"{fact_id(number)} {one_line(fact.title)}", short(fact.doc.path)]
    if fact.is_dead:
        lines.append(f"INVALIDATED on {fact.invalidation_text('date')}: {fact.invalidation_text('reason')}")
    elif taint := known.health.taint(number):
        lines.append(f"It rests on {fact_id(taint.source)}, which is invalidated.")
    dates = (f"{key} {fact.front.text(key)}" for key in ("created", "confirmed") if fact.front.text(key))
    lines += [", ".join([fact.confidence or "confidence unknown", *dates]), "", fact.statement, ""]
    lines += [f"Evidence: {fact.evidence}"] * bool(fact.evidence) + [f"Tags: {', '.join(fact.tags)}"] * bool(fact.tags)
    for heading, items in {
        "Depends on": [_titled(known, other) for other in fact.depends_on],
        "Dependents": [_titled(known, other) for other in known.dependents(number)],
        "Cited by": list(map(short, citing)),
    }.items():
        lines += [f"{heading}:", *(f"  {item}" for item in items)] if items else []
    say("\n".join(lines).rstrip())


def _record(library: Library, fact: Fact, number: int) -> dict[str, object]:
    reason = {key: fact.invalidation_text(key) for key in ("date", "reason")}
    return {
        "id": fact_id(number),
        "path": fact.doc.path,
        "title": fact.title,
        "confidence": fact.confidence or None,
        "statement": fact.statement,
        "evidence": fact.evidence,
        "tags": fact.tags,
        "invalidated": reason if fact.is_dead else None,
        "depends_on": list(map(fact_id, fact.depends_on)),
        "dependents": list(map(fact_id, library.dependents(number))),
    }


def _titled(library: Library, number: int) -> str:
    summary = library.fact(number)
    return f"{fact_id(number)} " + (f"{one_line(summary.title)} ({summary.confidence})" if summary else "(missing)")


@click.command()
@click.argument("name", metavar="[ID]", required=False, shell_complete=complete_ids)
@click.option("--format", "style", type=click.Choice(["mermaid", "dot"]), default="mermaid", help="Default: mermaid.")
@json_option
@library_option
def graph(name: str | None, style: str, as_json: bool, library: str | None) -> None:
    """Print the dependency graph of one fact, or of all, coloured by confidence."""
    store = open_store(library)
    with refusing(""):
        number = None if name is None else the_number(name)
        if number is not None:
            check_exists(store.library, number)
    found = graph_of(store.context, number)
    if as_json:
        say_json(found.record())
    else:
        say((dot if style == "dot" else mermaid)(found))
