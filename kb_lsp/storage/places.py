"""Where kb-lsp keeps its own files. None is inside the library."""

import os
import sys
from hashlib import blake2b


def config_file() -> str:
    base = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser(os.path.join("~", ".config"))
    return os.path.join(base, "kb-lsp", "config.toml")


def cache_folder() -> str:
    if base := os.environ.get("XDG_CACHE_HOME"):
        return os.path.join(base, "kb-lsp")
    import platformdirs

    return platformdirs.user_cache_dir("kb-lsp", appauthor=False)


def library_cache(root: str) -> str:
    return os.path.join(cache_folder(), blake2b(os.fsencode(root), digest_size=8).hexdigest())


def own_module(name: str) -> list[str]:
    """The command that runs one of our modules, and never a file of that name in the current folder."""
    top = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    start = "import sys, runpy; sys.path.append(sys.argv.pop(1)); runpy.run_module(sys.argv.pop(1), None, '__main__')"
    return [sys.executable, "-P", "-c", start, top, name]
