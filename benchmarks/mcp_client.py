"""A minimal blocking MCP client over stdio, with no dependencies, for black-box measurements."""

import json
import subprocess
from pathlib import Path
from typing import Any

from benchmarks.lsp_client import Json, ResponseError


class McpClient:
    def __init__(self, folder: Path, env: dict[str, str], log: Any = None) -> None:
        self.process = subprocess.Popen(
            ["kb-lsp", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, cwd=folder, env=env
        )
        self._last_id = 0
        me = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": me})
        self.notify("notifications/initialized", {})

    def start(self, method: str, params: Json) -> int:
        """Sends a request, and gives its ID."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def request(self, method: str, params: Json) -> Json:
        """Raises ValueError if the server prints anything but JSON, or ends."""
        assert self.process.stdout
        number = self.start(method, params)
        while (message := json.loads(self.process.stdout.readline())).get("id") != number:
            pass
        if "error" in message:
            raise ResponseError(message["error"])
        return message["result"]

    def notify(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def tool(self, name: str, **arguments: Json) -> Json:
        """The command's result, or None if it was refused."""
        answer = self.request("tools/call", {"name": name, "arguments": arguments})
        return None if answer.get("isError") else answer["structuredContent"]["result"]

    def close(self) -> int:
        """Gives the server's exit status."""
        try:
            self.process.communicate(timeout=120)
        finally:
            self.process.kill()
        return self.process.wait()

    def _send(self, message: Json) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
