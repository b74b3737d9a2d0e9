"""What a server says and offers when there is no library."""

import os

from kb_lsp.session.display import Display
from kb_lsp.storage.settings import Settings
from kb_lsp.workspace.store import Store


class MissingLibrary:
    def __init__(self, store: Store, display: Display) -> None:
        self._store, self._display = store, display
        self._mentioned = ""
        self._has_offered = False

    def mention(self) -> None:
        """Someone who named a library expects it to be there. Someone who named none may not want one."""
        is_named = self._store.settings.library != Settings.library
        fault = self._fault() if is_named and not self._store.exists else ""
        if fault and fault != self._mentioned:
            self._display.tell(fault, "warning")
        self._mentioned = fault

    def _fault(self) -> str:
        named, root = self._store.settings.library, self._store.library.layout.root
        if "${" in named:
            return (
                f"The `library` setting is {named}, and its variable has no value here. Open a folder, or correct it."
            )
        return f"There is no library at {root}. Correct the `library` setting or KB_LSP_LIBRARY, or create it there."

    async def offer(self, *, once: bool) -> None:
        """Offers to create it, unless its place is in doubt."""
        settings, layout = self._store.settings, self._store.library.layout
        if settings.doubt or "${" in settings.library:
            self._display.tell(settings.doubt or self._fault(), "error")
            return
        if once and self._has_offered:
            return
        self._has_offered = True
        question = f"There is no library at {layout.root}. Create it?"
        if not os.path.isdir(layout.root) and await self._display.offer(question, "Create it"):
            try:
                for folder in (layout.facts, layout.spikes):
                    os.makedirs(folder, exist_ok=True)
                self._display.tell(f"Created the library at {layout.root}.")
            except OSError as error:
                self._display.tell(f"Can't create {layout.root}: {error.strerror}.", "error")
        self._store.sync()
