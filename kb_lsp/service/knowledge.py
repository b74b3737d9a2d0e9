"""What the search worker adds to a session: similar facts, rankings for completion, a card's related facts, and qmd."""

import asyncio
import contextlib
from typing import TYPE_CHECKING, Any

from kb_lsp.features.completion import sentence_before_arrow
from kb_lsp.rules.similar import similar_facts
from kb_lsp.search.passages import Hit
from kb_lsp.search.queries import RECALLED, Query, recall_for
from kb_lsp.service.searcher import Searcher
from kb_lsp.syntax.document import Document
from kb_lsp.workflows.plan import Refusal

if TYPE_CHECKING:
    from kb_lsp.service.session import Session

_RANKED = 20
_KEPT = 20


class Knowledge:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.searcher = Searcher(session.store.settings, self._on_event)
        self.qmd: tuple[str, str] = ("", "")
        self.no_model = ""
        self._said: set[str] = set()
        self._is_ranking = False
        self._related: dict[tuple[str, ...], asyncio.Future[list[Hit]]] = {}

    def note_change(self) -> None:
        from kb_lsp.search.qmd import Qmd

        store = self._session.store
        self.searcher.note_change(start=store.exists and store.settings.qmd_sync and bool(Qmd(store.settings).program))

    def _on_event(self, event: dict[str, Any]) -> None:
        session, insights = self._session, self._session.store.insights
        if "progress" in event:
            session.editor.progress("search", event["progress"])
        if "qmd" in event:
            self.qmd = (event["qmd"][0], event["qmd"][1])
        if "similar" in event:
            self.no_model = event["search"]
            old, insights.similar = insights.similar, similar_facts(event["similar"])
            session.store.dirty |= {
                p for p in old.keys() | insights.similar.keys() if old.get(p) != insights.similar.get(p)
            }
            self._related.clear()
            insights.rankings.clear()
            session.editor.refresh()
        session.changed()

    async def search(self, query: Query, engine: str = "builtin", notes: list[str] | None = None) -> list[Hit]:
        """For a search that the user asked for. They are told of each shortcoming once: now, or among `notes`."""
        hits, notice = await self.searcher.search(query, engine)
        if notice and (gist := notice.partition(":")[0]) not in self._said:
            self._said.add(gist)
            (self._session.editor.tell if notes is None else notes.append)(notice)
        return hits

    async def _quietly(self, query: Query) -> list[Hit]:
        with contextlib.suppress(Refusal):
            return (await self.searcher.search(query))[0]
        return []

    def anticipate(self, doc: Document, offset: int) -> None:
        """Starts ranking facts for the sentence before an arrow, so that completion finds the answer waiting."""
        sentence, rankings = sentence_before_arrow(doc, offset), self._session.store.insights.rankings

        async def rank(text: str) -> None:
            hits = await self._quietly(Query([text], _RANKED, facts_only=True))
            self._is_ranking = False
            if len(rankings) > _KEPT:
                rankings.clear()
            rankings[text] = [hit.number for hit in hits if hit.number is not None]

        if sentence and sentence not in rankings and not self._is_ranking and self._session.store.exists:
            self._is_ranking = True
            self._session.spawn(rank(sentence))

    def related_so_far(self, card: Document) -> list[Hit]:
        """Without waiting. It starts the search for next time."""
        found = self._relating(card)
        return _uncited(card, found.result()) if found and found.done() else []

    async def related(self, card: Document) -> list[Hit]:
        """The live facts that bear on a card, and that it does not cite yet."""
        return _uncited(card, await found) if (found := self._relating(card)) else []

    def _relating(self, card: Document) -> "asyncio.Future[list[Hit]] | None":
        library = self._session.store.library
        if card.path not in library.entries:
            return None
        summary = library.summary(card.path)
        key = (summary.title, summary.statement)
        if key not in self._related:
            if len(self._related) > _KEPT:
                self._related.clear()
            query = recall_for(summary.title, summary.statement, RECALLED * 4, facts_only=True)
            self._related[key] = asyncio.ensure_future(self._quietly(query))
        return self._related[key]


def _uncited(card: Document, hits: list[Hit]) -> list[Hit]:
    cited = {mention.number for mention in card.citations}
    return [hit for hit in hits if hit.number not in cited][:RECALLED]
