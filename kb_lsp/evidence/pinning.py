"""Ties new or reconfirmed evidence to HEAD, and shows what changed under stale evidence."""

import difflib
import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kb_lsp.evidence.git import NoAnswer, Repo
from kb_lsp.evidence.survey import judging, survey
from kb_lsp.evidence.verdict import DELETED, FRESH, UNKNOWN, Verdict
from kb_lsp.syntax.anchors import find_anchors
from kb_lsp.syntax.pins import Pin


class Pinned(NamedTuple):
    commit: str = ""
    note: str = ""
    verdicts: Sequence[Verdict] = ()
    contents: Sequence[tuple[str, str]] = ()  # with no commit: each file, and the hash of its content


def _at_head(top: str, paths: Sequence[str], unsaved: Collection[str]) -> Pinned:
    with judging(top) as judge:
        head = judge.repo.head
        saved = [path for path in paths if os.path.normpath(os.path.join(top, path)) not in unsaved]
        for path in paths:
            committed, present = (tree.code(path) if head else None for tree in (judge.tree(head), judge.now))
            texts = [[line.rstrip("\r") for line in code.raw] if code else None for code in (committed, present)]
            if committed is None or texts[0] != texts[1] or path not in saved:
                contents = [(each, judge.repo.content_id(judge.now.data(each) or b"")[:12]) for each in saved]
                return Pinned("", f"No commit is pinned: {path} has changes that are not committed.", (), contents)
        return Pinned(head[:10])


def pin(evidence: str, near: Sequence[str], tops: Sequence[str], unsaved: Collection[str] = ()) -> Pinned:
    """For evidence with places but no commit. Outside the `near` repositories, only one may have its files."""
    anchors = find_anchors(evidence)
    places = [anchor.text for anchor in anchors if anchor.kind == "place"]
    if not places or any(anchor.kind == "commit" for anchor in anchors):
        return Pinned()
    homes = []
    try:
        for top in dict.fromkeys([*near, *tops]):
            with judging(top) as judge:
                paths = list(filter(None, map(judge.now.locate, places)))
            homes += [(top, paths)] * (len(paths) == len(places))
            if homes and top in near:
                break
        if len(homes) != 1:
            who = "Several repositories have" if homes else "No known repository has"
            return Pinned(note=f"{who} {places[0]}, so no commit is pinned.")
        with judging(homes[0][0]) as judge:
            for anchor, path in zip((each for each in anchors if each.kind == "place"), homes[0][1], strict=True):
                if not (code := judge.now.code(path)) or not code.indexes(anchor.first, anchor.last):
                    return Pinned(note=f"There is no code at {path}:{anchor.first}, so no commit is pinned.")
        return _at_head(*homes[0], unsaved)
    except NoAnswer as reason:
        return Pinned(note=f"No commit is pinned: {reason}.")


def repin(pins: Sequence[Pin], tops: Sequence[str], unsaved: Collection[str] = ()) -> Pinned:
    """For reconfirming: where each anchor is now, and HEAD if that is how it is committed."""
    found = survey(pins, tops)
    verdicts = [found[each] for each in pins]
    homes = {verdict.repo for verdict in verdicts} - {""}
    if len(homes) != 1 or any(verdict.verdict == DELETED for verdict in verdicts):
        is_unchecked = all(verdict.verdict == UNKNOWN for verdict in verdicts)
        note = "The anchors could not be checked" if is_unchecked else "The anchors are in several repositories"
        return Pinned("", f"{note}, so no commit is pinned.", verdicts)
    try:
        return _at_head(homes.pop(), [each.file for each in verdicts if each.file], unsaved)._replace(verdicts=verdicts)
    except NoAnswer as reason:
        return Pinned("", f"No commit is pinned: {reason}.", verdicts)


def branch_point(top: str, since: str) -> str:
    """The commit at which HEAD left the revision `since`, or "" if the repository has no such revision."""
    repo = Repo(top)
    try:
        start = repo.resolve(since)
        return start and (repo.run("merge-base", start, repo.head, may_fail=True).decode().strip() or start)
    except NoAnswer:
        return ""


def diff(stale: Pin, verdict: Verdict) -> str:
    """The changes that touch the anchored lines."""
    lines = [f"# {verdict.reason}."]
    with judging(verdict.repo) as judge:
        commit = judge.repo.commits([stale.commit]).get(stale.commit, "")
        for piece in judge.pieces(stale, commit) if stale.kind != "name" and commit else ():
            path, followed = judge.find(piece, commit)
            new, names = judge.now.code(path), (f"{piece.path} at {commit[:7]}", f"{path} now")
            old_lines, new_lines = ([line.rstrip() for line in code.raw] if code else [] for code in (piece.code, new))
            first, last = (piece.code.numbers[piece.part[at]] for at in (0, -1))
            patch = "\n".join(difflib.unified_diff(old_lines, new_lines, *names, lineterm=""))
            head, *hunks = re.split(r"\n(?=@@ )", patch)
            if followed.verdict != FRESH:
                lines += [head, *(hunk for hunk in hunks if _touches(hunk, first, last))]
    return "\n".join(lines) + "\n"


def _touches(hunk: str, first: int, last: int) -> bool:
    start, _, size = hunk.split()[1][1:].partition(",")
    return int(start) <= last and first <= int(start) + int(size or 1)
