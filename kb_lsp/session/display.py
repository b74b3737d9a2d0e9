"""What a session needs from the editor at the other end, beyond editing its files."""

from collections.abc import Sequence

from kb_lsp.commands.base.call import Choice, Level
from kb_lsp.features.status import Status
from kb_lsp.rules.rule import Finding
from kb_lsp.session.report import Report
from kb_lsp.syntax.document import Document
from kb_lsp.syntax.text import Span
from kb_lsp.workspace.buffer import Buffer
from kb_lsp.workspace.editor import Editor


class Display(Editor):
    """This base shows nothing and answers nothing."""

    can_prompt = False

    async def ask(self, prompt: str, value: str = "") -> str | None:
        """None if the user cancels."""
        return None

    async def pick(self, prompt: str, choices: Sequence[Choice]) -> int | None:
        return None

    async def offer(self, message: str, button: str) -> bool:
        return False

    async def show(self, doc: Document, span: Span) -> None:
        pass

    def tell(self, message: str, level: Level = "info") -> None:
        pass

    def report(self, report: Report) -> None:
        self.tell(report.text)

    def progress(self, work: str, message: str) -> None:
        """Reports on a piece of long work. An empty message ends the report."""

    def refresh(self) -> None:
        """Has the editor ask for lenses and hints again."""

    def status(self, status: Status) -> None:
        pass

    def publish(self, doc: Document, findings: Sequence[Finding], buffer: Buffer | None) -> None:
        pass

    def withdraw(self, path: str, buffer: Buffer | None = None) -> None:
        """Takes back a file's findings."""
