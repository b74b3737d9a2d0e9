"""`kb-lsp stale`."""

import os
import sys

import click

from kb_lsp.cli.console import COULD_NOT_RUN, notice, open_store, say, say_json, stop
from kb_lsp.cli.options import json_option, library_option
from kb_lsp.evidence.git import NoAnswer, Repo
from kb_lsp.evidence.repos import repos_in
from kb_lsp.evidence.survey import survey
from kb_lsp.evidence.verdict import CHANGED, DELETED, FRESH, UNKNOWN, Verdict
from kb_lsp.service.anchoring import known_repos, live_pins
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import one_line


@click.command()
@click.option(
    "--repo",
    "repos",
    multiple=True,
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="A repository to look in first. May be repeated.",
)
@click.option("--since", metavar="REV", help="Only what this branch, since it left REV, puts at risk.")
@json_option
@library_option
def stale(repos: tuple[str, ...], since: str | None, as_json: bool, library: str | None) -> None:
    """Compare each live fact's anchors with the code. Exits 1 if any has changed or is gone.

    It looks in --repo, the current repository, the `repos` setting, cards' `repo:`, and repositories seen before.
    """
    store = open_store(library)
    by_fact, folders = live_pins(store.library), [*map(os.path.abspath, repos), os.getcwd()]
    pins, tops = [pin for each in by_fact.values() for pin in each], known_repos(store, folders)
    verdicts = survey(pins, tops) if since is None else _at_risk(pins, repos_in(folders[:-1] or folders), since)
    facts = sorted((store.library.entries[path].number or 0, path) for path in by_fact)
    rows = [(number, path, pin, verdicts[pin]) for number, path in facts for pin in by_fact[path] if pin in verdicts]
    if as_json:
        say_json([{"id": fact_id(number), "path": path} | _record(pin, verdict) for number, path, pin, verdict in rows])
    for number, path, _, verdict in [] if as_json else rows:
        if verdict.is_stale:
            title = one_line(store.library.summary(path).title)
            place = f"\n    now at {one_line(verdict.path)}:{verdict.line}" if verdict.line else ""
            say(f"{fact_id(number)} {verdict.verdict}: {title}\n    {one_line(verdict.reason)}{place}")
    kinds = [verdict.verdict for *_, verdict in rows]
    counts = ", ".join(f"{kinds.count(kind)} {kind}" for kind in (FRESH, CHANGED, DELETED, UNKNOWN) if kind in kinds)
    notice(f"Anchors{'' if since is None else ' at risk'}: {counts or 'none'}.")
    sys.exit(CHANGED in kinds or DELETED in kinds)


def _record(pin: Pin, verdict: Verdict) -> dict[str, object]:
    file = verdict.file or (pin.text if pin.kind == "place" else None)
    row: dict[str, object] = {"anchor": pin.label, "verdict": verdict.verdict, "reason": verdict.reason}
    return row | {"repo": verdict.repo or None, "file": file, "line": verdict.line}


def _at_risk(pins: list[Pin], tops: list[str], since: str) -> dict[Pin, Verdict]:
    """Stale now, and not in just the same way where the branch began."""
    found: dict[Pin, Verdict] = {}
    is_known = False
    for top in tops:
        repo = Repo(top)
        try:
            start = repo.resolve(since)
            base = start and (repo.run("merge-base", start, repo.head, may_fail=True).decode().strip() or start)
        except NoAnswer:
            continue
        if base:
            is_known = True
            now = {pin: verdict for pin, verdict in survey(pins, [top]).items() if verdict.is_stale}
            then = survey(list(now), [top], base)
            found |= {pin: each for pin, each in now.items() if not then[pin].is_stale or then[pin].now != each.now}
    if not is_known:
        stop(f"{one_line(since)} is not a revision in {', '.join(tops) or 'a repository here'}.", COULD_NOT_RUN)
    return found
