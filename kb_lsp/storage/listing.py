"""Lists a library's files."""

import contextlib
import os
from collections.abc import Iterator
from itertools import islice

from kb_lsp.library.layout import Layout, is_inside
from kb_lsp.syntax.document import Kind

_BATCH = 256

Batch = tuple[Kind, list[str]]


class Listing:
    """Iterate over it once. By the end, it has also found the links and subfolders."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._visited = {folder for folder, _ in layout.folders}
        self.links: dict[str, str] = {}  # a link's target, to its path in the library
        self.subfolders: list[str] = []  # with links resolved

    def __iter__(self) -> Iterator[Batch]:
        yield from self.of_kinds(*Kind)
        if self._layout.root not in self._visited:
            yield from self._strays()

    def of_kinds(self, *kinds: Kind) -> Iterator[Batch]:
        """The files in the folders of these kinds."""
        for top, kind in dict(reversed(self._layout.folders)).items():
            folders = [top] if kind in kinds else []
            while folders:
                for entries in _scan(folders.pop()):
                    yield kind, [each.path for each in entries if _is_plain(each) or self._sort_out(each, folders)]

    def _sort_out(self, entry: os.DirEntry[str], folders: list[str]) -> bool:
        """Whether it is a file of the library after all. A folder to go into is added to `folders`."""
        if entry.name[0] == ".":
            return False
        is_folder = os.path.isdir(entry.path) if entry.is_symlink() else entry.is_dir()
        if entry.is_symlink():
            target = os.path.realpath(entry.path)
            if is_folder and any(is_inside(target, seen) or is_inside(seen, target) for seen in self._visited):
                return False
            self._visited.add(target)
            self.links[target] = entry.path
        if is_folder and entry.path not in self._visited:
            folders.append(entry.path)
            self.subfolders.append(os.path.realpath(entry.path))
        return not is_folder and entry.name[-3:].lower() == ".md"

    def _strays(self) -> Iterator[Batch]:
        """Facts in the library's top folder. Other folders there are noted for qmd's sake, and not gone into."""
        for entries in _scan(self._layout.root):
            folders = (each for each in entries if each.is_dir(follow_symlinks=False))
            self.subfolders += [each.path for each in folders if each.name[0] != "."]
            named = (each.path for each in entries if self._layout.kind_of(each.path) is Kind.FACT)
            yield Kind.FACT, [path for path in named if not os.path.isdir(path)]


def _is_plain(entry: os.DirEntry[str]) -> bool:
    """Nearly all are, and need no more looking at."""
    return entry.name.endswith(".md") and entry.name[0] != "." and entry.is_file(follow_symlinks=False)


def _scan(folder: str) -> Iterator[list[os.DirEntry[str]]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        while batch := list(islice(entries, _BATCH)):
            yield batch
