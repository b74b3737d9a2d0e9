"""Runs the command layer for a hook, which can't wait for a download or for indexing."""

from kb_lsp.cli.agents.warm import warm_later
from kb_lsp.cli.call import TerminalCall
from kb_lsp.commands.base.call import Level
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import Query
from kb_lsp.storage.settings import Settings
from kb_lsp.workspace.store import Store

_FEW_FILES = 300  # so many are indexed, and so many passages embedded, in about half a second
_FEW_PASSAGES = 40


class HookCall(TerminalCall):
    is_behind = False  # search was left out, as the library is still being indexed

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, dry_run=False)
        self.store = Store(settings, listed=0)

    def tell(self, message: str, level: Level = "info") -> None:
        self.notes.append(message)

    async def search(self, query: Query, engine: str = "builtin") -> list[Hit]:
        from kb_lsp.search.database import Behind
        from kb_lsp.search.fetch import downloaded_model
        from kb_lsp.search.index import Index

        index = Index(self.settings, most_outdated=_FEW_FILES)
        try:
            if index.use_model(lambda: downloaded_model(self.settings.search_model)):
                if index.plan_embedding(facts_only=True) > _FEW_PASSAGES:
                    warm_later(self.settings)  # until then, those are found by their words
                while 0 < index.left <= _FEW_PASSAGES:
                    index.embed_some()
            return index.search(query)
        except Behind:
            self.is_behind = True
            warm_later(self.settings)
            return []
