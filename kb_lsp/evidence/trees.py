"""A repository's files: as they are on disk, or at a commit."""

import os
from hashlib import blake2b

from kb_lsp.evidence.following import Code
from kb_lsp.evidence.git import NoAnswer, Repo
from kb_lsp.library.layout import is_inside
from kb_lsp.storage.disk import read_bytes
from kb_lsp.syntax.encoding import MAX_FILE_BYTES


def relative(repo: Repo, path: str) -> str | None:
    """An anchor's path from the top of the repository, or None if it leads out."""
    path = os.path.expanduser(path) if path.startswith("~/") else path.replace("\\", "/")
    full = os.path.realpath(path) if os.path.isabs(path) else os.path.normpath(os.path.join(repo.top, path))
    inner = os.path.relpath(full, repo.top).replace(os.sep, "/") if is_inside(full, repo.top) else "."
    return None if inner == "." or ".git" in inner.lower().split("/") else inner


class Tree:
    """At `commit`, or with none the working tree."""

    def __init__(self, repo: Repo, commit: str = "") -> None:
        self.repo, self.commit = repo, commit
        self.asked: set[str] = set()  # the paths read since this was last cleared
        self._data: dict[str, bytes | None] = {}
        self._code: dict[str, Code] = {}

    def data(self, path: str) -> bytes | None:
        self.asked.add(path)
        if path not in self._data:
            self._data[path] = self.repo.read(f"{self.commit}:{path}") if self.commit else self._on_disk(path)
        return self._data[path]

    def _on_disk(self, path: str) -> bytes | None:
        full = os.path.realpath(os.path.join(self.repo.top, path))
        if not os.path.isfile(full):
            return None
        if relative(self.repo, full) is None:
            raise NoAnswer("the file is a link out of the repository")
        try:
            data = read_bytes(full)[0]
        except OSError as error:
            raise NoAnswer(f"the file can't be read: {error.strerror}") from None
        if len(data) > MAX_FILE_BYTES:
            raise NoAnswer("the file is too large")
        return data

    def code(self, path: str) -> Code | None:
        if (data := self.data(path)) is None:
            return None
        if path not in self._code:
            self._code[path] = Code(data)
        return self._code[path]

    def digest(self, path: str) -> str:
        """Of a file, or for the empty path of the list of files."""
        try:
            data = self.data(path) if path else os.fsencode("\0".join(self.paths()))
        except NoAnswer as reason:
            return str(reason)
        return "" if data is None else blake2b(data, digest_size=8).hexdigest()

    def paths(self) -> list[str]:
        self.asked.add("")
        return self.repo.paths(self.commit) if self.commit else self.repo.working_paths()

    def locate(self, written: str) -> str | None:
        """The file that an anchor means. It may leave out leading folders, if that fits only one file."""
        path = relative(self.repo, written)
        if path is None or self.data(path) is not None:
            return path
        fitting = [other for other in self.paths() if other.endswith(f"/{path}")]
        return fitting[0] if len(fitting) == 1 else None

    def newcomers(self, since: str) -> dict[str, str]:
        """The files that may hold moved code, each with the name that git thinks it had at `since`."""
        end = self.commit or self.repo.head
        committed = set(self.repo.paths(end))
        return self.repo.changes(since, end) | {path: path for path in self.paths() if path not in committed}
