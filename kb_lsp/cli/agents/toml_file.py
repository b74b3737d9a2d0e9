"""Edits TOML as JsonFile edits JSON. tomlkit keeps the comments, order and layout."""

import contextlib
import tomllib
from functools import reduce
from typing import Any

import tomlkit

from kb_lsp.cli.agents.json_file import Keys


class TomlFile:
    """Raises ValueError for what is not TOML."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.value: dict[str, Any] = tomllib.loads(data.decode())

    def _change(self, keys: Keys, value: object) -> None:
        document = tomlkit.parse(self.data.decode())
        parent: Any = document
        for key in keys[:-1]:
            parent = parent[key]
        if value is None:
            del parent[keys[-1]]
        else:
            parent[keys[-1]] = value
        self._take(tomlkit.dumps(document))

    def _take(self, text: str) -> None:
        if self.data.count(b"\r\n") == self.data.count(b"\n") > 0:  # tomlkit ends new lines with LF
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        self.value, self.data = tomllib.loads(text), text.encode()

    def put(self, keys: Keys, value: object) -> None:
        """A table goes at the end if TOML allows, since tomlkit could part another from the comment above it."""
        if isinstance(value, dict):
            text, table = self.data.decode(), reduce(lambda inner, key: {key: inner}, reversed(keys), value)
            gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
            with contextlib.suppress(tomllib.TOMLDecodeError):
                self._take(text + gap + tomlkit.dumps(table))
                return
        self._change(keys, value)

    def drop(self, keys: Keys) -> None:
        """tomlkit counts the comments after a table as its own, though they are about what follows. They are kept."""
        old = self.data.decode().splitlines(keepends=True)
        self._change(keys, None)
        new = self.data.decode().splitlines(keepends=True)
        start = next((at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(new))
        rest = new[start:]
        if len(old) > len(new) and old[len(old) - len(rest) :] == rest:
            gone = old[start : len(old) - len(rest)]
            kept = [line for line in gone if line.lstrip().startswith("#")]
            head = "".join(new[:start])
            head = head if rest or kept or not head.endswith(("\n\n", "\n\r\n")) else head[:-1].removesuffix("\r")
            self._take("".join([head, *kept, *rest]))

    def has_comment(self, keys: Keys) -> bool:
        return False  # `drop` keeps them
