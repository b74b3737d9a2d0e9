"""A command's one argument, and the questions that fill its gaps."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from kb_lsp.features.navigation import anchored_at
from kb_lsp.library.library import Library
from kb_lsp.service.editor import Choice
from kb_lsp.service.executor import Planner, carry_out
from kb_lsp.service.session import Session
from kb_lsp.storage.places import library_cache, save_cache
from kb_lsp.syntax.document import Document, Kind
from kb_lsp.syntax.text import Span
from kb_lsp.workflows.plan import Refusal, the_number


class Cancelled(Exception):
    """The user said no."""


@dataclass
class Request:
    session: Session
    values: Mapping[str, object]
    doc: Document | None = None
    span: Span | None = None
    notes: list[str] = field(default_factory=list)  # told with the outcome

    @property
    def library(self) -> Library:
        return self.session.store.library

    def text(self, name: str) -> str | None:
        value = self.values.get(name)
        if isinstance(value, bool | dict | list):
            raise Refusal(f"`{name}` must be a string.")
        return None if value is None else str(value)

    def texts(self, name: str) -> list[str]:
        value = self.values.get(name) or []
        return list(map(str, value)) if isinstance(value, list) else [str(value)]

    def count(self, name: str, default: int) -> int:
        value = self.values.get(name)
        return min(max(value, 0), 10_000) if isinstance(value, int) else default

    def flag(self, name: str, default: bool = False) -> bool:
        return self.values.get(name, default) is True

    def place(self) -> tuple[Document, Span]:
        if self.doc is None:
            raise Refusal("This command needs a `uri`.")
        return self.doc, self.span or Span(0, 0)

    async def fact(self) -> tuple[int, str | None]:
        """The fact that is meant: by `id`, under the cursor, or the file itself. With its path, if that is known."""
        own = self.doc.number if self.doc else None
        mention = self.doc.mention_at(self.span.start) if self.doc and self.span else None
        named = self.text("id")
        if named is None and mention is None and own is None:
            resting = (
                anchored_at(self.doc, self.span.start, self.session.store.context) if self.doc and self.span else []
            )
            if len(paths := {path for path, _ in resting}) == 1:
                return self.library.entries[resting[0][0]].number or 0, paths.pop()
            named = await self.ask("id", "Which fact?", "FACT-")
        number = the_number(named) if named is not None else mention.number if mention else own or 0
        return number, self.doc.path if self.doc and number == own else None

    async def ask(self, name: str, prompt: str, default: str = "") -> str:
        """The argument, or else the user's answer, or else the default."""
        answer = self.text(name)
        if answer is None:
            answer = await self.session.editor.ask(prompt, default) if self.session.editor.can_prompt else default
        if answer is None:
            raise Cancelled
        return answer

    async def pick(self, prompt: str, choices: Sequence[Choice]) -> int:
        index = await self.session.editor.pick(prompt, choices)
        if index is None:
            raise Cancelled
        return index

    async def show_text(self, name: str, text: str) -> None:
        """Through a file in the cache, which any editor can open."""
        path = os.path.join(library_cache(self.library.layout.root), name)
        save_cache(path, text.encode(errors="replace"))
        await self.session.editor.show(Document(path, text, Kind.OTHER), Span(0, 0))

    async def run(self, planner: Planner) -> dict[str, object]:
        editor = self.session.editor
        try:
            plan = await carry_out(self.session.store, editor, planner)
        finally:
            self.session.knowledge.note_change()
            self.session.changed()
        editor.tell(" ".join([plan.message, *plan.notes, *self.notes]))
        if plan.show:
            path, offset = plan.show
            await editor.show(self.library.document(path), Span(offset, offset))
        return plan.result
