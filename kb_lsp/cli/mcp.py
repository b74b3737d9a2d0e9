"""`kb-lsp mcp`."""

import json

import click

from kb_lsp.cli.options import flags, library_option


def _table(text: str) -> dict[str, object]:
    if not isinstance(table := json.loads(text), dict):
        raise ValueError("it must be a JSON object")
    return table


@click.command()
@library_option
@click.option(
    "--settings", type=_table, default="{}", metavar="JSON", help="An editor's settings, over the config file."
)
def mcp(library: str | None, settings: dict[str, object]) -> None:
    """Run the MCP server on standard input and output. Coding agents start it themselves."""
    from kb_lsp.mcp.main import serve

    serve(settings | flags(library))
