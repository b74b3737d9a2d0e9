"""What became of an anchor."""

import os
from typing import NamedTuple

FRESH, CHANGED, DELETED, UNKNOWN = "fresh", "changed", "deleted", "unknown"


class Verdict(NamedTuple):
    verdict: str
    reason: str
    repo: str = ""
    file: str = ""  # from the top of the repository
    line: int | None = None  # where it is now
    last: int | None = None
    now: str = ""  # a digest of what stands there
    places: str = ""  # for a commit alone: all that is left of its lines, as anchors

    @property
    def is_stale(self) -> bool:
        return self.verdict in (CHANGED, DELETED)

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.repo, self.file)) if self.file else ""
