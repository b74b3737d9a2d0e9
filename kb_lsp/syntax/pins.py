"""A fact's anchors, each with the commit that it is measured from."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from kb_lsp.syntax.anchors import Anchor
from kb_lsp.syntax.dates import read_date
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.fingerprints import Piece, read_fingerprints

_MAX_PINS = 50
_RANGE = re.compile(r"[0-9][-–]L?[0-9]+(?::[0-9]+)?\Z")


class Pin(NamedTuple):
    kind: str
    text: str
    first: int = 0
    last: int = 0  # 0 for a single line, which stands for the block that it opens
    commit: str = ""
    path: str = ""  # the file that a name or a piece of code is in
    date: str = ""  # with no commit, anything but a place is measured from this day, as YYYY-MM-DD
    pieces: tuple[Piece, ...] = ()  # its fingerprints, which come before its commit

    @property
    def label(self) -> str:
        if self.path:
            return f"{self.path}::{self.text}" if self.kind == "name" else f"{self.path} `{self.text}`"
        return self.text + (f":{self.first}" if self.first else "") + (f"-{self.last}" if self.last else "")

    @property
    def key(self) -> str:
        """How a fingerprint names it. Once someone changes the anchor or its commit, the fingerprint is not used."""
        return f"{self.label} at {self.commit}" if self.commit and self.kind != "commit" else self.label

    def pack(self) -> tuple[Any, ...]:
        """As plain tuples, for marshal and JSON."""
        return (*self[:-1], tuple(map(tuple, self.pieces)))

    @staticmethod
    def unpack(packed: Sequence[Any]) -> "Pin":
        return Pin._make([*packed[:-1], tuple(map(Piece._make, packed[-1]))])


def pins_of(doc: Document) -> list[tuple[Anchor, Pin]]:
    if not (pins := _with_commits(doc)):
        return []
    fingerprints, is_undated = read_fingerprints(doc), any(not pin.commit and pin.kind != "place" for _, pin in pins)
    days = (read_date(doc.front.text(key)).date for key in ("confirmed", "created") if is_undated)
    day = str(next(filter(None, days), ""))
    return [
        (
            anchor,
            pin._replace(date="" if pin.commit or pin.kind == "place" else day, pieces=fingerprints.get(pin.key, ())),
        )
        for anchor, pin in pins
    ]


def _with_commits(doc: Document) -> list[tuple[Anchor, Pin]]:
    """A commit is an anchor of its own only in a fact that has no other kind."""
    anchors = Fact(doc).anchors[:_MAX_PINS]
    written = [anchor for anchor in anchors if anchor.span.start >= doc.body.start]
    commits = [anchor for anchor in anchors if anchor.kind == "commit"]
    if len(commits) == len(anchors):
        alone = {anchor.text.lower(): anchor for anchor in reversed(written)}
        return [(anchor, Pin("commit", name, commit=name)) for name, anchor in reversed(alone.items())]
    pins = []
    has_place = any(anchor.kind == "place" for anchor in written)
    for anchor in (anchor for anchor in written if anchor.kind != "commit"):
        if has_place and anchor.span.of(doc.text).endswith("()"):  # a function that the prose merely mentions
            continue
        commit = _nearest(doc, anchor, written) or commits[-1] if commits else None
        last = anchor.last if _RANGE.search(anchor.span.of(doc.text)) else 0
        pins.append(
            (
                anchor,
                Pin(anchor.kind, anchor.text, anchor.first, last, commit.text.lower() if commit else "", anchor.path),
            )
        )
    return pins


def _nearest(doc: Document, anchor: Anchor, written: list[Anchor]) -> Anchor | None:
    """In its line, or else its paragraph. Commits come before their places if that starts with one, and else after."""
    paragraph = doc.blocks[bisect_right(doc.blocks, anchor.span.start, key=lambda block: block.span.start) - 1].span
    for around in (doc.lines.around(anchor.span.start), paragraph):
        near = [other for other in written if around.covers(other.span)]
        before = [other for other in near if other.kind == "commit" and other.span < anchor.span]
        after = [other for other in near if other.kind == "commit" and other.span > anchor.span]
        if found := (before[-1:] or after) if near and near[0].kind == "commit" else (after or before[-1:]):
            return found[0]
    return None
