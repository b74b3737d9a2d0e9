"""All files, known in three steps: names at once, then citations (the index), then summaries.

A question reads just the files that it needs. One that needs a whole step finishes it first, so a
caller that must not wait asks `indexed` or `summarized` beforehand.
"""

import os
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, TypeVar

from kb_lsp.library.graph import Health, reach
from kb_lsp.library.layout import Layout, spike_key
from kb_lsp.library.phrases import Phrases
from kb_lsp.library.recent import Recent
from kb_lsp.library.summary import Summary, summarize
from kb_lsp.library.words import Words
from kb_lsp.syntax.card import card_id, card_key
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.ids import number_in_name, slug_in_name

_FEW = 200  # so many files can be read within a keystroke

Key = TypeVar("Key")


class Source(Protocol):
    """The disk, as far as the library needs it."""

    def read(self, path: str, kind: Kind) -> Document: ...
    def recall(self, path: str) -> tuple[tuple[int, ...], str, bytes] | None: ...
    def exists(self, path: str) -> bool: ...
    def is_link(self, path: str) -> bool: ...


@dataclass(slots=True)
class Entry:
    kind: Kind
    number: int | None
    cites: tuple[int, ...] | None = None
    card: str = ""
    summary: Summary | None = None
    packed: bytes = b""  # the summary as an earlier run left it, until it is needed


