"""The built-in search. It rebuilds a damaged cache, and answers by keyword while it has no model."""

import math
import os
import sqlite3
from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from kb_lsp.search.database import VERSION, Database
from kb_lsp.search.fetch import ModelFiles, NoModel, discard_if_damaged
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Query
from kb_lsp.storage.places import library_cache
from kb_lsp.storage.settings import Settings
from kb_lsp.syntax.fact import DEAD
from kb_lsp.syntax.ids import find_mentions
from kb_lsp.syntax.text import digest

if TYPE_CHECKING:
    from kb_lsp.search.embedding import Model
    from kb_lsp.search.ranking import Ranker
    from kb_lsp.search.vectors import Vectors

Result = TypeVar("Result")

_BATCH = 8
_REFILLED = 200


class Index:
    def __init__(self, settings: Settings, *, most_outdated: float = math.inf) -> None:
        """A question raises Behind rather than read more than `most_outdated` changed files."""
        self.settings, self.layout, self._most_outdated = settings, settings.layout(), most_outdated
        self.model: Model | None = None
        self.no_model = "" if settings.search_semantic else "`semantic` is off"  # why, once that is known
        self._open()

    def _open(self, *, in_memory: bool = False) -> None:
        name = f"search-{VERSION}-{digest(self.settings.search_model)[:8]}.sqlite"
        self._database = Database("" if in_memory else os.path.join(library_cache(self.layout.root), name))
        self._is_synced = False
        self._vectors: Vectors | None = None
        self._ranker: tuple[object, Ranker] | None = None
        self._queue = array("q")  # passages to embed, from the end

    def _safely(self, action: Callable[[], Result]) -> Result:
        try:
            if self._database.is_gone:
                raise sqlite3.DatabaseError("the cache was deleted")
            return self._synced(action)
        except (sqlite3.DatabaseError, ValueError, TypeError, IndexError):  # the last three: rows that are garbage
            try:
                return self._afresh(action, in_memory=False)
            except sqlite3.OperationalError:  # the disk is full
                return self._afresh(action, in_memory=True)

    def _afresh(self, action: Callable[[], Result], *, in_memory: bool) -> Result:
        self._database.discard()
        self._open(in_memory=in_memory)
        self._synced(self._refill)
        return action()

    def _refill(self) -> None:
        """A small library gets its vectors back at once. A large one's are left to whoever calls `embed_some`."""
        if self.model:
            self._queue = self._database.unembedded(facts_only=False)
            self._embed(_REFILLED)

    def _embed(self, count: int) -> None:
        self._get_vectors().add(self._queue[-count:])
        del self._queue[-count:]
        if not self._queue:
            self._get_vectors().prune()

    @property
    def left(self) -> int:
        """How many passages are queued for embedding."""
        return len(self._queue) if self.model else 0

    def _synced(self, action: Callable[[], Result]) -> Result:
        if not self._is_synced:
            self._database.prepare()
            self._database.sync(self.settings.layout(), self._most_outdated)
            self._is_synced = True
        return action()

    def note_change(self) -> None:
        """The next question looks at the disk first."""
        self._is_synced = False

    def use_model(self, get: Callable[[], ModelFiles]) -> bool:
        if self.model is None and self.settings.search_semantic:
            try:
                self.model, self.no_model = self._load(get), ""
                self._safely(self._get_vectors)
            except NoModel as reason:
                self.no_model = str(reason)
        return self.model is not None

    def _load(self, get: Callable[[], ModelFiles]) -> "Model":
        files = get()
        from kb_lsp.search.embedding import Model

        try:
            return Model(files)
        except NoModel:
            if not discard_if_damaged(self.settings.search_model, files):
                raise
        return Model(get())

    def _get_vectors(self) -> "Vectors":
        from kb_lsp.search.vectors import Vectors

        assert self.model
        self._vectors = self._vectors or Vectors(self._database, self.model)
        return self._vectors

    def plan_embedding(self, *, facts_only: bool = False) -> int:
        """Queues the passages that have no vector, and counts them."""
        self._queue = self._safely(lambda: self._database.unembedded(facts_only=facts_only))
        return len(self._queue)

    def embed_some(self) -> int:
        """Embeds a few queued passages, and returns how many are left."""
        self._safely(lambda: self._embed(_BATCH))
        return len(self._queue)

    def similar(self) -> list[tuple[str, str, str, str]]:
        return self._safely(lambda: self._database.similar())

    def search(self, query: Query) -> list[Hit]:
        return self._safely(lambda: self._search(query))

    def _search(self, query: Query) -> list[Hit]:
        from kb_lsp.search.ranking import Ranker

        def keep(hit: Hit) -> bool:
            return hit.score >= query.min_score and not (query.live_only and hit.confidence == DEAD)

        with self._database.transaction("DEFERRED"):
            model = None if query.keyword else self.model
            key = (self._database.generation, model)
            if self._ranker is None or self._ranker[0] != key:
                self._ranker = None  # first, or both would be in memory
                self._ranker = (key, Ranker(self._database, model))
            rank = self._ranker[1].rank
            hits = [
                hit for text in query.texts for hit in rank(text, query.limit, facts_only=query.facts_only, keep=keep)
            ]
        return query.merge(self.named(query), hits)

    def named(self, query: Query) -> list[Hit]:
        """The facts whose IDs are in the query."""
        select = "SELECT path, number, title, confidence FROM files WHERE number = ?"
        numbers = [mention.number for mention in find_mentions(query.texts[0])] if query.by_id else []
        rows = self._safely(lambda: [row for n in numbers for row in self._database.sql.execute(select, (n,))])
        return [Hit(os.fsdecode(path), number, title, level, 1.0) for path, number, title, level in rows]

    def files(self) -> dict[str, Hit]:
        def read() -> dict[str, Hit]:
            rows = self._database.sql.execute("SELECT path, number, title, confidence FROM files")
            return {os.fsdecode(path): Hit(os.fsdecode(path), n, title, level, 0.0) for path, n, title, level in rows}

        return self._safely(read)
