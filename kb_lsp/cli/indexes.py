"""The search index and qmd, as a terminal command uses them: in its own process, waiting for each."""

import math
import time
from typing import TYPE_CHECKING, Any

from kb_lsp.cli.console import notice
from kb_lsp.search.fetch import ModelFiles, NoModel, downloaded_model, fetch_model, find_model
from kb_lsp.search.index import Index
from kb_lsp.search.passages import Hit
from kb_lsp.search.qmd import Qmd, QmdFailed
from kb_lsp.search.qmd_sync import QmdSync
from kb_lsp.search.queries import Query
from kb_lsp.storage.settings import Settings
from kb_lsp.workflows.plan import Failure

if TYPE_CHECKING:
    from tqdm import tqdm

_PATIENCE = 20  # seconds of embedding that a command other than `index` will wait for


def _bar(**options: Any) -> "tqdm[Any]":
    """A progress bar that shows on a terminal once the work has taken a moment, and then goes."""
    from tqdm import tqdm

    return tqdm(disable=None, leave=False, delay=0.5, **options)


def _fetch(settings: Settings, *, insist: bool) -> ModelFiles:
    if find_model(settings.search_model):
        return downloaded_model(settings.search_model)
    with _bar(bar_format="{desc}", miniters=0) as bar:

        def report(text: str) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update()

        return fetch_model(settings.search_model, report, insist=insist)


def open_index(settings: Settings, *, thorough: bool = False, facts_only: bool = False) -> Index:
    """Up to date, with the model if it can be had. Only a `thorough` one waits for any amount of embedding."""
    index = Index(settings)
    index.use_model(lambda: _fetch(settings, insist=thorough))
    if index.model:
        index.plan_embedding(facts_only=facts_only)
        _embed(index, math.inf if thorough else _PATIENCE)
    return index


def similar_pairs(settings: Settings) -> list[tuple[str, str, str, str]]:
    """The pairs of facts that say nearly the same. The model is never downloaded for this: CI would not expect that."""
    downloaded_model(settings.search_model)
    index = Index(settings)
    if index.plan_embedding(facts_only=True):
        if not index.use_model(lambda: downloaded_model(settings.search_model)):
            raise NoModel(index.no_model)
        index.plan_embedding(facts_only=True)  # another model's vectors have now been discarded
        _embed(index, _PATIENCE)
    return index.similar()


def _embed(index: Index, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    if index.left:
        index.embed_some()  # often that is all, and no bar need be loaded
    if index.left:
        with _bar(total=index.left, desc="Indexing for search", unit=" passages") as bar:
            while (left := index.left) and time.monotonic() < deadline:
                bar.update(left - index.embed_some())
    if index.left:
        notice(f"{index.left} passages are known only by their words so far. `kb-lsp index` finishes them.")


def search_builtin(settings: Settings, query: Query) -> list[Hit]:
    index = Index(settings) if query.keyword else open_index(settings, facts_only=query.facts_only)
    if index.model is None and not query.keyword:
        notice(f"Searching by keyword only: {index.no_model}.")
    return index.search(query)


def search_qmd(settings: Settings, query: Query) -> list[Hit]:
    index, sync = Index(settings), QmdSync(settings)
    try:
        if not sync.update() and (status := sync.status()).state == "held":
            notice(f"qmd is not in step: {status.detail}.")
        hits, remark = Qmd(settings).search(query, index.files(), has_vectors=sync.has_vectors)
    except QmdFailed as failure:
        raise Failure(f"{failure}.") from None
    if remark:
        notice(remark)
    return query.merge(index.named(query), hits)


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
