"""A fact's anchors, each with the commit that it is measured from."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from kb_lsp.syntax.anchors import Anchor
from kb_lsp.syntax.dates import read_date
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.fact import Fact
from kb_lsp.syntax.fingerprints import Piece, read_fingerprints
from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.sections import EVIDENCE, sections_named
from kb_lsp.syntax.text import Span

_MAX_PINS = 50
_THEN_ITS_PLACE = lazy(r"[`*]*(?: *\(|: +)[`*]*")
_THEN_ITS_COMMIT = lazy(r"[`*, ]*(?:\(|@|(?:at|as +of|in|since) ) *(?:commit +)?[`*]*")
_AND = lazy(r"`?(?:, +|,? +and +)`?")
_SCRIPT = lazy(r"`?(([\w-]+(?:/[\w-]+)+):([0-9]{1,7}))`?")


class Pin(NamedTuple):
    kind: str
    text: str
    first: int = 0
    last: int = 0  # 0 for a single line, which stands for the block that it opens
    commit: str = ""
    path: str = ""  # the file that a name or a piece of code is in
    date: str = ""  # with no commit, anything but a place is measured from this day, as YYYY-MM-DD
    pieces: tuple[Piece, ...] = ()  # its fingerprints, which take precedence over its commit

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
        is_plain = packed[-1] == ()
        return tuple.__new__(Pin, packed if is_plain else (*packed[:-1], tuple(map(Piece._make, packed[-1]))))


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
    """Places, names and code. Only a fact with none of those is pinned by the commits and files in its Evidence."""
    fact = Fact(doc)
    if not fact.written_anchors:
        return _pinned_script(fact)
    written = [anchor for anchor in fact.written_anchors if anchor.kind != "file"][: 2 * _MAX_PINS]
    chosen = [anchor for anchor in written if anchor.kind != "commit"]
    if any(anchor.kind == "place" for anchor in chosen):
        chosen = [anchor for anchor in chosen if not anchor.is_mention]
    pins = []
    if not chosen:
        commits = {anchor.text.lower(): anchor for anchor in reversed(written)}
        pins = [(anchor, Pin("commit", name, commit=name)) for name, anchor in reversed(commits.items())]
        chosen = [anchor for anchor in fact.written_anchors if anchor.kind == "file"]
    fallback = next((anchor for anchor in reversed(fact.anchors) if anchor.kind == "commit"), None)
    for anchor in chosen[:_MAX_PINS]:
        commit = anchor.commit or ((_nearest(doc, anchor, written) or fallback).text if fallback else "")
        last = anchor.last if anchor.is_range else 0
        pins.append((anchor, Pin(anchor.kind, anchor.text, anchor.first, last, commit.lower(), anchor.path)))
    return pins[:_MAX_PINS]


def _pinned_script(fact: Fact) -> list[tuple[Anchor, Pin]]:
    """`deploy/run:2` reads as an image and its tag, unless it is all of the Evidence and `refs` gives it a commit."""
    script = _SCRIPT.fullmatch(fact.evidence) if fact.anchors else None
    if not script or (at := fact.doc.text.find(script[1], sections_named(fact.doc, EVIDENCE)[0].body.start)) < 0:
        return []
    anchor = Anchor("place", Span(at, at + len(script[1])), script[2], int(script[3]), int(script[3]))
    return [(anchor, Pin("place", anchor.text, anchor.first, 0, fact.anchors[-1].text.lower()))]


def _nearest(doc: Document, anchor: Anchor, written: list[Anchor]) -> Anchor | None:
    """The commit that goes with an anchor: one that is joined to it, or else one in its paragraph.

    If the first anchor there is a commit, as in "C (a.py:1), D (b.py:2)", each commit goes with what follows it.
    Otherwise, as in "a.py:1 at C, b.py:2 at D", each goes with what precedes it.
    """
    paragraph = doc.blocks[bisect_right(doc.blocks, anchor.span.start, key=lambda block: block.span.start) - 1].span
    near = [other for other in written if paragraph.covers(other.span)]
    before = [other for other in near if other.kind == "commit" and other.span < anchor.span][-1:]
    after = [other for other in near if other.kind == "commit" and other.span > anchor.span][:1]
    if before and _THEN_ITS_PLACE.fullmatch(doc.flowing, before[0].span.end, anchor.span.start):
        return before[0]
    listed = [other.span for other in near if after and anchor.span <= other.span < after[0].span]
    is_one_list = all(_AND.fullmatch(doc.flowing, one.end, other.start) for one, other in pairwise(listed))
    if listed and is_one_list and _THEN_ITS_COMMIT.fullmatch(doc.flowing, listed[-1].end, after[0].span.start):
        return after[0]
    return next(iter(before + after if near and near[0].kind == "commit" else after + before), None)
