"""Which files a repeated `check` may pass over.

Findings that depend on a file's text alone are remembered with its stamp. A file is checked again if it has
changed, had any other kind of finding, or is `_suspect`: that must hold whenever a rule that looks beyond the
file could fire. The soak benchmark and its test hold this equal to checking everything.
"""

import zlib
from functools import cache
from typing import Any

from kb_lsp.library.phrases import words_of
from kb_lsp.service.store import Store
from kb_lsp.storage.memo import read_memo, write_memo
from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.text import fold

_LOCAL = {"nonstandard-form", "anchor-without-commit", "code-in-statement", "multi-paragraph-statement"}
_MAX_REWORDED = 50

Rows = list[tuple[Any, ...]]


class Recheck:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._library = library = store.library
        self._key = repr((sorted(store.settings.rules.items()), library.layout))
        saved: dict[str, Any] = next(read_memo(library.layout.root, "findings"), {})
        saved = saved if saved.get("key") == self._key else {}
        self._old: dict[str, tuple[int, Rows]] = saved.get("files", {})
        self._new: dict[str, tuple[int, Rows]] = {}
        facts = filter(None, map(library.fact, library.numbers))
        live = {
            zlib.crc32(f"{fact.title}\0{fact.statement}".encode(errors="replace")): fact.statement
            for fact in facts
            if not fact.dead
        }
        self._statements = set(live)
        self._reworded = [live[key] for key in live.keys() - saved.get("statements", set())]
        # In order, since a fact mostly rests on older ones.
        self._sound = {n for n in library.numbers if library.health.is_sound(n) and len(library.files(n)) == 1}
        self._has_spike = cache(library.spike)
        self._cards = cache(library.cards)

    def known(self, path: str) -> Rows | None:
        stamp, rows = self._old.get(path, (None, []))
        if stamp is None or stamp != self._stamp(path) or self._suspect(path):
            return None
        self._new[path] = (stamp, rows)
        return rows

    def note(self, path: str, rows: Rows, codes: set[str]) -> None:
        if codes <= _LOCAL and (stamp := self._stamp(path)) is not None:
            self._new[path] = (stamp, rows)

    def save(self) -> None:
        if self._new != self._old or self._reworded:
            everything = {"key": self._key, "files": self._new, "statements": self._statements}
            list(write_memo(self._library.layout.root, "findings", [everything]))

    def _stamp(self, path: str) -> int | None:
        return self._store.disk.seen.get(path, (None,))[0]

    def _suspect(self, path: str) -> bool:
        library, insights, entry = self._library, self._store.insights, self._library.entries[path]
        if not self._sound.issuperset(entry.cites or ()):
            return True
        if entry.kind is not Kind.FACT:
            return self._may_copy(path)
        summary, number = library.summary(path), entry.number
        if number not in self._sound or path in insights.similar or path in insights.stale:
            return True
        lists = ([library.summary(card) for card in self._cards(name)] for name in summary.cards)
        is_listed = all(cards and all(number in card.depends_on for card in cards) for cards in lists)
        return not is_listed or not all(map(self._has_spike, summary.spikes))

    def _may_copy(self, path: str) -> bool:
        if not self._reworded or len(self._reworded) > _MAX_REWORDED:
            return bool(self._reworded)
        text = fold(self._library.document(path).text)
        return any(sum(word in text for word in words) >= 0.7 * len(words) for words in map(words_of, self._reworded))
