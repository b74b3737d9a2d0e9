"""Runs the command layer for a hook, which can't wait for a download or for indexing."""

from kb_lsp.cli.call import TerminalCall
from kb_lsp.commands.base.call import Level
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Query
from kb_lsp.storage.settings import Settings
from kb_lsp.workspace.indexer import start_indexer
from kb_lsp.workspace.store import Store


class HookCall(TerminalCall):
    is_behind = False  # a search was made before the library was wholly indexed

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, dry_run=False)
        self.store = Store(settings, listed=0)

    def tell(self, message: str, level: Level = "info") -> None:
        self.notes.append(message)

    async def search(self, query: Query, engine: str = "builtin") -> list[Hit]:
        from kb_lsp.search.fetch import downloaded_model
        from kb_lsp.search.index import Index

        index = Index(self.settings)
        index.use_model(lambda: downloaded_model(self.settings.search_model))
        index.catch_up(facts_only=True)
        hits = index.search(query)
        if index.shortfall:
            self.is_behind = True
            start_indexer(self.settings)
        return hits
