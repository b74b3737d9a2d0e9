"""Anchors in a piece of evidence: commits, places in files, and test or function names."""

import re
from typing import Literal, NamedTuple

from kb_lsp.syntax.text import Span

COMMIT = re.compile(r"[0-9a-fA-F]{7,40}|[0-9a-f]{64}")

_PATH = r"[\w\u0300-\u036f.~@+$/\\\[\]-]{1,300}"
_LINES = r"(?::L?|#L)(?P<first>[0-9]{1,7})(?:[-–]L?(?P<last>[0-9]{1,7}))?(?::[0-9]{1,4})?(?!\w)"
_QUOTED_PLACE = re.compile(rf"(?P<path>[^`:\r\n]{{1,300}}){_LINES}")
_PLACE = re.compile(rf"(?P<path>{_PATH}){_LINES}")
_HOST_END = "com|org|net|io|dev|app|ai|co|cloud|local|internal|lan|corp|svc|test|example|localdomain"
_FILE = re.compile(rf".*(?:\.(?!(?:{_HOST_END})$)[A-Za-z]\w{{0,9}}|[/\\][^/\\]*[A-Za-z]|[A-Z][a-z]+file)")
_TOKEN = re.compile(r"`([^`\r\n]{1,320})`|[^\s`,;()\"'“”<>*]+(?:\(\))?")
_NAME = re.compile(r"[^\W\d][\w.:/#?!-]*(?:\(\))?")
_CODE_LIKE = re.compile(r"(?i:^test[_-])|^[tT]est[A-Z]|_test$|\(\)$|::")
_INTRODUCED = re.compile(r"\b(?:tests?|functions?|methods?|fn|spec):?[ \t]+\Z", re.IGNORECASE)
_SAYS_COMMIT = re.compile(r"\b(?:commits?|at|sha|rev):?[ \t]+\Z", re.IGNORECASE)
_NO_ANCHOR = re.compile(
    r"tb[adc]|to-?do|not[- ](?:yet|sure|verified|checked)|none|n/?a|no|nothing"
    r"|unknown|pending|unverified|later|missing",
    re.IGNORECASE,
)


class Anchor(NamedTuple):
    kind: Literal["commit", "place", "name", "code", "file"]
    span: Span
    text: str  # the hash, the path of a place or file, the name, or the piece of code that is quoted beside a file
    first: int = 0  # 1-based lines of a place
    last: int = 0
    path: str = ""  # the file that a name or a piece of code is said to be in
    commit: str = ""  # a permalink's own


def says_something(evidence: str) -> bool:
    """False for nothing, and for a stand-in such as TBD."""
    words = evidence.strip(" \t\n.-–—*_`?()[]…")
    is_to_do = re.match(r"(?:TODO|TBD|FIXME)\b", words) and not find_anchors(words)
    return bool(words) and not is_to_do and not _NO_ANCHOR.fullmatch(words.removesuffix(" yet"))


def find_anchors(text: str, span: Span | None = None) -> list[Anchor]:
    start, end = span or Span(0, len(text))
    anchors = []
    for token in _TOKEN.finditer(text, start, end):
        quoted = token[1] is not None
        word = token[1] if quoted else token[0].rstrip(".:!?")
        at = token.start() + quoted
        if len(word) > 400 or "://" in word or (not quoted and len(word) < 7 and word.isalpha() and word.islower()):
            continue
        before = text[max(start, token.start() - 12) : token.start()]
        alone = end - start < 500 and text[start:end].strip(" \t\r\n`.-*") == word
        anchors += _read(word, at, before, quoted=quoted, alone=alone)
    return anchors


def _read(word: str, at: int, before: str, *, quoted: bool, alone: bool) -> list[Anchor]:
    span = Span(at, at + len(word))
    if COMMIT.fullmatch(word):
        # "defaced" is a word and 20260101 a number, unless the setting says otherwise.
        mixed = not word.isalpha() and not word.isdigit()
        padded = word.isdigit() and len(word) == 7 and (word[0] == "0" or not before.strip(" \t\r\n-*"))
        return [Anchor("commit", span, word)] if mixed or padded or alone or _SAYS_COMMIT.search(before) else []
    head, joint, rest = re.sub(r"^([0-9a-f]{7,40}):(?=\D)", r"\1 ", word).partition(" ")
    if joint and COMMIT.fullmatch(head):
        place = _read(rest.strip("()"), at + word.index(rest.strip("()")), "", quoted=quoted, alone=False)
        return [Anchor("commit", Span(at, at + len(head)), head), *place]
    if (match := (_QUOTED_PLACE if quoted else _PLACE).match(word)) and _FILE.fullmatch(match["path"]):
        first = int(match["first"])
        path = match["path"].lstrip("[") if match["path"].count("[") > match["path"].count("]") else match["path"]
        where = Span(at + match.end("path") - len(path), at + match.end())
        return [Anchor("place", where, path, first, max(first, int(match["last"] or 0)))]
    word = re.sub(r"(?<=\w)\[.*\]\Z", "", word) if word.endswith("]") else word  # a test's parameters
    if _NAME.fullmatch(word) and not _NO_ANCHOR.fullmatch(word) and not word.upper().startswith("FACT-"):
        compound = re.search(r"[_.-]\w|[a-z][A-Z]", word)
        if _CODE_LIKE.search(word) or ((alone or _INTRODUCED.search(before)) and (quoted or compound)):
            return [Anchor("name", span, word.removesuffix("()"))]
    return []


def is_watchable(evidence: str) -> bool:
    return any(anchor.kind != "file" for anchor in find_anchors(evidence))
