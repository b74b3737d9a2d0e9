"""Options that several commands share."""

import os

import click

from kb_lsp.cli.console import COULD_NOT_RUN, notice, stop
from kb_lsp.rules.run import CODES
from kb_lsp.storage.settings import Settings, load_settings

library_option = click.option(
    "--library",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="The library. Default: $KB_LSP_LIBRARY, the config file's, or ~/.knowledge.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Print the changes as a diff, and write nothing.")


def complete_ids(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from kb_lsp.syntax.ids import fact_id
    from kb_lsp.workspace.store import Store

    named = context.params.get("library")
    library = Store(load_settings({"library": named and os.path.abspath(named)}, ())[0]).library
    return [name for name in map(fact_id, library.numbers) if name.startswith(typed.upper())]


def flags(library: str | None) -> dict[str, object]:
    """The settings that the command line overrides. `--library` may also come before the command."""
    library = library or click.get_current_context().find_root().params.get("library")
    return {"library": os.path.abspath(os.path.expanduser(library))} if library else {}


def open_settings(library: str | None, *, must_exist: bool = True) -> Settings:
    settings, problems = load_settings(flags(library), CODES)
    for problem in problems:
        notice(problem)
    if must_exist and not os.path.isdir(root := settings.layout().root):
        stop(f"There is no library at {root}. Run `kb-lsp init`, or name one with --library.", COULD_NOT_RUN)
    return settings
