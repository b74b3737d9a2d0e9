"""Vectors, cached by content as bytes, and the pairs of facts whose vectors nearly agree."""

from collections.abc import Iterable

import numpy as np

from kb_lsp.search.database import Database
from kb_lsp.search.model import Model, Vector

SIMILAR = 0.85  # cosine; chosen for precision, see docs/search.md

_BLOCK = 2048
_MAX_PAIRS = 8


def _pack(vector: Vector) -> bytes:
    return np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


class Matrix:
    """Rows stay one byte a number, a quarter of the memory, and are widened a block at a time."""

    def __init__(self, width: int) -> None:
        self._rows = np.zeros((0, width), np.int8)
        self._lengths = np.zeros(0, np.float32)

    def extend(self, packed: Iterable[bytes | None]) -> None:
        width = self._rows.shape[1]
        rows = np.frombuffer(b"".join(data or bytes(width) for data in packed), np.int8).reshape(-1, width)
        lengths = [
            np.linalg.norm(rows[at : at + _BLOCK].astype(np.float32), axis=1) for at in range(0, len(rows), _BLOCK)
        ]
        self._rows = np.concatenate([self._rows, rows])
        self._lengths = np.maximum(np.concatenate([self._lengths, *lengths]), np.float32(1e-6))

    def cosines(self, vectors: Vector) -> Vector:
        """A row for each of ours, and a column for each of these unit vectors."""
        blocks = [
            self._rows[at : at + _BLOCK].astype(np.float32) @ vectors.T for at in range(0, len(self._rows), _BLOCK)
        ]
        result: Vector = np.concatenate([np.zeros((0, len(vectors)), np.float32), *blocks]) / self._lengths[:, None]
        return result


class Vectors:
    def __init__(self, database: Database, model: Model) -> None:
        self._database, self._model = database, model
        self._facts = Matrix(model.width)
        self._digests: list[str] = []
        self._last = 0
        sql = database.sql
        if sql.execute("SELECT fingerprint FROM model").fetchall() != [(model.fingerprint,)]:
            with database.transaction():
                if sql.execute("SELECT fingerprint FROM model").fetchall() != [(model.fingerprint,)]:
                    for table in ("vectors", "pairs", "model"):
                        sql.execute(f"DELETE FROM {table}")
                    sql.execute("INSERT INTO model VALUES (?)", (model.fingerprint,))

    def add(self, passages: list[tuple[str, int, str]]) -> None:
        sql = self._database.sql
        has = "SELECT 1 FROM vectors WHERE digest = ? AND is_fact = ?"
        wanted = [passage for passage in passages if not sql.execute(has, passage[:2]).fetchone()]
        made = [(digest, is_fact, self._model.embed(text)) for digest, is_fact, text in wanted]
        # Compared inside the transaction, so that no pair falls between two processes.
        with self._database.transaction():
            rows = [(digest, is_fact, _pack(vector)) for digest, is_fact, vector in made]
            sql.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)", rows)
            if facts := [(digest, vector) for digest, is_fact, vector in made if is_fact]:
                sql.executemany("INSERT OR IGNORE INTO pairs VALUES (?, ?)", self._pairs(facts))

    def _pairs(self, facts: list[tuple[str, Vector]]) -> list[list[str]]:
        query = "SELECT id, digest, data FROM vectors WHERE id > ? AND is_fact ORDER BY id"
        if rows := self._database.sql.execute(query, (self._last,)).fetchall():
            self._last = rows[-1][0]
            self._digests += [row[1] for row in rows]
            self._facts.extend(row[2] for row in rows)
        pairs = []
        for (digest, _), column in zip(facts, self._facts.cosines(np.array([v for _, v in facts])).T, strict=True):
            near = np.flatnonzero(column >= SIMILAR)[::-1]  # the newest first: old wordings linger in the cache
            others = [self._digests[row] for row in near[: _MAX_PAIRS + 1] if self._digests[row] != digest]
            pairs += [sorted((digest, other)) for other in others]
        return pairs

    def prune(self) -> None:
        """Old text's vectors are kept for a while, since a checkout may bring it back."""
        sql = self._database.sql
        vectors, passages = (
            sql.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("vectors", "passages")
        )
        if passages and vectors > 2 * passages + 1000:
            with self._database.transaction():
                used = "(SELECT digest FROM passages)"
                sql.execute(f"DELETE FROM vectors WHERE digest NOT IN {used}")
                sql.execute(f"DELETE FROM pairs WHERE a NOT IN {used} OR b NOT IN {used}")
