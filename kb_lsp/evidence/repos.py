"""Which repositories to look in. Facts are global, so nothing in a fact says."""

import os
from collections.abc import Iterable

from kb_lsp.storage.places import cache_folder, load_json, save_json

_REMEMBERED = 40
_MAX_CHILDREN = 200


def repo_of(path: str) -> str | None:
    folder = os.path.realpath(path)
    while not os.path.exists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def repos_in(folders: Iterable[str]) -> list[str]:
    """The repository that each folder is in, and those directly inside it."""
    found = []
    for folder in filter(os.path.isdir, dict.fromkeys(folders)):
        found.append(top := repo_of(folder))
        if top != os.path.realpath(folder):
            try:
                inner = [os.path.join(folder, name) for name in sorted(os.listdir(folder))[:_MAX_CHILDREN]]
            except OSError:
                continue
            found += [os.path.realpath(path) for path in inner if os.path.exists(os.path.join(path, ".git"))]
    return list(dict.fromkeys(filter(None, found)))


def with_remembered(tops: list[str]) -> list[str]:
    """These, and then the repositories that were seen before."""
    file = os.path.join(cache_folder(), "repos-1.json")
    saved = load_json(file)
    known = [top for top in saved if isinstance(top, str)] if isinstance(saved, list) else []
    everything = [top for top in dict.fromkeys([*tops, *known]) if os.path.exists(os.path.join(top, ".git"))]
    if not set(tops[:_REMEMBERED]) <= set(known):
        save_json(file, everything[:_REMEMBERED])
    return everything


def signs_of_change(top: str) -> list[str]:
    """Files that a commit or a checkout touches. In a worktree, `.git` names the folder that has them."""
    folder = os.path.join(top, ".git")
    try:
        with open(folder, encoding="utf-8", errors="replace") as file:
            folder = os.path.join(top, file.readline(4096).removeprefix("gitdir:").strip())
    except OSError:
        pass
    return [os.path.join(folder, name) for name in ("HEAD", os.path.join("logs", "HEAD"), "index")]
