"""Plans the changes to an agent's settings. Nothing here writes."""

import contextlib
import copy
import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, cast

from tomlkit.exceptions import TOMLKitError

from kb_lsp.cli.agents.json_file import JsonFile, Keys
from kb_lsp.cli.agents.toml_file import TomlFile
from kb_lsp.cli.agents.wiring import (
    NAME,
    Hook,
    hook_groups,
    hooks_in,
    is_own,
    library_in,
    own_command,
    server_command,
    wiring_of,
)
from kb_lsp.storage.disk import read_bytes
from kb_lsp.syntax.text import digest
from kb_lsp.workflows.plan import Refusal

_MAX_BYTES = 100_000_000  # Claude Code keeps its history beside its servers
_SEAL = "\n<!-- Written by `kb-lsp connect`, which leaves it alone once it is edited: {} -->\n"
_SEALED = re.compile("(.*)" + re.escape(_SEAL).replace(r"\{\}", r"(\w+)"), re.DOTALL)


@dataclass
class FileChange:
    path: str
    before: bytes | None  # None for a file that is not there
    after: bytes | None
    lines: list[str] = field(default_factory=list)  # these never quote the user's settings, which may hold keys


def _read(path: str) -> bytes | None:
    try:
        data, status = read_bytes(path, _MAX_BYTES)
    except OSError as error:
        if isinstance(error, FileNotFoundError) and not os.path.lexists(path):
            return None
        raise Refusal(f"{path} can't be read: {error.strerror}.") from None
    if len(data) < status.st_size:
        raise Refusal(f"{path} is too large to edit.")
    return data


class SettingsFile:
    """Each edit is read back, and must have changed only what it was meant to."""

    def __init__(self, path: str, *, comments: bool) -> None:
        self.change = FileChange(path, data := _read(path), data)
        try:
            is_toml = path.endswith(".toml")
            self._file = TomlFile(data or b"") if is_toml else JsonFile(data or b"", comments=comments)
        except (ValueError, RecursionError) as error:
            raise Refusal(f"{path} does not parse: {error}.") from None

    @property
    def value(self) -> dict[str, Any]:
        return self._file.value

    @contextlib.contextmanager
    def _editing(self, keys: Keys, line: str) -> Iterator[Any]:
        """Gives the parent of `keys` in a copy of the value, for the caller to change as the file should."""
        meant = copy.deepcopy(self.value)
        parent: Any = meant
        refusal = Refusal(f"{self.change.path} has `{keys[0]}` in a form that can't be edited safely.")
        try:
            for key in keys[:-1]:
                parent = parent[key]
            yield parent
        except (ValueError, TypeError, AttributeError, LookupError, TOMLKitError):
            raise refusal from None
        if _settled(self.value) != _settled(meant):
            raise refusal
        self.change.after = self._file.data
        self.change.lines += [line] if line else []

    def put(self, keys: Keys, value: object) -> None:
        """Makes any parent that is missing. An index one past the end appends."""
        line = f"+ {_name(keys)} = {json.dumps(value)}"
        parent: Any = self.value
        for depth, key in enumerate(keys[:-1]):
            if isinstance(parent, dict) and key not in parent:
                for inner in reversed(keys[depth + 1 :]):
                    value = [value] if isinstance(inner, int) else {inner: value}
                keys = keys[: depth + 1]
                break
            if not isinstance(parent, dict | list) or isinstance(parent, list) != isinstance(key, int):
                break  # the edit then refuses
            parent = cast(Any, parent)[key]
        with self._editing(keys, line) as parent:
            if isinstance(keys[-1], int):
                parent.append(value)
            else:
                parent[keys[-1]] = value
            self._file.put(keys, value)

    def drop(self, keys: Keys, *, quietly: bool = False) -> None:
        """A parent that it leaves empty goes too, unless the file has a reason to keep it."""
        with self._editing(keys, "" if quietly else f"- {_name(keys)}") as parent:
            del parent[keys[-1]]
            self._file.drop(keys)
        if keys[0] in self.value and keys[:-1] and not parent and not self._file.keeps_empty(keys[:-1]):
            self.drop(keys[:-1], quietly=True)


