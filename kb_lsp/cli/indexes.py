"""The search index and qmd, as the commands use them."""

import contextlib
import sys
import time

import click

from kb_lsp.cli.console import notice
from kb_lsp.search.fetch import ModelFiles, downloaded_model, fetch_model, find_model
from kb_lsp.search.index import Index
from kb_lsp.search.qmd_sync import QmdSync
from kb_lsp.storage.settings import Settings

_PATIENCE = 20  # seconds of embedding that a command other than `index` will wait for


class Progress:
    """One changing line on a terminal, and elsewhere a line now and then."""

    def __init__(self) -> None:
        self._shown, self._is_open = time.monotonic() - 4, False

    def __call__(self, text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r{text:<60}", nl=False, err=True)
            self._is_open = True
        elif time.monotonic() - self._shown > 5 or text.endswith(": 0 MB"):
            self._shown = time.monotonic()
            notice(text)

    def close(self) -> None:
        if self._is_open:
            click.echo(f"\r{'':<60}\r", nl=False, err=True)


def open_index(settings: Settings, *, thorough: bool = False, facts_only: bool = False, fetch: bool = True) -> Index:
    """Up to date, with the model if it can be had. Only a `thorough` one waits for any amount of embedding."""
    index = Index(settings)

    def files() -> ModelFiles:
        name = settings.search_model
        return fetch_model(name, progress, insist=thorough) if fetch else downloaded_model(name)

    with contextlib.closing(Progress()) as progress:
        left = total = index.plan_embedding(facts_only=facts_only)
        if (left or fetch or not find_model(settings.search_model)) and index.use_model(files):
            deadline = time.monotonic() + _PATIENCE
            left = total = index.plan_embedding(facts_only=facts_only)
            while left and (thorough or time.monotonic() < deadline):
                left = index.embed_some()
                progress(f"Indexing for search: {total - left} of {total}")
    if left and index.model:
        notice(f"{left} passages are known only by their words so far. `kb-lsp index` finishes them.")
    return index


def say_if_keyword_only(index: Index) -> None:
    if index.model is None:
        notice(f"Searching by keyword only: {index.no_model}.")


def tell_qmd(settings: Settings) -> None:
    """After a write: waits for `update`, and leaves `embed` running. A failure is a notice, since the write is done."""
    sync = QmdSync(settings)
    try:
        if sync.update():
            sync.embed_later()
        status = sync.status() if sync.is_on or settings.qmd_path != Settings.qmd_path else None
        if status and status.state in ("failed", "unset"):
            notice(f"qmd is not in step: {status.detail}.")
    except OSError as error:
        notice(f"qmd is not in step: {error}.")
