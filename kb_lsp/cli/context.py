"""Prints what an agent should know."""

from kb_lsp.cli.console import notice, say, say_json
from kb_lsp.commands.base.call import Call
from kb_lsp.commands.context import Briefing
from kb_lsp.features.briefing import text_of


def print_context(call: Call, briefing: Briefing, as_json: bool) -> None:
    if as_json:
        say_json(briefing)
    elif text := text_of(briefing["facts"], briefing["omitted"]):
        say(text)
    elif not call.notes:
        notice("Nothing was found.")
