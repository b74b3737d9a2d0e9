"""Describes anchored code as a Piece, and finds a Piece again by its fingerprint."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from threading import Lock

from cachetools import LRUCache, cached

from kb_lsp.evidence.code.plain import PlainReader
from kb_lsp.evidence.code.reader import Definition, Reader, Token
from kb_lsp.syntax.fingerprints import BLOCK, DEFINITION, LINES, NAME, TEXT, TEXT_BLOCK, Piece
from kb_lsp.syntax.text import Span

_MAX_LINES = 500  # how far from its old line a piece's old place is looked for


@lru_cache(maxsize=16)
def as_text(reader: Reader) -> Reader:
    return PlainReader(reader.data) if reader.is_code else reader


def _head(tokens: list[Token], at: int = 0) -> str:
    """A digest starts with this hash of its first character, which rules out most places at once."""
    return f"{zlib.crc32(tokens[at].text[:1].encode()) & 0xFF:02x}"


def fingerprint(reader: Reader, tokens: list[Token]) -> tuple[int, str]:
    """The tokens' size and digest. A construct that runs on past the last token does not count."""
    if reader.is_code:
        left = len(tokens)
        parts = [
            f"{t.text}\1{t.depth}\1{[size for size in t.groups if size <= left - at]}\0" for at, t in enumerate(tokens)
        ]
    else:
        parts = [token.text for token in tokens]
    hashed = blake2b("".join(parts).encode(errors="replace"), digest_size=5).hexdigest()
    return sum(len(token.text) for token in tokens), (_head(tokens) if tokens else "00") + hashed


def _piece(reader: Reader, path: str, home: str, shape: str, tokens: list[Token], first: int = 0) -> Piece:
    return Piece(path, home, shape, first or tokens[0].line, tokens[-1].line, *fingerprint(reader, tokens))


def _between(reader: Reader, tokens: list[Token], first: int, last: int) -> list[Token]:
    start, end = bisect_left(tokens, first, key=_line), bisect_right(tokens, last, key=_line)
    return reader.trimmed(tokens[start:end])


def _line(token: Token) -> int:
    return token.line


def homes(reader: Reader, name: str) -> list[Definition]:
    """The definitions of a dotted name. Fields that methods set count only if nothing declares the name."""
    found = [each for each in reader.named(name.rpartition(".")[2]) if ".".join(each.name) == name] if name else []
    return [each for each in found if not each.is_assigned] or found


def of_name(reader: Reader, path: str, definitions: list[Definition]) -> Piece:
    """All the definitions of one name: overloads, or a property's getter and setter."""
    tokens = [token for each in definitions for token in reader.tokens(each.span)]
    return _piece(reader, path, ".".join(definitions[0].name), NAME, tokens, definitions[0].line)


@cached(LRUCache(256), key=lambda reader, span: reader.spelling(span), lock=Lock())
def _measured(reader: Reader, span: Span) -> tuple[int, int, str]:
    """How many lines below its start a span ends, and its fingerprint. Cached, as most code is unchanged."""
    tokens = reader.tokens(span)
    return (tokens[-1].line - reader.line_at(span.start), *fingerprint(reader, tokens))


def of_definition(reader: Reader, path: str, definition: Definition, first: int = 0) -> Piece:
    below, size, digest = _measured(reader, definition.span)
    lines = (first or definition.line, reader.line_at(definition.span.start) + below)
    piece = Piece(path, ".".join(definition.name), DEFINITION, *lines, size, digest)
    return piece._replace(under=_under(reader, definition.line, definition.span)) if reader.is_config else piece


def of_text(reader: Reader, path: str, first: int, last: int = 0) -> Piece | None:
    plain = as_text(reader)
    tokens = plain.tokens(plain.lines(first, last or plain.extent(first)))
    return _piece(plain, path, "", TEXT if last else TEXT_BLOCK, tokens) if tokens else None


def of_lines(reader: Reader, path: str, first: int, last: int = 0) -> Piece | None:
    """These lines, or with no `last`, the block that `first` opens. None if they are blank, or not there."""
    if not reader.is_code or first > reader.line_at(reader.whole.end) or first < 1:
        return of_text(reader, path, first, last)
    around = reader.around(first)
    for each in reversed(around):
        if _opens(reader, each, first) and (not last or _is_all(reader, each, last)):
            return of_definition(reader, path, each, first)
    end = last or reader.extent(first)
    home = next((each for each in around if reader.line_at(each.span.end - 1) >= end), None)
    tokens = _between(reader, reader.tokens(home.span if home else reader.whole), first, end)
    if not tokens:  # only comments, or a docstring
        return of_text(reader, path, first, last)
    if last and tokens[0].line > first:
        return of_lines(reader, path, tokens[0].line, last)
    piece = _piece(reader, path, ".".join(home.name) if home else "", LINES if last else BLOCK, tokens)
    return piece._replace(under=_under(reader, piece.first, home.span if home else reader.whole))


