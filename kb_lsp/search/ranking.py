"""Blends meaning and words into a score from 0 to 1. docs/search.md has the measurements behind the numbers."""

import math
import os
from collections.abc import Callable

import numpy as np

from kb_lsp.search.database import Database
from kb_lsp.search.embedding import Model, Vector
from kb_lsp.search.passages import Hit, keywords
from kb_lsp.search.queries import weighted
from kb_lsp.search.vectors import Matrix

_MEANING = 0.65
# A paraphrase that shares no word can still reach 0.5. All scores rise with it, so the order stays.
_MEANING_ALONE = 0.92
_MAX_TERMS = 48
_CANDIDATES = 100
# Raw blends, and the scores that they become.
_WITH_MODEL = ((0, 0.385, 0.58, 1), (0, 0.5, 0.6, 1))
_WORDS_ONLY = ((0, 0.3, 0.55, 1), (0, 0.5, 0.6, 1))


class Ranker:
    """A snapshot of the passages. Make a new one when the database's generation changes."""

    def __init__(self, database: Database, model: Model | None) -> None:
        self._sql, self.model = database.sql, model
        passages = self._sql.execute("SELECT id, is_fact FROM passages ORDER BY id")
        rows = np.fromiter(passages, [("id", np.int64), ("is_fact", bool)])
        self._ids, self._is_fact = rows["id"].copy(), rows["is_fact"]
        self._matrix = Matrix(model.width if model else 1)
        query = "SELECT data FROM passages LEFT JOIN vectors USING (is_fact, digest) ORDER BY passages.id"
        self._matrix.extend(data for (data,) in (self._sql.execute(query) if model else ()))
        self._has_vector = self._matrix.filled if model else np.zeros(len(rows), bool)

    def rank(self, query: str, limit: int, *, facts_only: bool, keep: Callable[[Hit], bool]) -> list[Hit]:
        terms = list(dict.fromkeys(keywords(query)))[:_MAX_TERMS]
        if not terms or not len(self._ids):
            return []
        coverage = self._coverage(terms)
        cosine = self._matrix.cosines(self.model.embed(query)[None])[:, 0] if self.model else np.zeros_like(coverage)
        first = np.where(self._has_vector, _MEANING * cosine + (1 - _MEANING) * coverage, coverage)
        first = np.where(self._is_fact | (not facts_only), first, 0)
        rows = np.argsort(-first)[: max(_CANDIDATES, limit * 8)]
        rows = rows[first[rows] > 0]
        words = (coverage[rows] + self._bm25(terms, self._ids[rows].tolist())) / 2
        blend = _MEANING * cosine[rows] + (1 - _MEANING) * words
        blend += max(0, _MEANING_ALONE * cosine[rows].max(initial=0) - blend.max(initial=0))
        scores = np.where(
            self._has_vector[rows],
            np.interp(blend, *_WITH_MODEL),
            np.interp(words * coverage[rows] ** 0.5, *_WORDS_ONLY),
        )
        return self._hits(dict(zip(self._ids[rows].tolist(), scores.tolist(), strict=True)), keep)[:limit]

    def _coverage(self, terms: list[str]) -> Vector:
        """The share of the query that each passage holds, with rare words counting most."""
        held, total = np.zeros(len(self._ids), np.float32), 0.0
        for term in terms:
            query = "SELECT group_concat(rowid) FROM words WHERE words MATCH ?"
            ids = np.fromstring(self._sql.execute(query, (f'"{term}"',)).fetchone()[0] or "", np.int64, sep=",")
            weight = math.log(1 + (len(held) - len(ids) + 0.5) / (len(ids) + 0.5))
            held[np.searchsorted(self._ids, ids)] += weight
            total += weight
        return held / np.float32(total)

    def _bm25(self, terms: list[str], ids: list[int]) -> Vector:
        """Against the best match, unless even that is weak for a library of this size."""
        among = ",".join(map(str, ids))
        query = f"SELECT rowid, -bm25(words, 1, 0.4) FROM words WHERE words MATCH ? AND +rowid IN ({among})"
        found = dict(self._sql.execute(query, (" OR ".join(f'"{term}"' for term in terms),)))
        strong = max([1.64 * math.log(len(self._ids) + 1), *found.values()])
        return np.array([found.get(each, 0) / strong for each in ids], np.float32)

    def _hits(self, scores: dict[int, float], keep: Callable[[Hit], bool]) -> list[Hit]:
        among = ",".join(map(str, scores))
        columns = "id, path, number, title, confidence, line"
        query = f"SELECT {columns} FROM passages JOIN files USING (path) WHERE id IN ({among})"
        hits = []
        for row, path, number, title, level, line in self._sql.execute(query):
            hits.append(Hit(os.fsdecode(path), number, title, level, weighted(scores[row], level), line))
        best: dict[str, Hit] = {}
        for hit in sorted(filter(keep, hits), key=lambda hit: (-hit.score, hit.path)):
            best.setdefault(hit.path, hit)
        return list(best.values())
