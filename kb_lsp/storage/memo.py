"""Remembers things between runs, as a series of records. Neither writer nor reader holds more than one."""

import contextlib
import glob
import marshal
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from kb_lsp.storage.places import library_cache, write_cache


@cache
def _version() -> int:
    """What is remembered depends on all of our code, so any change to that starts afresh."""
    top = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    layers = ("syntax", "library", "storage", "rules", "workspace", "evidence", os.path.join("evidence", "code"))
    files = [entry for name in layers for entry in os.scandir(os.path.join(top, name))]
    marks = sorted((file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.is_file())
    return zlib.crc32(repr((sys.version, marks)).encode())


def read_memo(root: str, name: str) -> Iterator[Any]:
    """The records, up to the first that is damaged or outdated."""
    with contextlib.suppress(OSError), open(os.path.join(library_cache(root), name), "rb") as file:
        size = os.fstat(file.fileno()).st_size
        while head := file.read(8):
            data = file.read(min(int.from_bytes(head[:4]), size))
            if head != _head(data):
                return
            yield marshal.loads(data)


def write_memo(root: str, name: str, records: Iterable[Any]) -> Iterator[None]:
    """A step for each record."""
    file = os.path.join(library_cache(root), name)
    for unfinished in glob.glob(glob.escape(file) + ".*"):  # its writer was killed, or loses only this cache
        with contextlib.suppress(OSError):
            os.unlink(unfinished)
    return write_cache(file, (_head(data) + data for data in map(marshal.dumps, records)))


def _head(data: bytes) -> bytes:
    return len(data).to_bytes(4) + zlib.crc32(data, _version()).to_bytes(4)