def _settled(value: dict[str, Any]) -> dict[str, Any]:
    """In TOML, a table that only held others goes with the last of them."""
    return {key: each for key, each in value.items() if each != {}}


def _name(keys: Keys) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]


class Connection:
    """An agent's settings as they are, and as `add` or `remove` would leave them. Raises Refusal."""

    def __init__(self, agent: str) -> None:
        self.agent, self.wiring = agent, wiring_of(agent)
        paths = (self.wiring.hooks_file, self.wiring.server_file)
        self._files = {path: SettingsFile(path, comments=self.wiring.comments) for path in dict.fromkeys(paths)}
        self.hooks, self.servers = map(self._files.__getitem__, paths)
        self.skill = FileChange(self.wiring.skill_file, data := _read(self.wiring.skill_file), data)
        self.notes: list[str] = []
        self.library: str | None = None  # the one that `add` has named in the entries

    @property
    def changes(self) -> list[FileChange]:
        every = [*(file.change for file in self._files.values()), self.skill]
        return [change for change in every if change.before != change.after]

    def add(self, library: str | None) -> None:
        """With no `library`, the entries keep the one that they name."""
        hooks, present = self._hooks(), server_command(self.wiring, self.servers.value)
        commands = [hook.command for hook in hooks if hook.is_own]
        commands += [present] if present and is_own(present, "mcp") else []
        if not library and (library := next(filter(None, map(library_in, commands)), None)):
            self.notes.append(f"It keeps the library {library}. Name another with --library, or --remove it first.")
        self.library = library
        wanted, keys = own_command(library, "mcp"), (self.wiring.servers_key, NAME)
        server = {"command": wanted[0], "args": wanted[1:]}
        if present is None:
            self.servers.put(keys, server)
        elif self._is_own_server(present) and present != wanted:
            for key, value in server.items():
                self.servers.put((*keys, key), value)
        for event, group in hook_groups(self.agent, library).items():
            there = [hook for hook in hooks if hook.event == event]
            for _, at, place, command, is_ours in there:
                if is_ours and command != own_command(library, "hook", self.agent):
                    self.hooks.put(("hooks", event, at, "hooks", place, "command"), group["hooks"][0]["command"])
            if not there:  # at the end, since Codex knows a trusted hook by its place
                events = self.hooks.value.get("hooks")
                groups = events.get(event) if isinstance(events, dict) else None
                self.hooks.put(("hooks", event, len(groups) if isinstance(groups, list) else 0), group)
        text = resources.files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8")
        self._set_skill((text + _SEAL.format(digest(text))).encode(), "+ the skill")

    def remove(self) -> None:
        present = server_command(self.wiring, self.servers.value)
        if present is not None and self._is_own_server(present):
            self.servers.drop((self.wiring.servers_key, NAME))
        for event, at, place, *_ in reversed([hook for hook in self._hooks() if hook.is_own]):
            is_alone = len(self.hooks.value["hooks"][event][at]["hooks"]) == 1
            self.hooks.drop(("hooks", event, at) if is_alone else ("hooks", event, at, "hooks", place))
        self._set_skill(None, "- the skill")

    def _hooks(self) -> list[Hook]:
        hooks = hooks_in(self.agent, self.hooks.value)
        if events := ", ".join(dict.fromkeys(hook.event for hook in hooks if not hook.is_own)):
            self.notes.append(f"The hook for {events} in {self.wiring.hooks_file} is your own, and is left as it is.")
        return hooks

    def _is_own_server(self, command: list[str]) -> bool:
        if not (is_ours := is_own(command, "mcp")):
            self.notes.append(f"The server {NAME} in {self.wiring.server_file} is your own, and is left as it is.")
        return is_ours

    def _set_skill(self, data: bytes | None, line: str) -> None:
        sealed = _SEALED.fullmatch((self.skill.before or b"").decode(errors="replace"))
        if self.skill.before is None or (sealed and digest(sealed[1]) == sealed[2]):
            self.skill.after, self.skill.lines = data, [line]
        else:
            self.notes.append(f"{self.skill.path} has been edited, and is left as it is.")
