"""Finds facts by the beginnings of their words, fast enough for every keystroke."""

import re
from collections.abc import Callable, Iterator

from kb_lsp.syntax.text import fold

_BUCKET = 256
_NOT_WORD = re.compile(r"[\W_]+")

Texts = Callable[[int], tuple[str, str] | None]


class Words:
    """Facts are lines in a few long strings, which C searches far faster than Python loops over facts.

    `texts` gives a fact's name (title, slug and tags) and its statement.
    """

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._buckets: dict[int, tuple[str, str]] = {}
        self._outdated: set[int] = set()

    def forget(self, number: int) -> None:
        self._outdated.add(number // _BUCKET)

    def refresh_one(self) -> bool:
        """False if all was up to date."""
        if not self._outdated:
            return False
        bucket = self._outdated.pop()
        names, wholes = [], []
        for number in reversed(range(bucket * _BUCKET, (bucket + 1) * _BUCKET)):
            if texts := self._texts(number):
                name, statement = (_NOT_WORD.sub(" ", fold(text)) for text in texts)
                names.append(f"\n{number}: {name}")
                wholes.append(f"{names[-1]} {statement}")
        self._outdated.discard(bucket)  # reading a fact for its words is no change to it
        self._buckets[bucket] = ("".join(names) + "\n", "".join(wholes) + "\n")
        return True

    def find(self, words: list[str]) -> Iterator[int]:
        """Facts with all the words: first those that have them in their name, and the newest first."""
        while self.refresh_one():
            pass
        # Scripts without spaces have no word beginnings.
        wanted = [word if word > "\u0e00" else f" {word}" for word in sorted(words, key=len, reverse=True)]
        seen = set()
        for part in (0, 1):
            for bucket in sorted(self._buckets, reverse=True):
                text, end = self._buckets[bucket][part], 0
                while (at := text.find(wanted[0], end)) >= 0:
                    start, end = text.rfind("\n", 0, at) + 1, text.index("\n", at)
                    number, _, line = text[start:end].partition(":")
                    if number not in seen and all(word in line for word in wanted):
                        seen.add(number)
                        yield int(number)
