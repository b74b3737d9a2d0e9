"""What every command but `serve` starts and ends with. Results go to stdout, and all else to stderr."""

import json
import os
import sys
from typing import NoReturn

import click

from kb_lsp.cli.options import flags
from kb_lsp.library.layout import is_inside
from kb_lsp.rules.run import CODES
from kb_lsp.service.store import Store
from kb_lsp.storage.settings import Settings, load_settings
from kb_lsp.syntax.text import printable

REFUSED, COULD_NOT_RUN = 1, 2


def open_settings(library: str | None, *, must_exist: bool = True) -> Settings:
    settings, problems = load_settings(flags(library), CODES)
    for problem in problems:
        notice(problem)
    if must_exist and not os.path.isdir(root := settings.layout().root):
        stop(f"There is no library at {root}. Run `kb-lsp init`, or name one with --library.", COULD_NOT_RUN)
    return settings


def open_store(library: str | None) -> Store:
    store = Store(open_settings(library))

    def remember() -> None:
        if store.library.indexed and store.has_much_to_remember:
            store.library.finish_summaries()
            list(store.remember())

    click.get_current_context().call_on_close(remember)
    return store


def short(path: str) -> str:
    """Relative, if it is under the current folder."""
    here = os.path.realpath(os.getcwd())
    return os.path.relpath(path, here) if is_inside(path, here) else path


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def say(text: str) -> None:
    click.echo(printable(text))


def say_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def notice(text: str) -> None:
    click.echo(printable(text), err=True)


def stop(message: str, status: int) -> NoReturn:
    notice(message)
    sys.exit(status)
