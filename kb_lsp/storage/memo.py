"""Remembers something about each file between runs, for as long as the file's stamp holds."""

import marshal
import os
import sys
import zlib
from functools import cache
from typing import Any

from kb_lsp.storage.places import library_cache, save_cache


@cache
def _version() -> int:
    """What is remembered depends on all of our code, so any change to that starts afresh."""
    top = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    files = [entry for name in ("syntax", "library", "rules") for entry in os.scandir(os.path.join(top, name))]
    marks = sorted((file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file())
    return zlib.crc32(repr((sys.version, marks)).encode())


def load_memo(root: str, name: str) -> dict[Any, Any]:
    """Empty if it is missing, damaged or outdated."""
    try:
        with open(os.path.join(library_cache(root), name), "rb") as file:
            check, data = file.read(4), file.read()
        remembered = marshal.loads(data) if check == _checksum(data) else {}
    except (OSError, ValueError, EOFError, TypeError):
        return {}
    return remembered if isinstance(remembered, dict) else {}


def save_memo(root: str, name: str, remembered: dict[Any, Any]) -> None:
    data = marshal.dumps(remembered)
    save_cache(os.path.join(library_cache(root), name), _checksum(data) + data)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, _version()).to_bytes(4)
