"""What became of an anchor."""

import os
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import digest

FRESH, CHANGED, DELETED, UNKNOWN = "fresh", "changed", "deleted", "unknown"


class Cause(StrEnum):
    """Why nothing is watched. Each value is worded to follow a count, as in "3 facts: no anchor"."""

    NO_ANCHOR = "no anchor"
    FILE_ALONE = "only a file is named"
    NO_COMMIT = "no commit to compare with"
    NO_REPOSITORY = "no known repository has the code"
    BROKEN = "the anchor is not in its commit"
    AMBIGUOUS = "the anchor could mean several things"
    UNREADABLE = "the code can't be read or parsed"
    GIT = "git failed"
    NOT_YET = "not checked yet"


class Unjudged(Exception):
    """An anchor can't be judged. The message says why, and what would help."""

    def __init__(self, reason: str, cause: Cause, file: str = "") -> None:
        super().__init__(reason)
        self.cause, self.file = cause, file


class Verdict(NamedTuple):
    verdict: str
    reason: str
    repo: str = ""
    file: str = ""  # from the top of the repository
    line: int | None = None  # where it is now
    last: int | None = None
    now: str = ""  # a digest of what stands there
    cause: str = ""  # a Cause's value, if the verdict is unknown
    culprit: str = ""  # the commit that made it stale, if one did
    files: tuple[str, ...] = ()  # the files that the verdict depends on

    @property
    def is_stale(self) -> bool:
        return self.verdict in (CHANGED, DELETED)

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.repo, self.file)) if self.file else ""


def state_of(verdicts: Iterable[Verdict]) -> str:
    """A digest of the code that now stands where stale anchors were."""
    return digest(" ".join(sorted({each.now for each in verdicts if each.is_stale})))


UNPINNED = Verdict(UNKNOWN, "It has no commit to compare with. Pin it to HEAD", cause=Cause.NO_COMMIT.value)
_ADVICE = "Run kb-lsp in the right one, or add it to `repos`"
_NO_REPOSITORY = Verdict(UNKNOWN, f"No repository is known. {_ADVICE}", cause=Cause.NO_REPOSITORY.value)


def unclaimed(pin: Pin, tops: Sequence[str]) -> Verdict:
    """The verdict on an anchor that none of these repositories has."""
    if pin.kind == "place" and not pin.commit and not pin.pieces:
        return UNPINNED
    if not tops:
        return _NO_REPOSITORY
    what = f"commit {pin.commit[:7]}" if pin.commit and not pin.pieces else pin.label
    return Verdict(UNKNOWN, f"No known repository has {what}. {_ADVICE}", cause=_NO_REPOSITORY.cause)
