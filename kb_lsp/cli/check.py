"""`kb-lsp check`."""

import os
import sys

import click

from kb_lsp.cli.console import COULD_NOT_RUN, notice, open_store, say_json, stop
from kb_lsp.cli.formats import FORMATS
from kb_lsp.cli.indexes import similar_pairs
from kb_lsp.cli.options import json_option, library_option
from kb_lsp.cli.plans import diff_of, say_diff, write
from kb_lsp.evidence.survey import survey
from kb_lsp.features.describe import count
from kb_lsp.library.layout import is_inside
from kb_lsp.rules.model import Severity
from kb_lsp.rules.similar import similar_facts
from kb_lsp.search.fetch import NoModel
from kb_lsp.service.anchoring import known_repos, live_pins
from kb_lsp.service.linting import fix_plan, lint
from kb_lsp.service.store import Store


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(), metavar="[PATH]...")
@click.option("--fix", is_flag=True, help="Apply the fixes that keep the meaning, then report what is left.")
@click.option("--diff", "--dry-run", "diff", is_flag=True, help="Print those fixes, write nothing, and exit 1 if any.")
@click.option("--strict", is_flag=True, help="Exit 1 on warnings too.")
@click.option("--format", "style", type=click.Choice(list(FORMATS)), default="text", help="Default: text.")
@json_option
@library_option
def check(
    paths: tuple[str, ...], fix: bool, diff: bool, strict: bool, style: str, as_json: bool, library: str | None
) -> None:
    """Check the library and its cards, or just these files and folders. Exits 1 on errors."""
    store = open_store(library)
    files = _files(store, paths)
    if diff:
        plan = fix_plan(store, files)
        if as_json:
            say_json({"diff": diff_of(plan)})
        else:
            say_diff(plan)
        notice(f"{count(len(plan.steps), 'file')} would be fixed.")
        sys.exit(bool(plan.steps))
    if fix:
        plan = write(store, lambda _: fix_plan(store, files))
        notice(" ".join([f"Fixed {count(len(plan.steps), 'file')}.", *plan.notes]))
    _find_similar(store)
    _find_stale(store)
    rows = lint(store, files if paths else None)
    FORMATS["json" if as_json else style](rows, store)
    severities = [row.severity for row in rows]
    nouns = {level: level.replace("information", "note") for level in Severity if level in severities}
    found = [count(severities.count(level), noun) for level, noun in nouns.items()]
    notice(f"Checked {count(len(files), 'file')}: {', '.join(found) or 'no findings'}.")
    sys.exit(Severity.ERROR in severities or (strict and Severity.WARNING in severities))


def _find_similar(store: Store) -> None:
    if store.settings.search_semantic and store.settings.rules.get("similar-fact") != "off":
        try:
            store.insights.similar = similar_facts(similar_pairs(store.settings))
        except NoModel as reason:
            notice(f"similar-fact was not checked: {reason}.")


def _find_stale(store: Store) -> None:
    if store.settings.rules.get("stale-evidence") != "off" and (tops := known_repos(store, [os.getcwd()])):
        pins = live_pins(store.library)
        store.insights.take(survey([pin for own in pins.values() for pin in own], tops), pins)


def _files(store: Store, paths: tuple[str, ...]) -> list[str]:
    files = set() if paths else set(store.library.entries)
    for given in paths:
        if not os.path.lexists(given):
            stop(f"There is no {given}.", COULD_NOT_RUN)
        path = store.disk.identity(given)
        if os.path.isdir(path):
            inside = {entry for entry in store.library.entries if is_inside(entry, path)}
            if not inside:
                notice(f"{given} holds no file of the library at {store.library.layout.root}. See --library.")
            files |= inside
        else:
            files.add(path)
            store.include(path)
    return sorted(files)
