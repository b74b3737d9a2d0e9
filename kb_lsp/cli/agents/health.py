"""What `doctor` says of each agent's connection. It reads their settings, and runs nothing."""

from collections.abc import Iterator
from typing import Any

from kb_lsp.cli.agents.changes import Connection
from kb_lsp.cli.agents.events import DIALECTS
from kb_lsp.cli.agents.wiring import hook_groups, hooks_in, server_command, wiring_of
from kb_lsp.storage.programs import find_program
from kb_lsp.workflows.plan import Refusal

# The settings that turn off all of an agent's hooks.
_OFF = {
    "claude": ("disableAllHooks", True),
    "codex": ("features.hooks", False),
    "gemini": ("hooksConfig.enabled", False),
}


def connections() -> Iterator[tuple[str, str]]:
    """A status and its detail for each agent that is connected, or may be."""
    for agent in DIALECTS:
        try:
            if found := _state(Connection(agent)):
                yield found[0], f"{wiring_of(agent).title}: {found[1]}"
        except Refusal as refusal:
            yield "note", f"{wiring_of(agent).title}: unknown, as {refusal}"


def _state(connection: Connection) -> tuple[str, str] | None:
    agent, again = connection.agent, f"run `kb-lsp connect {connection.agent}`"
    hooks = hooks_in(agent, connection.hooks.value)
    server = server_command(connection.wiring, connection.servers.value)
    if not hooks and server is None:
        return None
    for program in filter(None, [*(hook.command[0] for hook in hooks if hook.is_own), *(server or ())[:1]]):
        if "$" not in program and not find_program(program):  # only the agent knows what its variables hold
            return "problem", f"it runs {program}, which is not there; {again}"
    parts = {
        "a hook": hook_groups(agent, None).keys() <= {hook.event for hook in hooks},
        "the MCP server": server is not None,
        "the skill": connection.skill.before is not None,
    }
    if missing := [part for part, is_there in parts.items() if not is_there]:
        return "note", f"it lacks {' and '.join(missing)}; {again}"
    key, off = _OFF[agent]
    if any(_setting(file.value, key) is off for file in (connection.hooks, connection.servers)):
        return "note", f"`{key}` turns its hooks off"
    return "ok", f"its settings have the hooks, MCP server and skill. {connection.wiring.advice}".rstrip(". ")


def _setting(value: Any, dotted: str) -> object:
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
