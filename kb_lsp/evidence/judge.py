"""The verdict on one anchor in one repository."""

import contextlib
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kb_lsp.evidence.following import Code, Followed, follow, match_lines
from kb_lsp.evidence.git import NoAnswer, Repo
from kb_lsp.evidence.trees import Tree
from kb_lsp.evidence.verdict import CHANGED, DELETED, FRESH, UNKNOWN, Verdict
from kb_lsp.syntax.pins import Pin
from kb_lsp.syntax.text import digest, one_line

_MAX_FILES = 300
_TELLING = 40  # characters; less than this could turn up in another file by chance


class Piece(NamedTuple):
    """Anchored lines, as they were."""

    path: str
    code: Code
    part: range
    is_block: bool


class Judge:
    def __init__(self, repo: Repo, at: str = "") -> None:
        """It judges the working tree, or the commit `at`."""
        self.repo, self.now = repo, Tree(repo, at)
        self._trees: dict[str, Tree] = {}
        self._matches: dict[tuple[Code, Code], dict[int, int]] = {}
        self._versions: dict[str, Code] = {}

    def tree(self, commit: str) -> Tree:
        return self._trees.setdefault(commit, Tree(self.repo, commit))

    def pieces(self, pin: Pin, commit: str) -> list[Piece]:
        """For a commit alone, the lines that it added."""
        then = self.tree(commit)
        if pin.kind == "commit":
            added = self.repo.added(commit)
            if len(added) > _MAX_FILES:
                raise NoAnswer("the commit is too large to anchor anything")
            runs = [(path, first, last) for path, hunks in added.items() for first, last in hunks]
        elif (path := then.locate(pin.text)) is None:
            raise NoAnswer(f"{pin.text} is not in {commit[:7]}")
        else:
            runs = [(path, pin.first, pin.last or pin.first)]
        pieces = []
        for path, first, last in runs:
            if (code := then.code(path)) and (part := code.indexes(first, last)):
                is_block = pin.kind == "place" and not pin.last
                pieces.append(Piece(path, code, code.block(part.start) if is_block else part, is_block))
        if not pieces:
            raise NoAnswer(f"there is no code there in {commit[:7]}")
        return pieces

    def lines(self, pin: Pin, commit: str) -> Verdict:
        pieces = self.pieces(pin, commit)
        found = [(piece, *self.find(piece, commit)) for piece in pieces]
        piece, path, followed = next((each for each in found if each[2].verdict != FRESH), found[0])
        code = self.now.code(path)
        first, last = (code.numbers[followed.part[at]] if code and followed.part else None for at in (0, -1))
        now = "\n".join(new.text(each[2].part) for each in found if (new := self.now.code(each[1])))
        verdict = Verdict(FRESH, "unchanged", self.repo.top, path, first, last, digest(now))
        if followed.verdict == FRESH:
            has_moved = (path, first) != (piece.path, piece.code.numbers[piece.part.start])
            return verdict._replace(reason=f"unchanged, now at {path}:{first}") if has_moved else verdict
        is_gone = all(each[2].verdict == DELETED for each in found)
        if pin.kind == "commit":  # every piece, so that reconfirming loses none
            spans = [
                (at, new.numbers[f.part[0]], new.numbers[f.part[-1]])
                for _, at, f in found
                if f.part and (new := self.now.code(at))
            ]
            verdict = verdict._replace(places=", ".join(f"`{Pin('place', *span).label}`" for span in spans))
        what = f"Lines that {commit[:7]} added to {path}" if pin.kind == "commit" else f"The code at {pin.label}"
        what = path if code is None else what
        how = ("was" if what.startswith(("The", path)) else "were") + (" deleted" if first is None else " changed")
        reason = f"{what} {how} {self._cause(piece, path, commit)}".rstrip()
        return verdict._replace(verdict=DELETED if is_gone else CHANGED, reason=reason)

    def _follow(self, piece: Piece, new: Code) -> Followed:
        key = (piece.code, new)
        if key not in self._matches:
            self._matches[key] = match_lines(piece.code.lines, new.lines)
        return follow(piece.code, piece.part, new, self._matches[key], is_block=piece.is_block)

    def find(self, piece: Piece, commit: str) -> tuple[str, Followed]:
        """The file that holds the lines now, and what has become of them."""
        path = piece.path if self.now.code(piece.path) else self._renamed(piece, commit) or piece.path
        new = self.now.code(path)
        followed = self._follow(piece, new) if new else Followed(DELETED)
        text = piece.code.text(piece.part)
        is_absent = followed.verdict == DELETED or (new and piece.code.lines[piece.part.start] not in new.lines)
        if (
            followed.verdict != FRESH
            and is_absent
            and len(text) >= _TELLING
            and (len(piece.part) > 1 or not piece.code.depth(piece.part.start))
        ):
            for other, code in self._candidates(piece, commit):
                old = self.tree(commit).code(other) if code.find(text) else code
                if other != path and len(code.find(text)) > (len(old.find(text)) if old else 0):
                    return other, Followed(FRESH, code.find(text)[-1])
        return path, followed

    def _candidates(self, piece: Piece, commit: str) -> Iterator[tuple[str, Code]]:
        ending = os.path.splitext(piece.path)[1]
        names = self.now.newcomers(commit)
        likely = (path for path in names if path.endswith(ending) or names[path] == piece.path)
        for path in islice(sorted(likely, key=lambda path: names[path] != piece.path), _MAX_FILES):
            with contextlib.suppress(NoAnswer):
                if code := self.now.code(path):
                    yield path, code

    def _renamed(self, piece: Piece, commit: str) -> str | None:
        """git's guess, or else the new file that shares most lines: the rename may not be committed yet."""
        old, existed, best = set(piece.code.lines), set(self.tree(commit).paths()), (0.5, "")
        for path, code in self._candidates(piece, commit):
            if self.now.newcomers(commit)[path] == piece.path:
                return path
            if path not in existed:
                best = max(best, (len(old.intersection(code.lines)) / len(old), path))
        return best[1] or None

    def _cause(self, piece: Piece, path: str, commit: str) -> str:
        """The commit at which the lines stopped being as they were, found by halving."""

        def is_stale(blob: str) -> bool:
            if blob not in self._versions:
                self._versions[blob] = Code(self.repo.read(blob) or b"")
            return self._follow(piece, self._versions[blob]).verdict != FRESH

        if self.now.commit:
            return ""
        at_head = self.tree(self.repo.head).code(path) or self.tree(self.repo.head).code(piece.path)
        if at_head and self._follow(piece, at_head).verdict == FRESH:
            return "by an edit that is not committed"
        history = [each for each in self.repo.history(commit) if each.path in (path, piece.path)]
        history = [each for each in history if each.blob.strip("0") or each.path == path]  # a rename deletes no code
        index = bisect_left(history, True, key=lambda revision: is_stale(revision.blob))
        if index == len(history):
            return f"between {commit[:7]} and this checkout"
        return f"in {history[index].commit} ({one_line(history[index].subject, 60)})"

    def names(self, pins: list[Pin]) -> dict[Pin, Verdict]:
        """Those that exist here, or once did. One that this repository never had is no business of its."""
        words = {pin: re.split(r"::|[./#]", pin.text)[-1] for pin in pins}
        found = self.repo.find_words(sorted(set(filter(None, words.values()))), self.now.commit) if pins else {}
        verdicts = {}
        for pin, word in words.items():
            if "." in pin.text and "::" not in pin.text and (path := self.now.locate(pin.text)):
                verdicts[pin] = Verdict(FRESH, "the file exists", self.repo.top, path, 1, 1)
            elif len(word) < 4:
                verdicts[pin] = Verdict(UNKNOWN, "the name is too short to look for")
            elif places := [place for place in found.get(word, [])[:50] if self._stands_alone(word, *place)]:
                path, line = min(places, key=lambda place: not self._defines(word, *place))
                verdicts[pin] = Verdict(FRESH, "the name exists", self.repo.top, path, line, line)
            elif pin.commit and word not in self.repo.find_words([word], pin.commit):
                verdicts[pin] = Verdict(UNKNOWN, f"{pin.text} is not in {pin.commit[:7]}")
            elif self.repo.head and (last := self.repo.last_to_touch(word)):
                is_committed = word not in self.repo.find_words([word], self.repo.head)
                how = (
                    f"in {last[:7]} ({one_line(last.partition(' ')[2], 60)})"
                    if is_committed
                    else "by an edit that is not committed"
                )
                verdicts[pin] = Verdict(DELETED, f"{pin.text} was removed {how}", self.repo.top, now="gone")
        return verdicts

    def _has(self, pattern: str, path: str, line: int) -> bool:
        with contextlib.suppress(NoAnswer):
            code = self.now.code(path)
            return bool(code and re.search(pattern, "".join(code.raw[line - 1 : line])))
        return True

    def _defines(self, word: str, path: str, line: int) -> bool:
        return self._has(rf"\b(?:def\w*-?|fn|fun|func\w*|class|void|it|test)\W+{re.escape(word)}", path, line)

    def _stands_alone(self, word: str, path: str, line: int) -> bool:
        """git takes a hyphen for the end of a word, and a Lisp does not."""
        return self._has(rf"(?<!\w-){re.escape(word)}(?!-\w)", path, line)
