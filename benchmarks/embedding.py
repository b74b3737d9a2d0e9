"""How far embedding has got, read from the search cache so that the server is not disturbed."""

import contextlib
import sqlite3
import time
from pathlib import Path

_UNDER_WAY = 200  # vectors. A search embeds a few by itself
_PATIENCE_SECONDS = 300


def unembedded(env: dict[str, str]) -> tuple[int, int] | None:
    """How many facts, and how many passages of any kind, have no vector. None until embedding is under way."""
    query = """SELECT count(*) FILTER (WHERE is_fact), count(*) FROM passages p WHERE text != '' AND
        NOT EXISTS (SELECT 1 FROM vectors v WHERE v.digest = p.digest AND v.is_fact = p.is_fact)"""
    for file in Path(env.get("XDG_CACHE_HOME") or Path(env["HOME"], ".cache")).glob("*/*/search-*.sqlite"):
        with contextlib.suppress(sqlite3.OperationalError), contextlib.closing(sqlite3.connect(file)) as sql:
            if sql.execute("SELECT count(*) FROM vectors").fetchone()[0] > _UNDER_WAY:
                facts, passages = sql.execute(query).fetchone()
                return facts, passages
    return None


def wait_for_embedding(env: dict[str, str]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while unembedded(env) is None:
        assert time.monotonic() < deadline, "Nothing is being embedded. Is the model downloaded?"
        time.sleep(0.5)
