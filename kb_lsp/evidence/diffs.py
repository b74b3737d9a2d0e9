"""Shows what changed under stale evidence."""

import difflib
import re

from kb_lsp.evidence.code.reader import Reader
from kb_lsp.evidence.comparing import Found
from kb_lsp.evidence.git import NoAnswer
from kb_lsp.evidence.judge import find
from kb_lsp.evidence.origins import Origin, origins
from kb_lsp.evidence.survey import versions_of
from kb_lsp.evidence.verdict import FRESH, Unjudged, Verdict
from kb_lsp.syntax.pins import Pin


def diff(stale: Pin, verdict: Verdict) -> str:
    """The reason, and the changes that touch the anchored lines, as a unified diff. It says so if it has none."""
    lines = [f"# {verdict.reason}."]
    try:
        with versions_of(verdict.repo) as versions:
            for origin in origins(versions, stale) if stale.kind != "file" else ():
                if (found := find(versions, origin)).verdict != FRESH:
                    lines += _changes(origin, found, versions.now.reader(found.path))
    except (NoAnswer, Unjudged) as reason:
        lines.append(f"# The diff can't be shown: {reason}.")
    return "\n".join(lines) + "\n"


def _changes(origin: Origin, found: Found, new: Reader | None) -> list[str]:
    piece, now = origin.piece, found.now
    old_lines, new_lines = ([line.rstrip() for line in side.text.raw] if side else [] for side in (origin.old, new))
    if origin.old is None:
        present = new_lines[now.first - 1 : now.last] if now else []
        return ["# The code as it was confirmed is not on this machine.", *(f"+{line}" for line in present)]
    names = (
        f"{piece.path} at {origin.commit[:7]}" if origin.commit else f"{piece.path} as confirmed",
        f"{found.path} now",
    )
    first = min(
        [
            piece.first,
            *(
                origin.old.line_at(each.span.start)
                for each in origin.old.around(piece.first)[:1]
                if each.line == piece.first
            ),
        ]
    )
    if found.path != piece.path or new is None:  # the rest of the two files has nothing to do with it
        before, after = old_lines[first - 1 : piece.last], new_lines[now.first - 1 : now.last] if now else []
        return list(difflib.unified_diff(before, after, *names, lineterm=""))
    head, *hunks = re.split(r"\n(?=@@ )", "\n".join(difflib.unified_diff(old_lines, new_lines, *names, lineterm="")))
    is_ours = [
        _touches(hunk.split()[1], first, piece.last) or (now and _touches(hunk.split()[2], now.first, now.last))
        for hunk in hunks
    ]
    return [head, *(hunk for hunk, wanted in zip(hunks, is_ours, strict=True) if wanted)]


def _touches(side: str, first: int, last: int) -> bool:
    """`side` is half of a hunk's heading, such as `-3,7`."""
    start, _, size = side[1:].partition(",")
    return int(start) <= last and first <= int(start) + int(size or 1)
