"""`kb-lsp mcp`."""

import click

from kb_lsp.cli.options import flags, library_option


@click.command()
@library_option
def mcp(library: str | None) -> None:
    """Run the MCP server on standard input and output. Coding agents start it themselves."""
    from kb_lsp.mcp.main import serve

    serve(flags(library))
