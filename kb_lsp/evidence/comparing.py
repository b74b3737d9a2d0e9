"""What became of a piece of code in one new version of a file. Tokens decide; following lines says where to look."""

from functools import lru_cache
from typing import NamedTuple

from kb_lsp.evidence import pieces
from kb_lsp.evidence.code.reader import Reader
from kb_lsp.evidence.following import follow, match_lines
from kb_lsp.evidence.verdict import CHANGED, DELETED, FRESH, Cause, Unjudged
from kb_lsp.syntax.fingerprints import BLOCK, DEFINITION, LINES, NAME, TEXT, TEXT_BLOCK, Piece


class Found(NamedTuple):
    verdict: str
    path: str
    now: Piece | None = None  # None if it is gone, or has changed and only its fingerprint is known
    line: int | None = None  # where its definition is, if `now` is None


class _Hint(NamedTuple):
    """Where the old lines have gone, going by their text."""

    verdict: str
    first: int = 0
    last: int = 0


def compare(piece: Piece, old: Reader | None, new: Reader, path: str) -> Found:
    """`old` is the version that the piece was made from, if that can be had. Raises Unjudged for a syntax error."""
    if old and piece.shape in (TEXT, TEXT_BLOCK):
        hint = _follow(piece, old, new)
        last = hint.last if piece.shape == TEXT else 0
        return Found(hint.verdict, path, pieces.of_text(new, path, hint.first, last) if hint.first else None)
    if same := _unchanged(piece, old, new, path):
        if not (line := pieces.displaced(new, piece, same)):
            return Found(FRESH, path, same)
        last = line + piece.last - piece.first if piece.shape == LINES else 0
        _check_syntax(piece, old, new, path)
        return Found(CHANGED, path, pieces.of_lines(new, path, line, last))
    found = (_definition if piece.shape in (NAME, DEFINITION) else _lines)(piece, old, new, path)
    if found.verdict != FRESH and piece.shape not in (TEXT, TEXT_BLOCK):
        _check_syntax(piece, old, new, path)
    return found


@lru_cache(maxsize=16)
def _matched(old: Reader, new: Reader) -> dict[int, int]:
    return match_lines(old.text.lines, new.text.lines)


def _follow(piece: Piece, old: Reader, new: Reader) -> _Hint:
    part, is_block = old.text.indexes(piece.first, piece.last), piece.shape not in (LINES, TEXT)
    if not part:
        return _Hint(DELETED)
    verdict, now = follow(old.text, part, new.text, _matched(old, new), is_block=is_block)
    return _Hint(verdict, new.text.numbers[now[0]], new.text.numbers[now[-1]]) if now else _Hint(DELETED)


def _unchanged(piece: Piece, old: Reader | None, new: Reader, path: str) -> Piece | None:
    """Where the same tokens stand now. None if they are gone, or if the anchored one of several copies is."""
    if not (found := pieces.occurrences(new, piece, path)):
        return None
    likely = [each for each in found if each.under == piece.under] or found
    if old is None:
        return pieces.nearest(likely, piece.first) if len(found) >= piece.copies else None
    had = len(pieces.occurrences(old, piece))
    if len(found) == 1 and had <= 1:
        return _at_decorator(piece, old, new, found[0])
    hint = _follow(piece, old, new)
    best = pieces.nearest(likely, hint.first or piece.first)
    return best if len(found) >= had or (hint.verdict == FRESH and best.first == hint.first) else None


def _at_decorator(piece: Piece, old: Reader | None, new: Reader, now: Piece) -> Piece:
    """An anchor on a decorator stays on it, though it stands for the whole definition."""
    if old and piece.shape == DEFINITION and any(piece.first < each.line for each in old.around(piece.first)):
        starts = (new.line_at(each.span.start) for each in pieces.homes(new, now.home) if each.line == now.first)
        return now._replace(first=next(starts, now.first))
    return now


