"""The search index and qmd, as the commands use them."""

import contextlib
import math
import sys
import time

import click

from kb_lsp.cli.console import notice
from kb_lsp.search.fetch import NoModel, downloaded_model, fetch_model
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


def open_index(settings: Settings, *, thorough: bool = False, facts_only: bool = False) -> Index:
    """Up to date, with the model if it can be had. Only a `thorough` one waits for any amount of embedding."""
    index = Index(settings)
    with contextlib.closing(Progress()) as progress:
        index.use_model(lambda: fetch_model(settings.search_model, progress, insist=thorough))
    if index.model:
        index.plan_embedding(facts_only=facts_only)
        _embed(index, math.inf if thorough else _PATIENCE)
    return index


def similar_pairs(settings: Settings) -> list[tuple[str, str, str, str]]:
    """It loads the model only for facts that are new to it, and never downloads it: in CI that would be a surprise."""
    files = downloaded_model(settings.search_model)
    index = Index(settings)
    if index.plan_embedding(facts_only=True):
        if not index.use_model(lambda: files):
            raise NoModel(index.no_model)
        index.plan_embedding(facts_only=True)  # another model's vectors have now been discarded
        _embed(index, _PATIENCE)
    return index.similar()


def _embed(index: Index, seconds: float) -> None:
    total, deadline = index.left, time.monotonic() + seconds
    with contextlib.closing(Progress()) as progress:
        while index.left and time.monotonic() < deadline:
            progress(f"Indexing for search: {total - index.embed_some()} of {total}")
    if index.left:
        notice(f"{index.left} passages are known only by their words so far. `kb-lsp index` finishes them.")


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
        if status and status.state in ("failed", "unset", "held"):
            notice(f"qmd is not in step: {status.detail}.")
    except OSError as error:
        notice(f"qmd is not in step: {error}.")
