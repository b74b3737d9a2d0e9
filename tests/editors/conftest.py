"""The real editors. These fixtures last the session, so they install with the user's HOME and its package caches."""

import pytest

from scripts import tools
from tests.conftest import program
from tests.editors.neovim import Neovim
from tests.editors.vscode import CodeServer


@pytest.fixture(scope="session")
def nvim_path():
    return program("nvim")


@pytest.fixture(scope="session")
def code_server_path():
    return program("code-server")


@pytest.fixture(scope="session")
def chromium_path():
    return program("chromium")


@pytest.fixture(scope="session")
def vsix_path():
    program("node")  # No Node.js is a reason to skip; a broken build is not.
    return tools.build_vsix()


@pytest.fixture
def start(nvim_path, sample):
    started = []

    def start(init="", env=None):
        started.append(Neovim(nvim_path, sample, init, env))
        return started[-1]

    yield start
    for nvim in started:
        nvim.close()


@pytest.fixture
def nvim(start):
    return start()


@pytest.fixture(scope="session")
def code_server(code_server_path, chromium_path, vsix_path, tmp_path_factory):
    return CodeServer(code_server_path, chromium_path, vsix_path, tmp_path_factory.mktemp("code-server"))


@pytest.fixture
def launch(code_server, tmp_path):
    return lambda file, **options: code_server.launch(tmp_path / "vscode", file, **options)
