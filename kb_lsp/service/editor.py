"""What the service needs from whoever is in front of it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from kb_lsp.rules.model import Finding
from kb_lsp.service.buffer import Buffer
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import Edit, Span

Level = Literal["info", "warning", "error"]


class Choice(NamedTuple):
    label: str
    detail: str = ""


class Editor:
    """By default, one that can do nothing: the CLI's, since it has no open buffers."""

    can_prompt = False
    can_edit = False
    can_save = False

    async def ask(self, prompt: str, value: str = "") -> str | None:
        """None if the user cancels."""
        return None

    async def pick(self, prompt: str, choices: Sequence[Choice]) -> int | None:
        return None

    async def offer(self, message: str, button: str) -> bool:
        return False

    async def edit(self, buffer: Buffer, edits: Sequence[Edit]) -> bool:
        return False

    async def save(self, buffer: Buffer) -> bool:
        return False

    async def reload(self, buffer: Buffer) -> None:
        pass

    async def move(self, buffer: Buffer, to: str | None) -> None:
        """Renames the buffer's file, or deletes it, if the editor can."""

    async def show(self, doc: Document, span: Span) -> None:
        pass

    def tell(self, message: str, level: Level = "info") -> None:
        pass

    def progress(self, work: str, message: str) -> None:
        """An empty message ends it."""

    def refresh(self) -> None:
        """Lenses and hints may have changed."""

    def status(self, status: dict[str, object]) -> None:
        pass

    def publish(self, doc: Document, findings: Sequence[Finding], buffer: Buffer | None) -> None:
        pass

    def withdraw(self, path: str, buffer: Buffer | None = None) -> None:
        """Takes back a file's findings."""
