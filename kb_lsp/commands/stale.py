"""Each anchor's verdict."""

import os
from typing import Annotated, NamedTuple

from kb_lsp.commands.base.arguments import Option, Texts
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.base.command import command
from kb_lsp.evidence.repos import repos_in
from kb_lsp.evidence.verdict import Verdict
from kb_lsp.syntax.ids import fact_id
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import one_line
from kb_lsp.workflows.plan import Failure, Named
from kb_lsp.workspace.anchoring import known_repos, live_pins


class Stale(NamedTuple):
    repos: Annotated[Texts, Option("A repository to look in first. May be repeated.", ("--repo",), "DIR")] = ()
    since: Annotated[str | None, Option("Only what this branch, since it left REV, puts at risk.", metavar="REV")] = (
        None
    )


class Judged(Named):
    anchor: str
    verdict: str
    reason: str
    repo: str | None
    file: str | None
    line: int | None


@command("kb.stale")
async def stale(call: Call, args: Stale) -> list[Judged]:
    """Compare each live fact's anchors with the code. Exits 1 if any has changed or is gone.

    It looks in --repo, the current repository, the `repos` setting, cards' `repo:`, and repositories seen before.
    """
    if missing := [folder for folder in args.repos if not os.path.isdir(folder)]:
        raise Failure(f"There is no folder {missing[0]}.")
    await call.read_library()
    by_fact, named = live_pins(call.library), list(map(os.path.abspath, args.repos))
    facts = sorted((call.library.number_of(path), path) for path in by_fact)
    pins, tops = [pin for each in by_fact.values() for pin in each], known_repos(call.store, [*named, *call.folders])
    if args.since is None:
        verdicts = await call.survey(pins, tops)
    else:
        verdicts = await _at_risk(call, pins, repos_in(named or call.folders), args.since)
    return [
        _row(number, path, pin, verdicts[pin]) for number, path in facts for pin in by_fact[path] if pin in verdicts
    ]


def _row(number: int, path: str, pin: Pin, verdict: Verdict) -> Judged:
    return {
        "id": fact_id(number),
        "path": path,
        "anchor": pin.label,
        "verdict": verdict.verdict,
        "reason": verdict.reason,
        "repo": verdict.repo or None,
        "file": verdict.file or (pin.text if pin.kind == "place" else None),
        "line": verdict.line,
    }


async def _at_risk(call: Call, pins: list[Pin], tops: list[str], since: str) -> dict[Pin, Verdict]:
    """The anchors that are stale now, and were not stale in just the same way where the branch began."""
    from kb_lsp.evidence.pinning import branch_point

    bases = await call.blocking(lambda: {top: base for top in tops if (base := branch_point(top, since))})
    if not bases:
        raise Failure(f"{one_line(since)} is not a revision in {', '.join(tops) or 'a repository here'}.")
    found: dict[Pin, Verdict] = {}
    for top, base in bases.items():
        now = {pin: verdict for pin, verdict in (await call.survey(pins, [top])).items() if verdict.is_stale}
        then = await call.survey(list(now), [top], base)
        found |= {pin: each for pin, each in now.items() if not then[pin].is_stale or then[pin].now != each.now}
    return found
