"""Blends meaning and words into a score from 0 to 1. docs/search.md has the measurements behind the numbers."""

import math
import os
from collections.abc import Callable

import numpy as np

from kb_lsp.search.database import Database
from kb_lsp.search.model import Model, Vector
from kb_lsp.search.passages import Hit, keywords
from kb_lsp.search.queries import DEAD_WEIGHT
from kb_lsp.search.vectors import Matrix
from kb_lsp.syntax.fact import DEAD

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
        data = "(SELECT data FROM vectors v WHERE v.digest = p.digest AND v.is_fact = p.is_fact)" if model else "NULL"
        rows = self._sql.execute(f"SELECT id, is_fact, {data} FROM passages p ORDER BY id").fetchall()
        self._ids = np.array([row[0] for row in rows], np.int64)
        self._is_fact = np.array([row[1] for row in rows], bool)
        self._has_vector = np.array([row[2] is not None for row in rows], bool)
        self._matrix = Matrix(model.width if model else 1)
        self._matrix.extend(row[2] for row in rows)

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
        hits = [
            Hit(
                os.fsdecode(path),
                number,
                title,
                level,
                round(scores[row] * (DEAD_WEIGHT if level == DEAD else 1), 4),
                line,
            )
            for row, path, number, title, level, line in self._sql.execute(query)
        ]
        best: dict[str, Hit] = {}
        for hit in sorted(filter(keep, hits), key=lambda hit: (-hit.score, hit.path)):
            best.setdefault(hit.path, hit)
        return list(best.values())
