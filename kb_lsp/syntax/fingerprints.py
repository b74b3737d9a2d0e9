"""The `fingerprints:` in a fact's front matter: what its anchored code was when it was confirmed.

They let a fact be checked without its commit: on uncommitted code, after a squash, or on another machine.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kb_lsp.syntax.document import Document
from kb_lsp.syntax.editing import add_field, quote
from kb_lsp.syntax.front_matter import Node
from kb_lsp.syntax.patterns import lazy
from kb_lsp.syntax.text import Edit, Span

KEY = "fingerprints"
_FIELDS = {"anchor", "file", "in", "code", "commit", "repo"}

# How a piece of code is found again.
NAME = "name"  # every definition of a name
DEFINITION = "definition"  # one definition
BLOCK = "block"  # a line, with what it opens
LINES = "lines"  # exactly some lines
TEXT, TEXT_BLOCK = "text", "text-block"  # as LINES and BLOCK, for comments, prose and unparsed languages

_CODE = lazy(
    rf"({NAME}|{DEFINITION}|{BLOCK}|{LINES}|{TEXT}|{TEXT_BLOCK}) ([0-9]{{1,7}})-([0-9]{{1,7}}) ([0-9]{{1,8}})"
    r":([0-9a-f]{12})(?: x([0-9]{1,6}))?(?: under (0|[0-9]{1,4}:[0-9a-f]{6}))?"
)


class Piece(NamedTuple):
    """Some anchored code, described well enough to recognise it without its text."""

    path: str
    home: str  # the dotted name of the definition that it is, or lies in
    shape: str
    first: int
    last: int
    size: int  # the length of its tokens together
    digest: str
    copies: int = 1  # how often its home held the same
    commit: str = ""  # a commit that has the code at these lines, if any does
    repo: str = ""  # an old commit, which tells its repository from others
    under: str = ""  # of lines: how many branches, loops and list items enclose them, and a hash of those heads


@dataclass
class Pinning:
    """What git had to say of a fact's anchors, for a workflow to write down. Anchors go by their labels."""

    commit: str = ""  # HEAD, if it has the code of every anchor
    pieces: dict[str, tuple[Piece, ...]] = field(default_factory=dict)
    moved: dict[str, str] = field(default_factory=dict)  # each anchor's label in that commit
    notes: list[str] = field(default_factory=list)


Fingerprints = Mapping[str, Sequence[Piece]]  # by `Pin.key`


def read_fingerprints(doc: Document) -> dict[str, tuple[Piece, ...]]:
    found: dict[str, tuple[Piece, ...]] = {}
    for node in doc.front.fields[KEY].value.children if KEY in doc.front.fields else ():
        if entry := _read(node):
            found[entry[0]] = (*found.get(entry[0], ()), entry[1])
    return found


def _read(node: Node) -> tuple[str, Piece] | None:
    values = {pair.name: pair.value.text.strip() for pair in node.pairs}
    code = _CODE.fullmatch(" ".join(values.get("code", "").split()))
    if not code or "anchor" not in values or "file" not in values:
        return None
    shape, first, last, size, digest, copies, under = code.groups("")
    where = (values["file"], values.get("in", ""), shape, int(first), int(last))
    commits = (values.get("commit", ""), values.get("repo", ""))
    return values["anchor"], Piece(*where, int(size), digest, int(copies or 1), *commits, under)


def fingerprint_lines(fingerprints: Fingerprints) -> str:
    """What follows `fingerprints:`."""
    lines = []
    for anchor, piece in ((anchor, piece) for anchor, pieces in fingerprints.items() for piece in pieces):
        code = f"{piece.shape} {piece.first}-{piece.last} {piece.size}:{piece.digest}"
        code += f" x{piece.copies}" if piece.copies > 1 else ""
        code += f" under {piece.under}" if piece.under else ""
        values = {
            "anchor": anchor,
            "file": piece.path,
            "in": piece.home,
            "code": code,
            "commit": piece.commit,
            "repo": piece.repo,
        }
        lines.append("\n  - {" + ", ".join(f"{key}: {quote(text)}" for key, text in values.items() if text) + "}")
    return "".join(lines)


def set_fingerprints(doc: Document, fingerprints: Fingerprints) -> list[Edit] | None:
    """The edits that replace a fact's fingerprints. None if the key holds anything of the user's, which must stay."""
    lines, pair = fingerprint_lines(fingerprints), doc.front.fields.get(KEY)
    if pair is None:
        return [add_field(doc, KEY, lines)] if lines else []
    if read_fingerprints(doc) == {anchor: tuple(pieces) for anchor, pieces in fingerprints.items()}:
        return []
    span = doc.lines.whole(pair.span)
    unquoted = re.sub(r"\"(?:\\.|[^\"\\])*\"|'[^']*'", "", span.of(doc.text))
    entries = (_read(node) and {each.name for each in node.pairs} <= _FIELDS for node in pair.value.children)
    is_ours = pair.value.is_empty or (pair.value.kind == "list" and all(entries))
    if not is_ours or re.search(r"(?:^|\s)#", unquoted):
        return None
    indent = Span(span.start, pair.key.span.start).of(doc.text)
    return [Edit(span, f"{indent}{KEY}:{lines}".replace("\n", doc.newline + indent) + doc.newline if lines else "")]
