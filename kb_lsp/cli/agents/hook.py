"""`kb-lsp hook`. It runs after most of an agent's tool calls, so it loads little until it has something to say."""

import json
import os
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from kb_lsp.cli.agents.events import DIALECTS, Event, read_event

PATIENCE = 12  # seconds, after which the agent goes on without an answer


def run_hook(arguments: list[str]) -> NoReturn:
    """It always exits 0. Agents take 2, which is click's status for a bad argument, as an order to block."""
    try:
        late: list[Callable[[], object]] = []
        threading.Timer(PATIENCE, _give_up, [late]).start()
        agent, library = _parse(arguments)
        if event := read_event(agent, sys.stdin.buffer.read()):
            _answer(event, {"library": os.path.abspath(os.path.expanduser(library))} if library else {}, late)
    except BaseException:
        if os.environ.get("KB_LSP_DEBUG"):  # Gemini would show the user anything on stderr
            import traceback

            traceback.print_exc()
    finally:
        os._exit(0)


def _give_up(late: list[Callable[[], object]]) -> None:
    try:
        for last_step in late:
            last_step()
    finally:
        os._exit(0)


def _parse(arguments: list[str]) -> tuple[str, str]:
    words = [word for each in arguments for word in (each.split("=", 1) if each.startswith("--library=") else [each])]
    library = ""
    if "--library" in words[:-1]:
        library = words.pop(words.index("--library") + 1)
        words.remove("--library")
    if len(words) != 2 or words[1] not in DIALECTS:
        print(f"Usage: kb-lsp hook {'|'.join(DIALECTS)} [--library DIR]", file=sys.stderr, flush=True)
        raise ValueError(arguments)
    return words[1], library


def _answer(event: Event, flags: dict[str, object], late: list[Callable[[], object]]) -> None:
    """It adds to `late` what should be done if it runs out of time."""
    from kb_lsp.cli.agents.told import Told
    from kb_lsp.storage.settings import load_settings
    from kb_lsp.workspace.anchor_index import AnchorIndex
    from kb_lsp.workspace.indexer import ask_for_anchors, start_indexer

    settings = load_settings(flags, ())[0]
    layout = settings.layout()
    if settings.doubt or not os.path.isdir(layout.root):
        return
    os.chdir(event.folder)
    late.append(lambda: start_indexer(settings))  # or the next hook would be as slow
    told = Told(layout.root, event.session)
    if event.kind in ("start", "forget"):
        told.forget()
    likely: dict[str, list[str]] = {}
    if event.files:
        if not (index := AnchorIndex(layout)).catch_up():
            ask_for_anchors(settings)
            return
        for file in map(os.path.realpath, event.files):
            # An edit may have taken away the very name that a fact is found by.
            if facts := [*index.likely_in(file), *json.loads(told.values.get(f"in {file}", "[]"))]:
                likely[file] = facts
    is_own = event.kind == "edit" and any(file.lower().endswith(".md") for file in event.files)
    if likely or is_own or event.kind in ("start", "prompt"):
        from kb_lsp.cli.agents.answers import Answer

        if text := Answer(flags, told).to(event, likely):
            output = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
            print(json.dumps(output), flush=True)
        told.save()
