"""Each editor keeps the stderr of the server and its worker in a log. A handler's crash shows nowhere else."""

from benchmarks.lsp_client import CRASH

NAMES = {"neovim": "lsp.log", "vscode": "kb-lsp.log", "helix": "helix.log"}


def crashes(folder):
    """The text from the first crash on, for each editor's log under the folder that has one."""
    texts = {path: path.read_text("utf-8", "replace") for name in NAMES.values() for path in folder.rglob(name)}
    return {path: text[crash.start() :][:4000] for path, text in texts.items() if (crash := CRASH.search(text))}
