"""The real editors. These fixtures last the session, so they install with the user's HOME and its package caches."""

import os

import pytest

from scripts import tools


def program(name):
    try:
        return tools.get(name)
    except tools.Unavailable as problem:
        pytest.skip(str(problem))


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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI can get every editor, so a skip there would hide a fault."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr[2]}"
    return report