class Library:
    def __init__(self, layout: Layout, source: Source) -> None:
        self.layout, self.source = layout, source
        self.entries: dict[str, Entry] = {}
        self.buffers: dict[str, Document] = {}
        self.files_by_number: dict[int, list[str]] = {}
        self._citing: dict[int, set[str]] = defaultdict(set)
        self._cards: dict[str, set[str]] = defaultdict(set)
        self._spikes: dict[str, set[str]] = defaultdict(set)
        self._referring: dict[str, set[str]] = defaultdict(set)
        self._unindexed: set[str] = set()
        self._unsummarized: set[str] = set()
        self._recent = Recent()
        self._numbers: list[int] | None = None
        self.health = self._new_health()
        self.words = Words(self._texts)
        self.phrases = Phrases(self._live_statement)
        self.tags: Counter[str] = Counter()
        self.repinned = False  # the anchors to check, or the places to look for them, have changed
        self.reworded = False  # a Statement has changed, so any spike or card may now copy one

    # Changing it

    def add(self, files: Iterable[tuple[str, Kind]]) -> None:
        """Makes files known by name alone. The first hover waits for this loop."""
        added, by_number, fact, numbers = {}, self.files_by_number, Kind.FACT, []
        for path, kind in files:
            number = number_in_name(path[path.rfind(os.sep) + 1 :]) if kind is fact else None
            added[path] = Entry(kind, number)
            if number is not None:
                by_number[number] = sorted([*by_number[number], path]) if number in by_number else [path]
                numbers.append(number)
            elif kind is Kind.SPIKE:
                self._spikes[spike_key(path)].add(path)
        self.words.forget(*numbers)
        self._numbers = None
        self.entries |= added
        self._unindexed.update(added)
        self._unsummarized.update(added)

    def remove(self, path: str) -> Entry | None:
        self._recent.drop(path)
        entry = self.entries.pop(path, None)
        if entry is None:
            return None
        if entry.number is not None:
            self.words.forget(entry.number)
            self.phrases.forget(entry.number)
            self.files_by_number[entry.number].remove(path)
            if not self.files_by_number[entry.number]:
                del self.files_by_number[entry.number]
                self._numbers = None
        for number in entry.cites or ():
            _discard(self._citing, number, path)
        for tag in entry.summary.tags if entry.summary else ():
            self.tags[tag] -= 1
            if not self.tags[tag]:
                del self.tags[tag]
        for key in self._ref_keys(entry.summary or Summary()):
            _discard(self._referring, key, path)
        _discard(self._cards, card_key(entry.card), path)
        _discard(self._spikes, spike_key(path), path)
        self._unindexed.discard(path)
        self._unsummarized.discard(path)
        return entry

    def replace(self, path: str, doc: Document | None) -> set[str]:
        """Takes in a file's new text, or its removal. Returns the files whose findings may have changed."""
        numbers, known = self._numbers, len(self.files_by_number)
        old, new = self.remove(path), None
        if doc and doc.kind is not Kind.OTHER:
            self.add([(path, doc.kind)])
            new = self.entries[path]
            if path not in self.buffers:
                self._recent.keep(doc)
            self._index(path)
            self.summary(path)
        if len(self.files_by_number) == known:
            self._numbers = numbers
        entry = new or old
        if entry is None:
            return {path}
        before, after = old.summary if old else None, new.summary if new else None
        was, now = ((each.pins, each.repo, each.dead) for each in (before or Summary(), after or Summary()))
        self.repinned |= was != now
        if entry.kind is Kind.FACT:
            is_reworded = not before or not after or before[:3] != after[:3]
            self.reworded |= is_reworded
            return {path, *(self.buffers if is_reworded else ()), *self._touched_by_fact(entry.number, before, after)}
        if entry.kind is Kind.SPIKE:
            return {path} | (set() if old and new else self._referring.get("spike " + spike_key(path), set()))
        same = old and new and before and after and old.card == new.card and before[3:] == after[3:]
        keys = [] if same else ["card " + card_key(version.card) for version in (old, new) if version]
        return {path}.union(*(self._referring.get(key, ()) for key in keys))

    def _touched_by_fact(self, number: int | None, before: Summary | None, after: Summary | None) -> set[str]:
        same = before and after and (before.dead, before.depends_on) == (after.dead, after.depends_on)
        if number is None or same:
            return set()
        self.health = self._new_health()
        if not self.indexed:
            return set(self.buffers)
        below = {number}
        for dependency in {*(before or Summary()).depends_on, *(after or Summary()).depends_on}:
            below |= {dependency, *reach(dependency, self.dependencies)}
        facts = {number, *self.cascade(number), *(n for n in below if any(self.summary(p).dead for p in self.files(n)))}
        return self.citing(number).union(*(self.files_by_number.get(fact, ()) for fact in facts))

    def _new_health(self) -> Health:
        return Health(self.dependencies, self.is_dead)

    # Reading files

    def document(self, path: str) -> Document:
        kind = self.entries[path].kind if path in self.entries else Kind.OTHER
        return self.buffers.get(path) or self._recent.get(path) or self._recent.keep(self.source.read(path, kind))

    def summary(self, path: str) -> Summary:
        entry = self.entries[path]
        if entry.summary is None and entry.packed:
            packed, entry.packed = entry.packed, b""
            return self._set_summary(path, Summary.unpack(packed))
        if entry.summary is None:
            return self._set_summary(path, Summary() if entry.kind is Kind.SPIKE else summarize(self.document(path)))
        return entry.summary

    def _set_summary(self, path: str, summary: Summary) -> Summary:
        self.entries[path].summary = summary
        self._unsummarized.discard(path)
        if (number := self.entries[path].number) is not None:
            self.words.forget(number)
            self.phrases.forget(number)
        for tag in summary.tags:
            self.tags[tag] += 1
        for key in self._ref_keys(summary):
            self._referring[key].add(path)
        return summary

    def _ref_keys(self, summary: Summary) -> list[str]:
        return [
            *(_spike_ref_key(self.layout, ref) for ref in summary.spikes),
            *("card " + card_key(c) for c in summary.cards),
        ]

    def _index(self, path: str, *, keep: bool = False) -> None:
        entry = self.entries[path]
        doc = self.buffers.get(path) or self._recent.get(path)
        if doc is None and entry.summary is None and (recalled := self.source.recall(path)):
            cites, card, entry.packed = recalled
            return self._set_citations(path, cites, card)
        doc = doc or (self.document(path) if keep else self.source.read(path, entry.kind))
        cites = tuple({mention.number for mention in doc.citations} - {entry.number})
        return self._set_citations(path, cites, card_id(doc) if entry.kind is Kind.CARD else "")

    def _set_citations(self, path: str, cites: tuple[int, ...], card: str) -> None:
        entry = self.entries[path]
        entry.cites, entry.card = cites, card
        self._unindexed.discard(path)
        for number in cites:
            self._citing[number].add(path)
        if card:
            self._cards[card_key(card)].add(path)

    @property
    def indexed(self) -> bool:
        return not self._unindexed

    @property
    def summarized(self) -> bool:
        return not self._unindexed and not self._unsummarized

    @property
    def unread(self) -> int:
        return len(self._unindexed) + len(self._unsummarized)

    def read_one(self) -> bool:
        """One more step towards knowing everything. False if there was none left."""
        if self._unindexed:
            self._index(self._unindexed.pop())
        elif self._unsummarized:
            self.summary(self._unsummarized.pop())
        else:
            return self.words.refresh_one() or self.phrases.refresh_one()
        return True

    def finish_index(self) -> None:
        while self._unindexed:
            self._index(self._unindexed.pop())

    def finish_summaries(self) -> None:
        while self._unsummarized:
            path = self._unsummarized.pop()
            if path in self._unindexed:
                self._index(path, keep=True)
            self.summary(path)
        self.finish_index()

    # Questions

    @property
    def numbers(self) -> list[int]:
        if self._numbers is None:
            self._numbers = sorted(self.files_by_number)
        return self._numbers

    def numbers_between(self, first: int, last: int) -> list[int]:
        return self.numbers[bisect_left(self.numbers, first) : bisect_right(self.numbers, last)]

    def _texts(self, number: int) -> tuple[str, str, str] | None:
        """Until a fact has been read, its slug stands in for its words."""
        if not (files := self.files(number)):
            return None
        summary = self.entries[files[0]].summary or (self.summary(files[0]) if len(self.entries) < _FEW else Summary())
        return summary.title, " ".join([slug_in_name(os.path.basename(files[0])), *summary.tags]), summary.statement

    def _live_statement(self, number: int) -> str:
        summary = self.fact(number)
        return summary.statement if summary and not summary.dead else ""

    def files(self, number: int) -> list[str]:
        return self.files_by_number.get(number, [])

    def fact(self, number: int) -> Summary | None:
        files = self.files_by_number.get(number)
        return self.summary(files[0]) if files else None

    def paths(self, kind: Kind) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.kind is kind]

    def facts_saying(self, statement: str) -> list[str]:
        if not (words := statement.split()):
            return []
        self.finish_index()
        word = max(words, key=len).encode(errors="replace")
        facts = (
            path for path, entry in self.entries.items() if entry.number is not None and word in (entry.packed or word)
        )
        return [path for path in facts if words[0] in (said := self.summary(path).statement) and said.split() == words]

    def is_dead(self, number: int) -> bool:
        """Of a duplicated ID, only if every file says so."""
        files = self.files(number)
        return bool(files) and all(self.summary(path).dead for path in files)

    def dependencies(self, number: int) -> list[int]:
        return list(dict.fromkeys(other for path in self.files(number) for other in self.summary(path).depends_on))

    def citing(self, number: int) -> set[str]:
        """The other files that cite a fact."""
        self.finish_index()
        return self._citing.get(number, set())

    def dependents(self, number: int) -> list[int]:
        facts = ((path, self.entries[path].number) for path in self.citing(number))
        return sorted({other for path, other in facts if other is not None and number in self.summary(path).depends_on})

    def cascade(self, number: int) -> list[int]:
        return sorted(reach(number, self.dependents))

    def cards(self, identifier: str) -> list[str]:
        """The cards with this ID: those that spell it the same, and are not archived, if there are such."""
        self.finish_index()
        found = sorted(self._cards.get(card_key(identifier), ()))
        found = [path for path in found if self.entries[path].card == identifier] or found
        return [path for path in found if not self.layout.is_archived(path)] or found

    def spike(self, ref: str) -> str | None:
        """The file that a ref names. A bare file name may be in any subfolder."""
        path = self.layout.spike_path(ref)
        if path in self.entries:
            return path
        folder, bare = os.path.dirname(path), "/" not in ref
        for other in sorted(self._spikes.get(spike_key(path), ())):
            if bare or os.path.dirname(other) == folder:
                return other
        return path if self.source.exists(path) else None

    def next_numbers(self) -> Iterator[int]:
        """Free IDs after the highest in use. One that is already cited means some other fact."""
        number = self.numbers[-1] if self.numbers else 0
        while True:
            number += 1
            if not self.citing(number):
                yield number


@lru_cache(maxsize=16384)
def _spike_ref_key(layout: Layout, ref: str) -> str:
    return "spike " + spike_key(layout.spike_path(ref))


def _discard(index: dict[Key, set[str]], key: Key, path: str) -> None:
    if key in index:
        index[key].discard(path)
        if not index[key]:
            del index[key]
