"""Works out what an anchor stood for when it was written: its code then, in one repository."""

import contextlib
from collections.abc import Iterable
from typing import NamedTuple

from kb_lsp.evidence import names, pieces, snapshots
from kb_lsp.evidence.code.reader import Reader
from kb_lsp.evidence.git import NoAnswer, is_prose
from kb_lsp.evidence.trees import Tree, Versions
from kb_lsp.evidence.verdict import Cause, Unjudged
from kb_lsp.syntax.fingerprints import TEXT, TEXT_BLOCK, Piece
from kb_lsp.syntax.pins import Pin

_MAX_FILES = 300
_MAX_REVISIONS = 50
_FILE_HASH_DIGITS = 12  # as format 1 records an uncommitted file


class Origin(NamedTuple):
    piece: Piece
    old: Reader | None  # its file at the time, if that can be had
    commit: str = ""  # a commit that has the piece, if any does


def origins(versions: Versions, pin: Pin) -> list[Origin]:
    """Empty if the anchor is not this repository's. Raises Unjudged if it is, but stands for nothing definite."""
    if pin.pieces:
        return [_recovered(versions, piece) for piece in pin.pieces]
    if pin.kind == "place" and pin.commit and not versions.commit(pin.commit):
        return _by_file_hash(versions, pin)
    if not (commit := base_of(versions, pin)):
        return []
    if not (found := described(versions.at(commit), pin, versions.now)) and not pin.commit:
        commit, found = _first_defined(versions, pin, commit)
    if not found and pin.commit:
        where = f"{pin.label} is not in {commit[:7]}" if pin.kind != "commit" else f"{commit[:7]} added no code"
        raise Unjudged(f"{where}. Correct the anchor or its commit", Cause.BROKEN)
    return [Origin(piece, versions.at(commit).reader(piece.path), commit) for piece in found]


def base_of(versions: Versions, pin: Pin) -> str:
    """The commit here that an anchor is measured from: its own, or the last one by its date."""
    if pin.commit:
        return versions.commit(pin.commit)
    return versions.repo.last_commit_by(pin.date, versions.head) if pin.date and versions.head else ""


def described(tree: Tree, pin: Pin, now: Tree) -> list[Piece]:
    """The code that an anchor stands for in one tree. A name is sought first in the files that have it `now`."""
    if pin.kind == "commit":
        return _added(tree)
    path = tree.locate(pin.text if pin.kind == "place" else pin.path) if pin.path or pin.kind == "place" else None
    if pin.kind == "place":
        reader = tree.reader(path) if path else None
        return list(filter(None, [pieces.of_lines(reader, path, pin.first, pin.last)])) if path and reader else []
    if pin.kind == "code":
        return names.quoted(tree, path, pin.text) if path else []
    if path:
        piece = names.defined(tree, [path], pin.text, in_one_file=True) or names.titled(tree, [path], pin.text)
        return [piece] if piece else []
    word = names.parts_of(pin.text)[-1]
    piece = names.defined(tree, now.mentions(word), pin.text) or names.defined(tree, tree.mentions(word), pin.text)
    piece = piece or names.titled(tree, tree.mentions(word), pin.text)
    return [piece] if piece else []


def _added(tree: Tree) -> list[Piece]:
    """The code that a commit added. Its comments and prose count only if it added nothing else."""
    added = tree.repo.added(tree.commit)
    if len(added) > _MAX_FILES:
        raise Unjudged(f"{tree.commit[:7]} is too large to anchor anything. Give a file and line", Cause.AMBIGUOUS)
    found: list[tuple[Piece | None, bool]] = []
    for path, hunks in added.items():
        with contextlib.suppress(Unjudged):  # one huge file must not hide the rest
            if reader := tree.reader(path):
                own = (pieces.of_lines(reader, path, first, last) for first, last in hunks)
                found += [(each, is_prose(path) or (reader.is_code and each.shape == TEXT)) for each in own if each]
    return [piece for piece, is_words in found if piece and not is_words] or [piece for piece, _ in found if piece]


def _first_defined(versions: Versions, pin: Pin, since: str) -> tuple[str, list[Piece]]:
    """For a name that its day's commit lacks: the first later commit with it, or the last before it was removed."""
    if present := described(versions.now, pin, versions.now):
        path = present[0].path
        commits: Iterable[str] = [each.commit for each in versions.repo.history(since) if each.path == path]
    elif pin.kind == "name" and not versions.now.mentions(word := names.parts_of(pin.text)[-1]):
        commits = filter(None, [versions.before_removal(word)])
    else:
        return "", []
    for commit in list(commits)[:_MAX_REVISIONS]:
        if found := described(versions.at(commit), pin, versions.now):
            return commit, found
    if present:
        reason = f"{pin.label} is in no commit yet. Validate the fact again to watch it"
        raise Unjudged(reason, Cause.NO_COMMIT, present[0].path)
    return "", []


def _recovered(versions: Versions, piece: Piece) -> Origin:
    """A fingerprint, with its old text if that is needed and can be had: in its commit, a snapshot, or the history."""
    with contextlib.suppress(Unjudged):
        present = versions.now.reader(piece.path)
        is_parsed = piece.shape not in (TEXT, TEXT_BLOCK)
        if present and is_parsed and piece.copies == 1 and len(pieces.in_place(present, piece)) == 1:
            return Origin(piece, None)
    with contextlib.suppress(NoAnswer, Unjudged):  # a partial clone may lack old files
        commit = versions.commit(piece.commit)
        if commit and (old := versions.at(commit).reader(piece.path)) and (own := pieces.at_its_lines(old, piece)):
            return Origin(own, old, commit)
        if (data := snapshots.kept(piece.path, piece.digest)) is not None:
            old = versions.reader(piece.path, data)
            if same := pieces.in_place(old, piece):
                return Origin(pieces.nearest(same, piece.first), old)
        for revision in _revisions(versions, piece.path):
            if (old := versions.at(revision).reader(piece.path)) and (same := pieces.in_place(old, piece)):
                return Origin(pieces.nearest(same, piece.first), old, revision)
    return Origin(piece, None)


def _revisions(versions: Versions, path: str) -> list[str]:
    return versions.repo.revisions(path, versions.head, _MAX_REVISIONS) if versions.head else []


def _by_file_hash(versions: Versions, pin: Pin) -> list[Origin]:
    """For a place whose "commit" is the blob hash of an uncommitted file, when no commit here has that blob."""
    repo, now = versions.repo, versions.now
    if len(pin.commit) != _FILE_HASH_DIGITS or not (path := now.locate(pin.text)):
        return []
    data, commit = snapshots.kept(path, pin.commit), ""
    if data is None and repo.content_id(present := now.data(path) or b"").startswith(pin.commit):
        snapshots.keep(path, pin.commit, data := present)
    for revision in _revisions(versions, path) if data is None else ():
        # With core.autocrlf, the hash was of the file with the line ends that git then took out.
        on_disk = (versions.at(revision).data(path) or b"").replace(b"\n", b"\r\n")
        if repo.content_id(on_disk).startswith(pin.commit):
            data, commit = on_disk, revision
    old = None if data is None else versions.reader(path, data)
    piece = pieces.of_lines(old, path, pin.first, pin.last) if old else None
    return [Origin(piece, old, commit)] if piece else []
