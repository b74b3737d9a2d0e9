"""`kb-lsp serve`."""

import click

from kb_lsp.cli.options import flags, library_option


@click.command()
@click.option("--stdio", is_flag=True, help="Accepted for editors that pass it; there is no other transport.")
@library_option
def serve(stdio: bool, library: str | None) -> None:
    """Run the language server. Editors start it themselves."""
    from kb_lsp.lsp.main import serve

    serve(flags(library))
