"""The anchors in a theorem's own sentence, for one that has no anchor line."""

import re
from itertools import pairwise

from kb_lsp.syntax.anchors import Anchor, find_anchors
from kb_lsp.syntax.patterns import lazy

_CALLED_COMMIT = lazy(r"(?:\b(?:commits?|sha|rev|revision|as of)[:*]{0,3}\s+[`\[]?|/commits?/)\Z", re.I)
_BESIDE = lazy(r"[\s`(),:@]*(?:(?:at|in|since)[\s`]+)?")


def anchors_in_claim(statement: str) -> list[Anchor]:
    """Its places, each `path::name`, and its commits. Other names and files are only what it talks about."""
    anchors = [
        anchor
        for anchor in find_anchors(statement)
        if anchor.kind in ("place", "commit") or (anchor.path and f"{anchor.path}::" in anchor.span.of(statement))
    ]

    def is_meant(index: int, commit: Anchor) -> bool:
        """A claim may hold any number or ID, so a hash must be called a commit, or stand right by a place."""
        if _CALLED_COMMIT.search(statement, max(0, commit.span.start - 20), commit.span.start):
            return True
        return not commit.text.isdigit() and any(
            left.kind != right.kind and _BESIDE.fullmatch(statement, left.span.end, right.span.start)
            for left, right in pairwise(anchors[max(0, index - 1) : index + 2])
        )

    return [anchor for index, anchor in enumerate(anchors) if anchor.kind != "commit" or is_meant(index, anchor)]


def as_evidence(anchor: Anchor, statement: str) -> str:
    """Spelled so that it reads the same outside its sentence."""
    if anchor.kind == "commit":
        return f"commit {anchor.text}"
    written = anchor.span.of(statement)
    again = [(each.text, each.path) for each in find_anchors(written)]
    if again == [(anchor.text, anchor.path)]:
        return written
    lines = f"#L{anchor.first}" + (f"-L{anchor.last}" if anchor.is_range else "")
    return f"`{anchor.text}{lines}`" if anchor.kind == "place" else f"`{written}`"