def _under(reader: Reader, line: int, home: Span) -> str:
    """The value of `Piece.under` for a line."""
    # Keys repeat in a list of maps, so in a config file the heads outside the key count too.
    if not (heads := reader.heads(line, -1 if reader.is_config or home == reader.whole else home.start)):
        return "0"
    words = "\0".join(token.text for head in heads for token in reader.tokens(head))
    return f"{len(heads)}:{blake2b(words.encode(errors='replace'), digest_size=3).hexdigest()}"


def _spans(reader: Reader, piece: Piece) -> list[Span]:
    return [each.span for each in homes(reader, piece.home)] if piece.home else [reader.whole]


def displaced(reader: Reader, piece: Piece, now: Piece) -> int | None:
    """None unless the tokens have moved to another branch or list item. Editing a branch's condition is no move.

    If they have moved, it gives the line that is now in their old place, or else their own line.
    """
    if not piece.under or piece.under == now.under:
        return None
    for span in _spans(reader, piece) if piece.under != "0" else ():
        lines = sorted({token.line for token in reader.tokens(span)}, key=lambda line: abs(line - piece.first))
        if line := next((line for line in lines[:_MAX_LINES] if _under(reader, line, span) == piece.under), None):
            return line
    return now.first if piece.under.partition(":")[0] != now.under.partition(":")[0] else None


def _opens(reader: Reader, definition: Definition, line: int) -> bool:
    """Whether the definition starts on this line, or has its name there, and shares its lines with no other code."""
    start, end = definition.span
    if not reader.line_at(start) <= line <= definition.line:
        return False
    whole = reader.lines(reader.line_at(start), reader.line_at(end - 1))
    edges = (span for span in (Span(whole.start, start), Span(end, whole.end - 1)) if span.end > span.start)
    return all(token.text in (",", ";") for span in edges for token in reader.tokens(span))


def _is_all(reader: Reader, definition: Definition, last: int) -> bool:
    """Whether lines that start with a definition hold all of it, and no code after it."""
    end = reader.tokens(definition.span)[-1].line
    return end == last or (end < last and not reader.tokens(Span(definition.span.end, reader.lines(last, last).end)))


def occurrences(reader: Reader, piece: Piece, path: str = "") -> list[Piece]:
    """Each place in a file that has the piece's fingerprint, in a definition of its home's name."""
    found = _candidates(reader, piece, path or piece.path)
    return [each for each in found if (each.size, each.digest) == (piece.size, piece.digest)]


def in_place(reader: Reader, piece: Piece) -> list[Piece]:
    """The occurrences that also stand under the same heads."""
    return [each for each in occurrences(reader, piece) if piece.under in ("", each.under)]


def _candidates(reader: Reader, piece: Piece, path: str) -> Iterator[Piece]:
    definitions = homes(reader, piece.home)
    if piece.shape == NAME:
        yield from [of_name(reader, path, definitions)] if definitions else []
    elif piece.shape == DEFINITION:
        yield from (of_definition(reader, path, each) for each in definitions)
    else:
        reader = as_text(reader) if piece.shape in (TEXT, TEXT_BLOCK) else reader
        for span in _spans(reader, piece):
            for run in _runs(reader, reader.tokens(span), piece, path):
                is_same = piece.shape in (LINES, BLOCK) and run.digest == piece.digest
                yield run._replace(under=_under(reader, run.first, span)) if is_same else run


def _runs(reader: Reader, tokens: list[Token], piece: Piece, path: str) -> Iterator[Piece]:
    """The runs of whole lines that start as the piece does, and are as long."""
    ends = [0]
    for token in tokens:
        ends.append(ends[-1] + len(token.text))
    for at, token in enumerate(tokens):
        if (at and tokens[at - 1].line == token.line) or _head(tokens, at) != piece.digest[:2]:
            continue
        if (stop := bisect_left(ends, ends[at] + piece.size)) < len(ends) and ends[stop] == ends[at] + piece.size:
            last = tokens[max(stop - 1, at)].line
            if piece.shape in (BLOCK, TEXT_BLOCK):  # a block that has grown is not the same
                last = max(last, reader.extent(token.line))
            if run := _between(reader, tokens, token.line, last):
                yield _piece(reader, path, piece.home, piece.shape, run)


def nearest(pieces: list[Piece], line: int) -> Piece:
    return min(pieces, key=lambda piece: abs(piece.first - line))


def at_its_lines(reader: Reader, piece: Piece) -> Piece | None:
    """The piece, read afresh from the version that it was made from. Its stored fingerprint plays no part."""
    if piece.shape == NAME:
        return of_name(reader, piece.path, found) if (found := homes(reader, piece.home)) else None
    describe = of_text if piece.shape in (TEXT, TEXT_BLOCK) else of_lines
    return describe(reader, piece.path, piece.first, piece.last if piece.shape in (LINES, TEXT) else 0)
