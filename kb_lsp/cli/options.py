"""Options that several commands share."""

import os

import click

library_option = click.option(
    "--library",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="The library. Default: $KB_LSP_LIBRARY, the config file's, or ~/.knowledge.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def flags(library: str | None) -> dict[str, object]:
    """The settings that the command line overrides. `--library` may also come before the command."""
    library = library or click.get_current_context().find_root().params.get("library")
    return {"library": os.path.abspath(os.path.expanduser(library))} if library else {}
