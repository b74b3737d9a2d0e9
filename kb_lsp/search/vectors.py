"""Vectors, cached by content as bytes, and the pairs of facts whose vectors nearly agree."""

from array import array
from collections.abc import Callable, Iterable
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from kb_lsp.search.database import Database
from kb_lsp.search.embedding import Model, Vector

SIMILAR = 0.85  # cosine; chosen for precision, see docs/search.md

_BLOCK = 256
_MAX_PAIRS = 8


def _pack(vector: Vector) -> bytes:
    return np.round(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()


class Matrix:
    """Rows stay one byte a number, a quarter of the memory, and are widened a block at a time."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._blocks: list[tuple[NDArray[np.int8], Vector]] = []  # rows, and their lengths

    def extend(self, packed: Iterable[bytes | None]) -> None:
        """None stands for a row of zeros."""
        rest = iter(packed)
        if self._blocks and len(self._blocks[-1][0]) < _BLOCK:
            rest = chain((row.tobytes() for row in self._blocks.pop()[0]), rest)
        while data := b"".join(row or bytes(self._width) for row in islice(rest, _BLOCK)):
            rows = np.frombuffer(data, np.int8).reshape(-1, self._width)
            self._blocks.append((rows, np.maximum(np.linalg.norm(rows.astype(np.float32), axis=1), np.float32(1e-6))))

    @property
    def filled(self) -> NDArray[np.bool_]:
        """Which rows are not zeros."""
        return np.concatenate([np.zeros(0, bool), *(lengths >= 1 for _, lengths in self._blocks)])

    def cosines(self, vectors: Vector) -> Vector:
        """A row for each of ours, and a column for each of these unit vectors."""
        parts = [np.zeros((0, len(vectors)), np.float32)]
        wide = np.empty((_BLOCK, self._width), np.float32)  # one for all: fresh memory costs more than the sums
        for rows, lengths in self._blocks:
            wide[: len(rows)] = rows
            parts.append(wide[: len(rows)] @ vectors.T / lengths[:, None])
        return np.concatenate(parts)


class Vectors:
    def __init__(self, database: Database, model: Model) -> None:
        self._database, self._model = database, model
        self._facts = Matrix(model.width)
        self._ids = array("q")  # of its rows, in the database
        sql = database.sql
        if sql.execute("SELECT fingerprint FROM model").fetchall() != [(model.fingerprint,)]:
            with database.transaction():
                if sql.execute("SELECT fingerprint FROM model").fetchall() != [(model.fingerprint,)]:
                    for table in ("vectors", "pairs", "model"):
                        sql.execute(f"DELETE FROM {table}")
                    sql.execute("INSERT INTO model VALUES (?)", (model.fingerprint,))

    def add(self, passages: Iterable[int], each: Callable[..., Iterable[Vector]] = map) -> None:
        """Embeds those of the passages that are still there, and still have no vector. `each` may map in threads."""
        sql = self._database.sql
        if not (wanted := self._database.texts(passages)):
            return
        vectors = each(self._model.embed, [text for *_, text in wanted])
        made = [(digest, is_fact, vector) for (digest, is_fact, _), vector in zip(wanted, vectors, strict=True)]
        # Compared inside the transaction, so that no pair falls between two processes.
        with self._database.transaction():
            rows = [(digest, is_fact, _pack(vector)) for digest, is_fact, vector in made]
            sql.executemany("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?)", rows)
            if facts := [(digest, vector) for digest, is_fact, vector in made if is_fact]:
                sql.executemany("INSERT OR IGNORE INTO pairs VALUES (?, ?)", self._pairs(facts))

    def _pairs(self, facts: list[tuple[str, Vector]]) -> list[list[str]]:
        sql, query = self._database.sql, "SELECT id, data FROM vectors WHERE id > ? AND is_fact ORDER BY id"
        unseen = sql.execute(query, (self._ids[-1] if self._ids else 0,))
        while rows := unseen.fetchmany(_BLOCK):
            self._ids.extend(row[0] for row in rows)
            self._facts.extend(row[1] for row in rows)
        pairs, least = [], self._model.scale.own(SIMILAR)
        for (digest, _), column in zip(facts, self._facts.cosines(np.array([v for _, v in facts])).T, strict=True):
            pairs += [sorted((digest, other)) for other in self._partners(digest, np.flatnonzero(column >= least))]
        return pairs

    def _partners(self, digest: str, near: NDArray[np.intp]) -> list[str]:
        """The newest few that a fact says now, and as many old wordings, which a checkout may bring back."""
        query = """
            SELECT digest, EXISTS (SELECT 1 FROM passages p WHERE is_fact = 1 AND p.digest = v.digest AND text != '')
            FROM vectors v WHERE id = ? AND digest != ?"""
        current: list[str] = []
        old: list[str] = []
        for row in near[::-1]:
            for other, is_current in self._database.sql.execute(query, (self._ids[row], digest)):
                (current if is_current else old).append(other)
            if len(current) == _MAX_PAIRS:
                break
        return current + old[:_MAX_PAIRS]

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
            self._facts, self._ids = Matrix(self._model.width), array("q")
