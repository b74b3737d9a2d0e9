"""Which folder makes a file a fact, a spike or a card."""

import os
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from kb_lsp.syntax.document import Kind
from kb_lsp.syntax.ids import number_in_name

LIBRARY_PREFIX = "~/.knowledge/"


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


@dataclass(frozen=True)
class Layout:
    """All folders are absolute, with symlinks resolved."""

    root: str
    facts: str
    spikes: str
    cards: tuple[str, ...]
    home: str

    @cached_property
    def folders(self) -> list[tuple[str, Kind]]:
        return [(self.facts, Kind.FACT), (self.spikes, Kind.SPIKE), *((folder, Kind.CARD) for folder in self.cards)]

    def kind_of(self, path: str) -> Kind:
        folder, name = os.path.split(path)
        if not name.lower().endswith(".md") or name.startswith("."):
            return Kind.OTHER
        for top, kind in self.folders:
            if is_inside(folder, top) and os.sep + "." not in path[len(top) :]:
                return kind
        return Kind.FACT if folder == self.root and number_in_name(name) is not None else Kind.OTHER

    def is_archived(self, path: str) -> bool:
        top = next((folder for folder in self.cards if is_inside(path, folder)), None)
        folders = os.path.dirname(path)[len(top or "") :].lower().split(os.sep)
        return "archive" in (folders if top else folders[-1:])

    def ref_to(self, path: str) -> str:
        """A spike's path as `refs` spells it, the same wherever the library is."""
        return LIBRARY_PREFIX + "spikes/" + os.path.relpath(path, self.spikes).replace(os.sep, "/")

    def spike_path(self, ref: str) -> str:
        """Where a ref points. It may also be relative to the library, to `spikes/` or to `facts/`."""
        ref = ref.strip().removeprefix("[[").removesuffix("]]").partition("#")[0].replace("\\", "/")
        ref = ref.removeprefix(LIBRARY_PREFIX).removeprefix("../")
        if not ref.lower().endswith(".md"):
            ref += ".md"
        if ref.startswith("~/"):
            return os.path.normpath(os.path.join(self.home, ref[2:]))
        return os.path.normpath(os.path.join(self.spikes, ref.removeprefix("spikes/")))

    def display(self, path: str) -> str:
        if is_inside(path, self.root):
            return os.path.relpath(path, self.root)
        return "~" + path[len(self.home) :] if is_inside(path, self.home) else path


def spike_key(path: str) -> str:
    """A spike's file name, in one Unicode form."""
    return unicodedata.normalize("NFC", os.path.basename(path))