def _definition(piece: Piece, old: Reader | None, new: Reader, path: str) -> Found:
    definitions = pieces.homes(new, piece.home)
    if definitions and piece.shape == NAME:
        return Found(CHANGED, path, pieces.of_name(new, path, definitions))
    if definitions:
        others = [pieces.of_definition(new, path, each) for each in definitions]
        has_namesakes = old is not None and len(others) + len(pieces.homes(old, piece.home)) > 2
        hint = _follow(piece, old, new) if old and has_namesakes else _Hint(CHANGED, piece.first)
        if hint.verdict == DELETED and old and len(others) < len(pieces.homes(old, piece.home)):
            return Found(DELETED, path)
        return Found(CHANGED, path, _at_decorator(piece, old, new, pieces.nearest(others, hint.first or piece.first)))
    for home in namesakes(piece, old, new):  # its class was renamed, or it moved to another
        if same := pieces.occurrences(new, piece._replace(home=home), path):
            return Found(FRESH, path, same[0])
    if old and piece.shape == DEFINITION and (hint := _follow(piece, old, new)).first:
        now = pieces.of_lines(new, path, hint.first)
        if now and now.shape == DEFINITION and not pieces.homes(old, now.home):  # renamed
            return Found(CHANGED, path, now)
    return Found(DELETED, path)


def namesakes(piece: Piece, old: Reader | None, new: Reader) -> list[str]:
    """The dotted names in `new` that end as the piece's home does, and that `old` did not have."""
    word = piece.home.rpartition(".")[2]
    had = {each.name for each in old.named(word)} if old else set()
    return list(dict.fromkeys(".".join(each.name) for each in new.named(word) if each.name not in had))


def _lines(piece: Piece, old: Reader | None, new: Reader, path: str) -> Found:
    definitions = pieces.homes(new, piece.home)
    if old is None:
        if piece.home and not definitions:
            return Found(DELETED, path)
        return Found(CHANGED, path, None, definitions[0].line if definitions else None)
    if rewrapped := _rewrapped(piece, old, new, path):
        return Found(FRESH, path, rewrapped)
    hint = _follow(piece, old, new)
    now = pieces.of_lines(new, path, hint.first, 0 if piece.shape == BLOCK else hint.last) if hint.first else None
    if now is None or now.shape in (TEXT, TEXT_BLOCK):  # only a comment is left
        return Found(DELETED, path)
    if now.digest != piece.digest or now.home == piece.home:
        is_at_home = not piece.home or f"{now.home}.".startswith(f"{piece.home}.")
        is_renamed = not definitions and not pieces.homes(old, now.home)
        return Found(CHANGED, path, now) if is_at_home or is_renamed else Found(DELETED, path)
    # The same code is now in another definition. That counts as a move if its old definition is gone,
    # or calls the new one, or if the code has several lines.
    called = {token.text for each in definitions for token in new.tokens(each.span)}
    is_extracted = now.home.rpartition(".")[2] in called and not pieces.homes(old, now.home)
    is_moved = not definitions or is_extracted or piece.last > piece.first
    return Found(FRESH, path, now) if is_moved else Found(DELETED, path)


def _rewrapped(piece: Piece, old: Reader, new: Reader, path: str) -> Piece | None:
    """The piece, if all the tokens around it are the same, though it no longer has its lines to itself."""
    spans = [
        [each.span for each in pieces.homes(side, piece.home)] if piece.home else [side.whole] for side in (old, new)
    ]
    for was, now in zip(map(old.tokens, spans[0]), map(new.tokens, spans[1]), strict=False):
        inside = [at for at, token in enumerate(was) if piece.first <= token.line <= piece.last]
        if inside and len(was) == len(now) and pieces.fingerprint(old, was) == pieces.fingerprint(new, now):
            return pieces.of_lines(new, path, now[inside[0]].line, now[inside[-1]].line)
    return None


def _check_syntax(piece: Piece, old: Reader | None, new: Reader, path: str) -> None:
    """A new syntax error makes a change doubtful. One that was there before is likelier a gap in the grammar."""
    spans = [each.span for each in pieces.homes(new, piece.home)]
    lines = filter(None, map(new.error_in, spans or [new.whole]))
    if line := next(lines, None):
        before = [each.span for each in pieces.homes(old, piece.home)] if old and spans else []
        if not old or not any(map(old.error_in, before or [old.whole])):
            raise Unjudged(f"{path} doesn't parse at line {line}", Cause.UNREADABLE, path)
