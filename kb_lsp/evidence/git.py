"""One repository. Only commands that read objects are used: `diff` and `status` would run its filters."""

import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import threading
from functools import cache, cached_property
from typing import NamedTuple

from kb_lsp.syntax.anchors import COMMIT

_SECONDS = 10
_SAFE = ["--no-pager", "--literal-pathspecs"] + [
    part
    for setting in ("core.fsmonitor=false", "log.showSignature=false", "log.follow=false", "core.quotePath=false")
    for part in ("-c", setting)
]
_NO_TOOLS = ("--no-ext-diff", "--no-textconv", "--no-color")
_PROSE = (".md", ".txt", ".rst", ".adoc")
_MAX_BLOB = 4_000_000
_MAX_LOG = 2000


class NoAnswer(Exception):
    """git is missing, slow or failing."""


class Revision(NamedTuple):
    commit: str
    subject: str
    path: str
    blob: str


@cache
def _program() -> str | None:
    return shutil.which("git", path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))


def _environment() -> dict[str, str]:
    # A hook sets GIT_DIR and its kin, which would point every command at the hook's repository.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_LAZY_FETCH": "1", "LC_ALL": "C"}
    return kept | quiet | {"GIT_ALLOW_PROTOCOL": "none"}


class Repo:
    def __init__(self, top: str) -> None:
        self.top = top
        self._is_slow = False
        self._batch: subprocess.Popen[bytes] | None = None
        self._answers: dict[tuple[str, ...], bytes] = {}

    def _start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        if (program := _program()) is None or self._is_slow:
            raise NoAnswer("git is too slow" if self._is_slow else "git is not installed")
        pipe, command = subprocess.PIPE, [program, "-C", self.top, *_SAFE, *arguments]
        try:
            return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=_environment())
        except (OSError, ValueError) as error:
            raise NoAnswer(f"git can't be run: {error}") from None

    def run(self, *arguments: str, given: str = "", may_fail: bool = False) -> bytes:
        key = (given, *arguments)
        if key not in self._answers:
            child = self._start(*arguments)
            try:
                output = child.communicate(os.fsencode(given), _SECONDS)[0]
            except subprocess.TimeoutExpired:
                child.kill()
                self._is_slow = True
                raise NoAnswer("git is too slow") from None
            if child.returncode > may_fail or child.returncode < 0:
                raise NoAnswer(f"`git {arguments[0]}` failed")
            self._answers[key] = output
        return self._answers[key]

    def _fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(self.run(*arguments)).split("\0")[:-1]

    def close(self) -> None:
        if self._batch:
            self._batch.kill()
            with contextlib.suppress(OSError):
                self._batch.communicate()
            self._batch = None

    def commits(self, names: list[str]) -> dict[str, str]:
        """The full hashes of those that are here. A file's content stands for the commit that brought it in.

        A branch that is named like a hash is neither.
        """
        names = [name.lower() for name in names if COMMIT.fullmatch(name)]
        listing = self.run("cat-file", "--batch-check", given="".join(f"{name}\n" for name in names))
        found = {}
        for name, (full, kind, *_) in zip(names, map(str.split, listing.decode().splitlines()), strict=False):
            if kind == "commit" and full.startswith(name):
                found[name] = full
            elif kind == "blob" and full.startswith(name) and self.head:
                log = self.run("log", f"-n{_MAX_LOG}", "--format=%H", "-s", f"--find-object={full}", self.head, "--")
                if log:
                    found[name] = log.decode().split()[-1]
        return found

    def content_id(self, data: bytes) -> str:
        """The hash that these bytes will have once they are committed."""
        digest = hashlib.sha256 if len(self.head) == 64 else hashlib.sha1
        return digest(b"blob %d\0%s" % (len(data), data)).hexdigest()

    def resolve(self, revision: str) -> str:
        arguments = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return self.run(*arguments, may_fail=True).decode().strip()

    @cached_property
    def head(self) -> str:
        return self.resolve("HEAD")

    def read(self, name: str) -> bytes | None:
        """A blob or commit, by hash or as `HASH:path`. One process serves them all."""
        if re.search(r"[\r\n\0]", name):
            return None
        child = self._batch = self._batch or self._start("cat-file", "--batch")
        assert child.stdin and child.stdout
        watchdog = threading.Timer(_SECONDS, child.kill)
        watchdog.start()
        try:
            child.stdin.write(os.fsencode(name) + b"\n")
            child.stdin.flush()
            header = child.stdout.readline()
            if not (found := re.fullmatch(rb"[0-9a-f]+ (\w+) ([0-9]+)\n", header)) and header:
                return None
            if (
                found
                and int(found[2]) <= _MAX_BLOB
                and len(data := child.stdout.read(int(found[2]) + 1)) > int(found[2])
            ):
                return data[:-1] if found[1] != b"tree" else None
        except OSError:
            pass
        finally:
            self._is_slow |= watchdog.finished.is_set()
            watchdog.cancel()
        self.close()
        raise NoAnswer("git could not give the file")

    def paths(self, commit: str) -> list[str]:
        return self._fields("ls-tree", "-r", "-z", "--name-only", commit)

    def working_paths(self) -> list[str]:
        return self._fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")

    def changes(self, old: str, new: str) -> dict[str, str]:
        """Each file that differs, with the name that it had."""
        fields = iter(self._fields("diff-tree", "-r", "-z", "-M", "--name-status", *_NO_TOOLS, old, new))
        found = {}
        for status in fields:
            before = next(fields)
            found[next(fields) if status[0] == "R" else before] = before
        return found

    def added(self, commit: str) -> dict[str, list[tuple[int, int]]]:
        """The first and last of each run of lines that a commit added, by file."""
        parents = re.findall(rb"(?m)^parent (\w+)", (self.read(commit) or b"").partition(b"\n\n")[0])
        sides = [parents[0].decode(), commit] if parents else ["--root", commit]
        patch = os.fsdecode(self.run("diff-tree", "-r", "-p", "-U0", "-M", "-w", "--no-prefix", *_NO_TOOLS, *sides))
        found: dict[str, list[tuple[int, int]]] = {}
        for part in re.split(r"(?m)^diff --git ", patch)[1:]:
            if (name := re.search(r"(?m)^\+\+\+ (.*?)\t?$", part)) and name[1] != "/dev/null":
                hunks = re.findall(r"(?m)^@@ -\S+ \+([0-9]+)(?:,([0-9]+))? @@", part)
                found[name[1]] = [(int(at), int(at) + int(size or 1) - 1) for at, size in hunks if size != "0"]
        return found

    def history(self, since: str) -> list[Revision]:
        """Each version of each file on the way from a commit to HEAD, oldest first."""
        style = ("--format=%x01%h %s", "--raw", "--no-abbrev", "-z", "--no-renames", "--first-parent", "-m")
        log = os.fsdecode(self.run("log", f"-n{_MAX_LOG}", *style, *_NO_TOOLS, f"{since}..{self.head}", "--"))
        revisions = []
        for entry in reversed(log.split("\x01")[1:]):
            commit, _, subject = entry.partition("\0")[0].partition(" ")
            files = re.findall(r":\d+ \d+ \w+ (\w+) \w+\0([^\0]+)", entry)
            revisions += [Revision(commit[:7], subject, path, blob) for blob, path in files]
        return revisions

    def find_words(self, words: list[str], commit: str = "") -> dict[str, list[tuple[str, int]]]:
        """Where each stands as a whole word, outside prose: a fact must not vouch for itself."""
        style = (
            "-z",
            "-n",
            "-o",
            "-I",
            "-F",
            "-w",
            "--no-textconv",
            "--no-color",
            "--no-column",
            "--no-recurse-submodules",
        )
        where = commit or "--untracked"
        output = self.run("grep", *style, "-f", "-", where, "--", given="\n".join(words) + "\n", may_fail=True)
        found: dict[str, list[tuple[str, int]]] = {}
        for path, line, word in re.findall(r"([^\0\n]+)\0([0-9]+)\0(.*)\n", os.fsdecode(output)):
            if not path.lower().endswith(_PROSE):
                found.setdefault(word, []).append((path.removeprefix(f"{commit}:"), int(line)))
        return found

    def last_to_touch(self, word: str) -> str:
        """The last commit that added or removed a word in code, with its subject."""
        pattern = f"-G(^|[^[:alnum:]_]){re.sub(r'[^A-Za-z0-9_-]', '.', word)}($|[^[:alnum:]_])"
        log = self.run("log", "-n20", "--format=%x01%h %s", "--name-only", *_NO_TOOLS, pattern, self.head, "--")
        entries = (entry.strip().splitlines() for entry in os.fsdecode(log).split("\x01")[1:])
        return next((head for head, *files in entries if any(f and not f.lower().endswith(_PROSE) for f in files)), "")
