"""Reads each agent's hook events into one form."""

import contextlib
import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

Happening = Literal["start", "forget", "prompt", "read", "edit"]

_MAX_FILES = 20
_MAX_COMMAND = 20_000
_MAX_PROMPT = 4000
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
_OWN_WORDS = re.compile(r"\A<hook_context>.*?</hook_context>", re.DOTALL)  # Gemini puts them before a first prompt
_PRINTERS = ("cat", "sed", "head", "tail", "nl", "bat", "less", "more", "type", "Get-Content")


class Dialect(NamedTuple):
    """An agent's names for its events and tools."""

    prompt: str
    after_tool: str
    reads: tuple[str, ...]
    edits: tuple[str, ...]
    shell: str
    compress: str = ""  # for an agent that does not start the session again after a compaction


DIALECTS = {
    "claude": Dialect("UserPromptSubmit", "PostToolUse", ("Read",), ("Edit", "MultiEdit", "Write"), "Bash"),
    "codex": Dialect("UserPromptSubmit", "PostToolUse", (), ("apply_patch",), "Bash"),
    "gemini": Dialect(
        "BeforeAgent", "AfterTool", ("read_file",), ("replace", "write_file"), "run_shell_command", "PreCompress"
    ),
}
START = "SessionStart"


class Event(NamedTuple):
    name: str  # the agent's own, which the answer repeats
    kind: Happening
    session: str
    folder: str
    prompt: str = ""
    files: tuple[str, ...] = ()


def read_event(agent: str, data: bytes) -> Event | None:
    """None for an event that is of no interest. Raises ValueError for one that is malformed."""
    dialect, given = DIALECTS[agent], json.loads(data)
    name, folder = _text(given, "hook_event_name"), _text(given, "cwd")
    # A subagent has its parent's session ID, but has been told none of what its parent has.
    event = Event(name, "start", f"{agent} {_text(given, 'session_id')} {given.get('agent_id') or ''}", folder)
    if name == START:
        return event
    if name == dialect.compress:  # Gemini sends `auto` before every turn, whether or not it then compresses
        return event._replace(kind="forget") if given.get("trigger") == "manual" else None
    if name == dialect.prompt:
        return event._replace(kind="prompt", prompt=_OWN_WORDS.sub("", _text(given, "prompt")).strip()[:_MAX_PROMPT])
    if name != dialect.after_tool:
        return None
    touched = _touched(dialect, _text(given, "tool_name"), given.get("tool_input"))
    files = list(dict.fromkeys(os.path.join(folder, os.path.expanduser(path)) for path in touched[1]))
    files = files if touched[0] == "edit" else list(filter(os.path.isfile, files))
    return event._replace(kind=touched[0], files=tuple(files[:_MAX_FILES])) if files else None


def _text(given: Any, key: str) -> str:
    if not isinstance(given, dict) or not isinstance(value := given.get(key), str) or not value:
        raise ValueError(f"the event has no `{key}`")
    return value


def _touched(dialect: Dialect, tool: str, arguments: Any) -> tuple[Happening, list[str]]:
    if tool == dialect.shell:
        command = _text(arguments, "command")
        if patched := _PATCHED.findall(command):
            return "edit", patched
        folder = arguments.get("dir_path") or arguments.get("workdir") or ""
        return "read", list(_printed(command[:_MAX_COMMAND], str(folder)))
    if tool in dialect.edits:
        is_patch = tool == "apply_patch"
        return "edit", _PATCHED.findall(_text(arguments, "command")) if is_patch else [_text(arguments, "file_path")]
    return "read", [_text(arguments, "file_path")] if tool in dialect.reads else []


def _printed(command: str, folder: str) -> Iterator[str]:
    """The arguments of `cat` and its kin, some of which are files. Codex has no other way to read one."""
    program, outer = "", []
    for word in _words(command):
        if not word.strip(";&|()"):
            program = ""
            for mark in word:  # a `cd` lasts only as long as its subshell
                if mark == "(":
                    outer.append(folder)
                elif mark == ")" and outer:
                    folder = outer.pop()
        elif not program:
            program = os.path.basename(word)
        elif program == "cd":
            folder = os.path.join(folder, os.path.expanduser(word))
        elif program in _PRINTERS:
            yield os.path.join(folder, os.path.expanduser(word))


def _words(command: str) -> Iterator[str]:
    """Up to any quote that is left open, as in a here-document."""
    lines = (line for line in command.replace("\\\n", " ").split("\n") if not line.lstrip().startswith("#"))
    lexer = shlex.shlex(" ; ".join(lines), posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    with contextlib.suppress(ValueError):
        yield from lexer
