"""Sets up the real qmd, for tests that use the `qmd` fixture."""

import subprocess
from pathlib import Path

from tests.support import write


def add_a_hooked_collection():
    """Index the library, and beside it a collection named `other` that has an update hook."""
    for arguments in (
        ["add", Path.home() / ".knowledge", "--name", "knowledge"],
        ["add", write("other/a.md", "Other").parent, "--name", "other"],
        ["update-cmd", "other", "true"],
    ):
        subprocess.run(["qmd", "collection", *arguments], stdin=subprocess.DEVNULL, capture_output=True, check=True)
