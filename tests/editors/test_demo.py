"""The demo after its install step: it runs this environment's kb-lsp."""

import os
import subprocess
import sys
import sysconfig

import pytest

from scripts.tools import ROOT
from tests.editors.logs import crashes
from tests.editors.neovim import Terminal

SCRIPTS = ROOT / "scripts"
DEMO = [sys.executable, "-c", f"import demo; exit(demo.show(demo.Path({sysconfig.get_path('scripts')!r})))"]


@pytest.fixture
def scratch(sample, tmp_path, monkeypatch):
    """Where the demo makes its copy. Afterwards that must be gone, and the user's files as they were."""

    def files():
        folders = (sample / ".knowledge", sample / ".work", sample / ".config", sample / ".cache", ROOT / "examples")
        return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}

    folder = tmp_path / "tmp"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setenv("KB_LSP_LIBRARY", str(sample / ".knowledge"))
    before = files()
    yield folder
    assert files() == before
    assert not list(folder.glob("kb-demo-*"))


@pytest.fixture
def terminal(nvim_path, scratch):
    terminal = Terminal(nvim_path)
    yield terminal
    terminal.close()


def test_without_a_terminal_it_checks_the_example(scratch):
    done = subprocess.run(DEMO, cwd=SCRIPTS, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    (error,) = [line for line in done.stdout.splitlines() if "unknown-fact" in line]
    assert "FACT-040" in error
    assert "Neovim 0.11" in done.stdout


def test_in_a_terminal_it_opens_neovim_on_a_copy(terminal, nvim_path, scratch):
    terminal.run(DEMO, SCRIPTS, {"PATH": os.pathsep.join([str(nvim_path.parent), os.environ["PATH"]])})
    terminal.see("Why do we sell items", "■")
    terminal.send("/A late payment\rgra")
    terminal.see("1: Promote theorem to fact")
    terminal.send("1\r")
    terminal.wait(lambda: "title" in terminal.screen().lower())
    terminal.send("\r")
    (home,) = scratch.glob("kb-demo-*")
    terminal.wait(lambda: "[A1] → FACT-005" in next(home.rglob("001-oversold*.md")).read_text(encoding="utf-8"))
    assert not crashes(home)  # the demo deletes its log when it ends
    terminal.send(":qall!\r")
    assert terminal.exit_status() == 0
