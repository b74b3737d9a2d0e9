"""The real editors. These fixtures last the session, so they install with the user's HOME and its package caches."""

import pytest

from scripts import tools
from tests.conftest import program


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
