"""A child process that shares a long first scan: it reads facts from the newest down, as the server works upwards.

It only saves work. What it has not reported, for whatever reason, the server reads itself.
"""

import contextlib
import dataclasses
import marshal
import os
import subprocess
import sys
import threading
from collections import deque
from typing import IO, NamedTuple

from kb_lsp.library.summary import summarize
from kb_lsp.rules.run import is_clean_in_itself
from kb_lsp.storage.disk import read_document
from kb_lsp.storage.programs import own_module
from kb_lsp.storage.settings import Settings
from kb_lsp.syntax.document import Kind
from kb_lsp.workspace.store import Store

_AT_ONCE = 32


class Report(NamedTuple):
    path: str
    digest: bytes  # of the bytes that were read
    summary: bytes  # packed
    is_clean: bool  # as `is_clean_in_itself` says


class SecondReader:
    def __init__(self, settings: Settings, facts: list[str]) -> None:
        self.settings = settings
        self.reports: deque[Report] = deque()
        self._is_wanted = True
        job = marshal.dumps((dataclasses.asdict(settings), facts))
        threading.Thread(target=self._run, args=[job], daemon=True).start()

    def stop(self) -> None:
        self._is_wanted = False

    def _run(self, job: bytes) -> None:
        """The child ends when its output is closed, whether here or by the server's end."""
        pipe = subprocess.PIPE
        with (
            contextlib.suppress(OSError, EOFError),
            subprocess.Popen(own_module(__name__), stdin=pipe, stdout=pipe) as child,
        ):
            assert child.stdin and child.stdout
            child.stdin.write(job)
            child.stdin.close()
            while self._is_wanted:
                self.reports.extend(map(Report._make, marshal.loads(marshal.load(child.stdout))))


def _read(job: IO[bytes], output: IO[bytes]) -> None:
    settings, facts = marshal.loads(job.read())
    context = Store(Settings(**settings)).context
    for start in range(0, len(facts), _AT_ONCE):
        rows = []
        for path in facts[start : start + _AT_ONCE]:
            doc, _, digest = read_document(path, Kind.FACT)
            rows.append((path, digest, summarize(doc).pack(), is_clean_in_itself(doc, context)))
        output.write(marshal.dumps(marshal.dumps(rows)))  # twice, since `load` asks a stream for each value apart
        output.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    with contextlib.suppress(OSError, EOFError):
        _read(sys.stdin.buffer, sys.stdout.buffer)
    os._exit(0)  # a normal exit would complain that it can't flush to a closed pipe
