"""What carrying out a plan needs from the editor that has its files open."""

from collections.abc import Sequence

from kb_lsp.syntax.text import Edit
from kb_lsp.workspace.buffer import Buffer


class Editor:
    """This base can do nothing, which suits a front end with no open files."""

    can_edit = False
    can_save = False
    can_rename = False

    async def edit(self, buffer: Buffer, edits: Sequence[Edit]) -> bool:
        return False

    async def save(self, buffer: Buffer) -> bool:
        return False

    async def reload(self, buffer: Buffer) -> None:
        """Reads the file again, unless the user has typed in it."""

    async def move(self, buffer: Buffer, to: str | None) -> None:
        """Renames the buffer's file, or deletes it, if the editor can."""
