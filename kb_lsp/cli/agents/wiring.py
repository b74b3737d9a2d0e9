"""Where each agent keeps its user settings, and what a connection puts there."""

import os
import re
import shlex
import sys
from typing import Any, NamedTuple

from kb_lsp.cli.agents.events import DIALECTS, START
from kb_lsp.cli.agents.hook import PATIENCE

NAME = "kb-lsp"  # of the MCP server, and of the skill


class Wiring(NamedTuple):
    title: str
    hooks_file: str
    server_file: str
    skill_file: str
    servers_key: str = "mcpServers"
    comments: bool = False  # its JSON may have them
    per_second: int = 1  # the unit of a hook's time-out
    advice: str = ""


def wiring_of(agent: str) -> Wiring:
    def folder(variable: str, *default: str) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get(variable) or os.path.join("~", *default)))

    def skill(top: str) -> str:
        return os.path.join(top, "skills", NAME, "SKILL.md")

    if agent == "claude":
        top, state = folder("CLAUDE_CONFIG_DIR", ".claude"), os.path.join(folder("CLAUDE_CONFIG_DIR"), ".claude.json")
        return Wiring("Claude Code", os.path.join(top, "settings.json"), state, skill(top))
    if agent == "codex":
        top, advice = folder("CODEX_HOME", ".codex"), "Codex runs a new hook only once you have trusted it in /hooks."
        files = os.path.join(top, "hooks.json"), os.path.join(top, "config.toml"), skill(top)
        return Wiring("Codex CLI", *files, servers_key="mcp_servers", advice=advice)
    settings = os.path.join(top := os.path.join(folder("GEMINI_CLI_HOME"), ".gemini"), "settings.json")
    return Wiring("Gemini CLI", settings, settings, skill(top), comments=True, per_second=1000)


def own_command(library: str | None, *words: str) -> list[str]:
    """By its full path, since an agent may have another PATH. Links stay, as an upgrade may move their target."""
    is_script = _is_program(sys.argv[0])
    program = [os.path.abspath(sys.argv[0])] if is_script else [sys.executable, "-P", "-m", "kb_lsp"]
    command = [*program, *words, *(["--library", library] if library else [])]
    return [word.replace(os.sep, "/") for word in command]  # on Windows too, hooks may run in bash


def _is_program(path: str) -> bool:
    return os.path.basename(path).removesuffix(".exe") == "kb-lsp"


def is_own(command: list[str], *words: str) -> bool:
    """Whether `own_command` could have made it. One that the user has wrapped or rewritten is theirs."""
    command = command[:-2] if library_in(command) else command
    program, rest = command[: -len(words)], command[-len(words) :]
    is_script = len(program) == 1 and _is_program(program[0])
    return rest == list(words) and (is_script or program[1:] == ["-P", "-m", "kb_lsp"]) and os.path.isabs(program[0])


def library_in(command: list[str]) -> str | None:
    return command[-1] if command[-2:-1] == ["--library"] else None


def hook_groups(agent: str, library: str | None) -> dict[str, dict[str, Any]]:
    """What is added to each event's list."""
    dialect, command = DIALECTS[agent], shlex.join(own_command(library, "hook", agent))
    hooks = [{"type": "command", "command": command, "timeout": (PATIENCE + 8) * wiring_of(agent).per_second}]
    tools = "|".join([*dialect.reads, *dialect.edits, dialect.shell])
    groups: dict[str, dict[str, Any]] = {START: {"hooks": hooks}, dialect.prompt: {"hooks": hooks}}
    groups[dialect.after_tool] = {"matcher": f"^({tools})$", "hooks": hooks}
    return groups | ({dialect.compress: {"matcher": "manual", "hooks": hooks}} if dialect.compress else {})


class Hook(NamedTuple):
    """One that runs `kb-lsp hook`, and where it is in the settings."""

    event: str
    group: int
    place: int  # in its group
    command: list[str]
    is_own: bool  # False if the user has wrapped or rewritten it


def hooks_in(agent: str, settings: dict[str, Any]) -> list[Hook]:
    found, events = [], settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for at, group in enumerate(groups if isinstance(groups, list) else ()):
            hooks = group.get("hooks") if isinstance(group, dict) else None
            for place, hook in enumerate(hooks if isinstance(hooks, list) else ()):
                line = str(hook.get("command")) if isinstance(hook, dict) else ""
                if re.search(rf"kb[-_]lsp\b.* hook .*\b{agent}\b", line):
                    words = _words(line)
                    is_plain = shlex.join(words) == line  # with nothing for a shell to expand, such as `$HOME`
                    found.append(Hook(event, at, place, words, is_plain and is_own(words, "hook", agent)))
    return found


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return []


def server_command(wiring: Wiring, settings: dict[str, Any]) -> list[str] | None:
    """That of the server with our name, whoever wrote it. None if there is no such server."""
    servers = settings.get(wiring.servers_key)
    if not isinstance(servers, dict) or NAME not in servers:
        return None
    server = servers[NAME] if isinstance(servers[NAME], dict) else {}
    arguments = server.get("args")
    return list(map(str, [server.get("command", ""), *(arguments if isinstance(arguments, list) else ())]))
