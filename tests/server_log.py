"""Collects what servers write to stderr. A server only logs a handler's crash, so no answer would show it."""

import asyncio
import os
import subprocess
import threading

from benchmarks.lsp_client import CRASH

_EXIT_SECONDS = 30  # spent only when a test is about to fail


def _is_server(command):
    words = [] if isinstance(command, str | bytes | os.PathLike) else [os.fsdecode(word) for word in command]
    is_ours = any(os.path.basename(word) in ("kb-lsp", "kb-lsp.exe", "kb_lsp") for word in words)
    return is_ours and ("serve" in words or "mcp" in words)


class ServerLog:
    """One pipe for all of a test's servers. Their workers inherit it."""

    def __init__(self, monkeypatch):
        self._lines = []
        source, self._sink = os.pipe()
        self._reader = threading.Thread(target=self._read, args=[source], daemon=True)
        self._reader.start()
        start, start_async = subprocess.Popen.__init__, asyncio.create_subprocess_exec

        def popen(process, args, *more, **options):
            # A caller that takes the log for itself, as the soak does, checks it too.
            if _is_server(args) and options.get("stderr") in (None, subprocess.DEVNULL):
                options["stderr"] = self._sink
            start(process, args, *more, **options)

        def create_subprocess_exec(*command, **options):
            # pytest-lsp always asks for a pipe, and drops what is left in it when the client stops.
            return start_async(*command, **options | ({"stderr": self._sink} if _is_server(command) else {}))

        monkeypatch.setattr(subprocess.Popen, "__init__", popen)
        monkeypatch.setattr(asyncio, "create_subprocess_exec", create_subprocess_exec)

    def _read(self, source):
        with open(source, encoding="utf-8", errors="replace") as pipe:
            for line in pipe:
                self._lines.append(line)

    def check(self):
        """Waits until every server and worker has ended, so that their last words count."""
        os.close(self._sink)
        self._reader.join(_EXIT_SECONDS)
        log = "".join(self._lines)
        print(log, end="")  # pytest shows it beside any failure
        assert not (crash := CRASH.search(log)), f"A server or its worker crashed:\n{log[crash.start() :][:4000]}"
        assert not self._reader.is_alive(), "A server or its worker outlived the test."
