"""A minimal blocking LSP client over stdio, with no dependencies, for black-box measurements."""

import json
import os
import queue
import re
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = Any

# How Python and asyncio report a fault that nothing handled. Not all of these come with a traceback.
CRASH = re.compile(
    r"Traceback \(most recent call last\)|never retrieved|never awaited|Task was destroyed|Fatal Python error"
)

CAPABILITIES = {
    "general": {"positionEncodings": ["utf-16"]},
    "workspace": {
        "applyEdit": True,
        "workspaceFolders": True,
        "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename"]},
    },
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "completion": {"completionItem": {"documentationFormat": ["markdown"]}},
        "publishDiagnostics": {"tagSupport": {"valueSet": [1, 2]}},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor"]}}},
    },
}


class ResponseError(Exception):
    """The server answered a request with an error."""


def isolated_env(home: Path) -> dict[str, str]:
    """The current environment, with `home` as the only place for libraries, settings and caches."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "KB_LSP_"))}
    env.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    return env | {"HOME": str(home)}


class Client:
    def __init__(
        self, command: list[str], root: Path, env: dict[str, str], options: Json = None, log: Any = subprocess.DEVNULL
    ) -> None:
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=root, env=env
        )
        self.diagnostics: dict[str, list[Json]] = {}
        self.messages: list[str] = []
        self.answers: dict[int, Json] = {}  # by request, until `result` takes them
        self.handlers: dict[str, Callable[[Json], Json]] = {}
        self._inbox: queue.Queue[Json] = queue.Queue()
        self._versions: dict[str, int] = {}
        self._last_id = 0
        threading.Thread(target=self._read, daemon=True).start()
        self.server = self.request(
            "initialize",
            {
                "processId": os.getpid(),
                "rootUri": root.as_uri(),
                "rootPath": str(root),
                "workspaceFolders": [{"uri": root.as_uri(), "name": root.name}],
                "capabilities": CAPABILITIES,
                "initializationOptions": options,
            },
        )
        self.notify("initialized", {})

    def request(self, method: str, params: Json, timeout: float = 240, cancel: bool = False) -> Json:
        asked = self.begin(method, params)
        if cancel:
            self.notify("$/cancelRequest", {"id": asked})
        return self.result(asked, timeout)

    def begin(self, method: str, params: Json) -> int:
        """Send a request without waiting, and give its ID."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def result(self, asked: int, timeout: float = 240) -> Json:
        self.wait_until(lambda: asked in self.answers, timeout)
        message = self.answers.pop(asked)
        if message.get("error"):
            raise ResponseError(message["error"])
        return message.get("result")

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def open(self, path: Path, text: str) -> None:
        self._versions[path.as_uri()] = 1
        item = {"uri": path.as_uri(), "languageId": "markdown", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})

    def change(self, path: Path, text: str) -> None:
        self._versions[path.as_uri()] += 1
        document = {"uri": path.as_uri(), "version": self._versions[path.as_uri()]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})

    def at(self, feature: str, path: Path, line: int, character: int, **extra: Json) -> Json:
        where = {"textDocument": {"uri": path.as_uri()}, "position": {"line": line, "character": character}}
        return self.request(f"textDocument/{feature}", where | extra)

    def wait_until(self, holds: Callable[[], bool], timeout: float) -> None:
        """Handle the server's messages until `holds()`; raises TimeoutError."""
        deadline = time.monotonic() + timeout
        while not holds():
            self._next(deadline)

    def command(self, name: str, **argument: Json) -> Json:
        return self.request("workspace/executeCommand", {"command": name, "arguments": [argument]})

    def close(self) -> None:
        try:
            self.request("shutdown", None, timeout=5)
            self.notify("exit", None)
            self.process.wait(5)
        except (OSError, EOFError, ResponseError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait()

    def _next(self, deadline: float) -> Json:
        try:
            message = self._inbox.get(timeout=max(0, deadline - time.monotonic()))
        except queue.Empty:
            raise TimeoutError("the server did not answer in time") from None
        if message is None:
            raise EOFError("the server exited")
        method = message.get("method")
        if method is None:
            self.answers[message.get("id")] = message
        elif method == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        elif method == "window/showMessage":
            self.messages.append(message["params"]["message"])
        elif "id" in message:
            handler = self.handlers.get(method)
            self._send({"id": message["id"], "result": handler(message["params"]) if handler else None})
        return message

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        if message.get("params", {}) is None:
            del message["params"]
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _read(self) -> None:
        assert self.process.stdout
        length = 0
        while line := self.process.stdout.readline():
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self._inbox.put(json.loads(self.process.stdout.read(length)))
        self._inbox.put(None)
