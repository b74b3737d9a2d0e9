"""The commands that set things up."""

import os

import click
from click.shell_completion import get_completion_class

from kb_lsp.cli.console import COULD_NOT_RUN, open_store, say, say_json, stop
from kb_lsp.cli.options import dry_run_option, json_option, library_option


@click.command()
@dry_run_option
@json_option
@library_option
def init(dry_run: bool, as_json: bool, library: str | None) -> None:
    """Create the library's folders. It is safe to repeat."""
    layout = open_store(library, must_exist=False).library.layout
    missing = [folder for folder in (layout.facts, layout.spikes) if not os.path.isdir(folder)]
    for folder in [] if dry_run else missing:
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            stop(f"Can't create {folder}: {error.strerror}.", COULD_NOT_RUN)
    if as_json:
        say_json({"library": layout.root, "created": missing})
    else:
        verb = "Would create" if dry_run else "Created"
        say("\n".join([*(f"{verb} {folder}" for folder in missing), f"The library is {layout.root}"]))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that completes commands, flags and IDs.

    \b
    bash, zsh:  eval "$(kb-lsp completion bash)"
    fish:       kb-lsp completion fish | source
    """
    root = click.get_current_context().find_root().command
    if script := get_completion_class(shell):
        click.echo(script(root, {}, "kb-lsp", "_KB_LSP_COMPLETE").source())
