"""Keeps Python's garbage collector off a large library: each full collection over it would hold up typing."""

import gc

from kb_lsp.library.library import Library

_WORTH_HIDING = 2000  # files still to read


class Collector:
    def __init__(self) -> None:
        self._hidden: Library | None = None

    def tend(self, library: Library) -> None:
        """Call it between slices of work, when little else is alive. What is hidden is freed only if in no cycle."""
        if self._hidden not in (None, library):  # a library as a whole is a cycle
            self._hidden = None
            gc.unfreeze()
            gc.collect()
        if library.unread > _WORTH_HIDING:
            self._hidden = library
            gc.collect(1)
            gc.freeze()
