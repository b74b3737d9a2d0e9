"""A traceback on the server's stderr reaches the log that `no_crashes` reads, in each editor."""

import os
import shutil
import sys

import pytest

from tests.editors.logs import NAMES, crashes
from tests.support import AUTH, until, write

CRASH_THEN_SERVE = """#!{python}
import logging, os, sys
try:
    1 / 0
except ZeroDivisionError:
    logging.exception("a handler failed")
os.execv({server!r}, [{server!r}, *sys.argv[1:]])
"""


@pytest.fixture(autouse=True)
def no_crashes(home, monkeypatch):
    """In place of the check, a server that logs a crash."""
    script = write("bin/kb-lsp", CRASH_THEN_SERVE.format(python=sys.executable, server=shutil.which("kb-lsp")))
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent), prepend=os.pathsep)


def logs_with_crashes(folder):
    return [path.name for path in until(lambda: crashes(folder))]


def test_neovim(nvim, sample, tmp_path):
    nvim.open(sample / AUTH)
    assert logs_with_crashes(tmp_path) == [NAMES["neovim"]]


def test_vscode(launch, sample, tmp_path):
    with launch(sample / AUTH):
        assert logs_with_crashes(tmp_path) == [NAMES["vscode"]]


def test_helix(helix, sample, tmp_path):
    helix.open(sample / AUTH, "A refresh token")
    assert logs_with_crashes(tmp_path) == [NAMES["helix"]]
