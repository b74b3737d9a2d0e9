"""Verdicts on many anchors over many repositories. The server runs this as a child process, with JSON in and out."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from kb_lsp.evidence.git import NoAnswer, Repo
from kb_lsp.evidence.judge import Judge
from kb_lsp.evidence.trees import relative
from kb_lsp.evidence.verdict import FRESH, UNKNOWN, Verdict
from kb_lsp.storage.places import cache_folder, load_json, save_json
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import digest


@contextlib.contextmanager
def judging(top: str, at: str = "") -> Iterator[Judge]:
    with contextlib.closing(Repo(top)) as repo:
        yield Judge(repo, at)


def survey(pins: Sequence[Pin], tops: Sequence[str], at: str = "") -> dict[Pin, Verdict]:
    """The first repository that has an anchor's commit judges it: in its working tree, or at the commit `at`."""
    verdicts: dict[Pin, Verdict] = {}
    doubt = "no known repository has it" if tops else "no repository is known"
    for top in tops:
        try:
            with judging(top, at) as judge:
                verdicts |= _in_repo(judge, [pin for pin in dict.fromkeys(pins) if _is_open(verdicts.get(pin))])
        except NoAnswer as reason:
            doubt = str(reason)
    unpinned = Verdict(UNKNOWN, "it has no commit to compare with")
    return {
        p: verdicts.get(p) or (unpinned if p.kind == "place" and not p.commit else Verdict(UNKNOWN, doubt))
        for p in pins
    }


def _is_open(verdict: Verdict | None) -> bool:
    return verdict is None or (verdict.verdict == UNKNOWN and not verdict.file)


def _in_repo(judge: Judge, pins: list[Pin]) -> dict[Pin, Verdict]:
    repo, verdicts = judge.repo, {}
    commits = repo.commits(sorted({pin.commit for pin in pins if pin.commit})) if pins else {}
    with _Memory(judge) as memory:
        for pin in pins:
            try:
                if pin.kind != "name" and pin.commit in commits:
                    verdicts[pin] = memory.verdict(pin, commits[pin.commit])
                elif pin.kind == "place" and not pin.commit and (path := judge.now.locate(pin.text)):
                    reason = "it has no commit to compare with"
                    verdicts[pin] = Verdict(UNKNOWN, reason, repo.top, path, pin.first, pin.last or pin.first)
                elif pin.kind == "place" and _is_as_pinned(judge, pin):
                    reason = "unchanged, and not committed yet"
                    verdicts[pin] = Verdict(FRESH, reason, repo.top, pin.text, pin.first, pin.last or pin.first)
            except NoAnswer as doubt:
                verdicts[pin] = Verdict(UNKNOWN, str(doubt))
    with contextlib.suppress(NoAnswer):
        verdicts |= judge.names(
            [pin for pin in pins if pin.kind == "name" and (not pin.commit or pin.commit in commits)]
        )
    return verdicts


def _is_as_pinned(judge: Judge, pin: Pin) -> bool:
    data = judge.now.data(pin.text) if pin.commit and relative(judge.repo, pin.text) == pin.text else None
    return data is not None and judge.repo.content_id(data).startswith(pin.commit)


class _Memory(contextlib.AbstractContextManager["_Memory"]):
    """Earlier verdicts, each with the contents of the files that it was reached from."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._file = os.path.join(cache_folder(), f"verdicts-1-{digest(judge.repo.top)}.json")
        saved = None if judge.now.commit else load_json(self._file)
        self._saved: dict[str, Any] = saved if isinstance(saved, dict) else {}
        self._used: dict[str, Any] = {}
        self._digests: dict[str, str] = {}

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = self._judge.now.digest(path)
        return self._digests[path]

    def verdict(self, pin: Pin, commit: str) -> Verdict:
        judge, key = self._judge, json.dumps([commit, *pin])
        with contextlib.suppress(KeyError, TypeError, ValueError, AttributeError):
            head, inputs, fields = entry = self._saved[key]
            if head in ("", judge.repo.head) and all(self._digest(path) == seen for path, seen in inputs.items()):
                self._used[key] = entry
                return Verdict(*fields)
        judge.now.asked.clear()
        verdict = judge.lines(pin, commit)
        # Only a stale verdict names a commit, and so outlives its HEAD.
        head = judge.repo.head if verdict.is_stale else ""
        self._used[key] = [head, {path: self._digest(path) for path in list(judge.now.asked)}, list(verdict)]
        return verdict

    def __exit__(self, *_: object) -> None:
        if not self._judge.now.commit and any(self._saved.get(key) != entry for key, entry in self._used.items()):
            is_bloated = len(self._saved) > 2 * len(self._used) + 2000
            save_json(self._file, self._used if is_bloated else self._saved | self._used)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(5)
    given, repos, commit = json.load(sys.stdin)
    asked = [Pin(*row) for row in given]
    answer = json.dumps(list(map(survey(asked, repos, commit).__getitem__, asked)))
    with contextlib.suppress(BrokenPipeError):  # the server has ended meanwhile
        print(answer, flush=True)
    os._exit(0)
