import os
import shutil
import sysconfig
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "data/sample-home"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty HOME for this process and its children, with this environment's kb-lsp first on PATH."""
    folder = tmp_path.resolve() / "home"
    folder.mkdir()
    for name in list(os.environ):
        if name.startswith(("XDG_", "KB_LSP_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / ".cache"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return folder


@pytest.fixture
def sample(home):
    """HOME, holding a copy of the sample library and its cards."""
    shutil.copytree(SAMPLE, home, dirs_exist_ok=True)
    return home
