"""The questions that a library answers, and which files a change to one of them affects."""

import os
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator

from kb_lsp.library.catalog import Catalog, Entry, Source
from kb_lsp.library.graph import Health, reach
from kb_lsp.library.layout import Layout, spike_key
from kb_lsp.library.summary import Summary
from kb_lsp.syntax.card import card_key
from kb_lsp.syntax.document import Document, Kind


class Library(Catalog):
    def __init__(self, layout: Layout, source: Source) -> None:
        super().__init__(layout, source)
        self.health = Health(self.dependencies, self.is_dead)
        self.repinned = True  # the anchors to check, or the places to look for them, have changed
        self.reworded = False  # a Statement has changed, so any spike or card may now copy one
        self._numbers: list[int] = []  # sorted on first use

    # Changes

    def list_some(self) -> None:
        super().list_some()
        self.health = Health(self.dependencies, self.is_dead)  # an ID may have gained a second file

    def replace(self, path: str, doc: Document | None) -> set[str]:
        """Takes in a file's new text, or its removal. Returns the files whose findings may have changed."""
        old = self._remove(path)
        new = self._take(doc) if doc and doc.kind is not Kind.OTHER else None
        if (entry := new or old) is None:
            return {path}
        self.repinned |= _differ(old, new, "pins", "repo", "dead", unknown=Summary())
        if entry.kind is Kind.SPIKE:
            return {path, *(() if old and new else self._referring.get((Kind.SPIKE, spike_key(path)), ()))}
        if entry.kind is Kind.CARD:
            ids = {each.card for each in (old, new) if each}
            if len(ids) == 1 and not _differ(old, new, "depends_on", "broken"):
                return {path}
            return {path}.union(*(self._referring.get((Kind.CARD, card_key(each)), ()) for each in ids))
        affected = {path}
        if _differ(old, new, "title", "statement", "confidence"):
            self.reworded = True
            affected.update(self.buffers)
        if entry.number is not None and _differ(old, new, "dead", "depends_on"):
            self._sort_in(entry.number)
            self.health = Health(self.dependencies, self.is_dead)
            rested_on = {other for each in (old, new) if each and each.summary for other in each.summary.depends_on}
            affected |= self._connected_to(entry.number, rested_on) if self.indexed else set(self.buffers)
        return affected

    def _connected_to(self, number: int, rested_on: set[int]) -> set[str]:
        """What cites a fact, what rests on it, and the invalidated facts whose Cascade it belongs in."""
        below = rested_on.union(*(reach(other, self.dependencies) for other in rested_on))
        dead = (other for other in below if any(self.summary(path).dead for path in self.files(other)))
        return self.citing(number).union(*map(self.files, {number, *self.cascade(number), *dead}))

    def _sort_in(self, number: int) -> None:
        if self._numbers:
            del self._numbers[bisect_left(self._numbers, number) : bisect_right(self._numbers, number)]
            if self.files(number):
                insort(self._numbers, number)

    # Questions

    @property
    def numbers(self) -> list[int]:
        self.finish_listing()
        if len(self._numbers) != len(self.files_by_number):
            self._numbers = sorted(self.files_by_number)
        return self._numbers

    def numbers_between(self, first: int, last: int) -> list[int]:
        return self.numbers[bisect_left(self.numbers, first) : bisect_right(self.numbers, last)]

    def next_numbers(self) -> Iterator[int]:
        """Free IDs after the highest in use. One that is already cited means some other fact."""
        number = self.numbers[-1] if self.numbers else 0
        while True:
            number += 1
            if not self.citing(number):
                yield number

    def paths(self, kind: Kind) -> list[str]:
        self.finish_listing()
        return [path for path, entry in self.entries.items() if entry.kind is kind]

    def facts_saying(self, statement: str) -> list[str]:
        if not (words := statement.split()):
            return []
        self.finish_index()
        word = max(words, key=len).encode(errors="replace")  # a packed summary without it need not be unpacked
        facts = (
            path for path, each in self.entries.items() if each.number is not None and word in (each.packed or word)
        )
        return [path for path in facts if words[0] in (said := self.summary(path).statement) and said.split() == words]

    def is_dead(self, number: int) -> bool:
        """Of a duplicated ID, only if every file says so."""
        files = self.files(number)
        return bool(files) and all(self.summary(path).dead for path in files)

    def dependencies(self, number: int) -> tuple[int, ...]:
        if len(files := self.files(number)) == 1:
            return self.summary(files[0]).depends_on
        return tuple(dict.fromkeys(other for path in files for other in self.summary(path).depends_on))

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
        self.finish_listing()
        path = self.layout.spike_path(ref)
        if path in self.entries:
            return path
        folder, bare = os.path.dirname(path), "/" not in ref
        for other in sorted(self._spikes.get(spike_key(path), ())):
            if bare or os.path.dirname(other) == folder:
                return other
        return path if self.source.exists(path) else None


def _differ(old: Entry | None, new: Entry | None, *fields: str, unknown: Summary | None = None) -> bool:
    """Whether two versions of a file differ in these fields. One that is absent or unread counts as `unknown`."""
    before, after = ((entry and entry.summary) or unknown for entry in (old, new))
    return not before or not after or any(getattr(before, name) != getattr(after, name) for name in fields)
