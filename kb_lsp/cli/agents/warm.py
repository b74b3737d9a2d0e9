"""Fills the caches that a hook will not wait for, in a process that outlives the hook. It downloads nothing."""

import dataclasses
import json
import os
import sys

from kb_lsp.storage.lock import try_file_lock
from kb_lsp.storage.places import library_cache
from kb_lsp.storage.programs import own_module
from kb_lsp.storage.settings import Settings


def _lock_file(settings: Settings) -> str:
    return os.path.join(library_cache(settings.layout().root), "warm.lock")


def warm_later(settings: Settings) -> None:
    import subprocess

    try:
        if not (release := try_file_lock(_lock_file(settings))):
            return
    except OSError:  # with no cache to fill, the work would be lost
        return
    release()
    nowhere, command = subprocess.DEVNULL, [*own_module(__name__), json.dumps(dataclasses.asdict(settings))]
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _warm(settings: Settings) -> None:
    from kb_lsp.evidence.repos import repos_in
    from kb_lsp.evidence.survey import survey
    from kb_lsp.search.fetch import downloaded_model
    from kb_lsp.search.index import Index
    from kb_lsp.workspace.anchor_index import AnchorIndex
    from kb_lsp.workspace.anchoring import live_pins
    from kb_lsp.workspace.store import Store

    (store := Store(settings)).library.finish_summaries()
    list(store.remember())
    AnchorIndex(settings.layout()).catch_up(patiently=True)
    survey([pin for own in live_pins(store.library).values() for pin in own], repos_in([os.getcwd()]))
    del store
    (index := Index(settings)).use_model(lambda: downloaded_model(settings.search_model))
    index.plan_embedding(facts_only=True)
    while index.left:
        index.embed_some()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    given = Settings(**json.loads(sys.argv[1]))
    if held := try_file_lock(_lock_file(given)):
        _warm(given)
        held()
