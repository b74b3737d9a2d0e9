"""The list of commands."""

import importlib

import click

from kb_lsp import __version__

# A command's module is imported only to run it: the server must not pay for the CLI, nor the CLI for the server.
_MODULES = {
    "check": "check",
    "stale": "stale",
    **dict.fromkeys(("show", "graph"), "reading"),
    **dict.fromkeys(("search", "recall"), "searching"),
    **dict.fromkeys(("new", "promote", "invalidate", "validate", "split", "renumber"), "writing"),
    **dict.fromkeys(("init", "index", "doctor", "completion"), "setup"),
    "serve": "serve",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = getattr(importlib.import_module(f"kb_lsp.cli.{_MODULES[cmd_name]}"), cmd_name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="kb-lsp")
@click.option("--library", metavar="DIR", help="The library, if it is not ~/.knowledge or the one in the config file.")
def cli(library: str | None) -> None:
    """Check, search and change a library of facts, spikes and cards.

    Exit status: 0 fine, 1 findings or refused, 2 could not run.
    """
