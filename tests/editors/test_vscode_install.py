"""From a machine with no kb-lsp to a working server, in real VS Code and with no terminal."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from kb_lsp import __version__
from scripts import tools
from tests.editors.vscode import STARTUP
from tests.repo import Repo
from tests.support import AUTH, fact_path, read, until

INSTALL_MS = 600_000  # spent only when a test is about to fail


def own_server(code):
    """The record of the extension's own copy."""
    (record,) = until(lambda: list(code.data.glob("User/globalStorage/kb-lsp.kb-lsp/server.json")))
    return record


def test_the_walkthrough_leads_from_the_vsix_to_a_promoted_fact(packages, vsix_path, launch, home):
    repo = Repo()
    with launch(repo.top / "src/jobs.py", workspace=repo.top, installed=False) as code:
        # VS Code adds the command to its palette some time after the window opens, along with this view.
        code.page.get_by_role("tab", name="Extensions").click()
        expect(code.page.get_by_role("heading", name="Installed").first).to_be_visible()
        code.run("Extensions: Install from VSIX...")
        code.asked("Install from VSIX")
        expect(code.prompt.locator(".monaco-list-row").first).to_be_visible()
        code.answer_box.fill(str(vsix_path))
        code.prompt.locator(".monaco-list-row", has_text=vsix_path.name).click()
        expect(code.status).to_contain_text("not installed", timeout=STARTUP * 1000)
        code.toast("not installed yet").get_by_role("button", name="Get started").click()

        def step(name, button):
            item = code.page.locator(f'.getting-started-step[data-step-id$="#{name}"]')
            item.locator(".step-title").click()
            expect(item).to_contain_class("expanded")
            code.screenshot(f"walkthrough-{name}")
            item.locator(".monaco-button", has_text=button).click()
            return item.locator(".codicon-getting-started-step-checked")

        done = step("install", "Install server")
        expect(code.toast("Installing kb-lsp's server")).to_be_visible()
        expect(code.status).to_contain_text("No library", timeout=INSTALL_MS)
        expect(done).to_be_visible()
        done = step("library", "Create library")
        code.toast("There is no library").get_by_role("button", name="Create it").click()
        expect(done).to_be_visible()
        step("spike", "Create spike")
        code.asked("Title of the spike")
        code.answer("Why so slow?")
        code.shows(home / ".knowledge/spikes/001-why-so-slow.md")
        code.type("[A1] A job is tried five times.\nAnchored at: src/jobs.py:3")
        done = step("promote", "Promote theorem")
        code.asked("Title of the new fact")
        code.press("Enter")
        expect(done).to_be_visible()
        code.toast("Created FACT-001").get_by_role("button", name="Open FACT-001").click()  # F8
        code.shows(fact_path(1))
        step("browse", "Open the Library view")
        code.row("Library", "By standing").click()
        code.row("Library", re.compile(r"^\s*fresh")).click()
        expect(code.row("Library", "A job is tried five times")).to_be_visible()
        program = json.loads(read(own_server(code)))["program"]
    assert "confidence: validated" in read(fact_path(1))
    assert subprocess.run([program, "check"], capture_output=True).returncode == 0


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_it_says_what_is_needed_and_keeps_its_copy_level(
    no_server, wheelhouse, uv_path, closed_port, sample, launch, monkeypatch
):
    python = (no_server / "python3").rename(sample / "python3")
    monkeypatch.setenv("PATH", str(no_server))
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{closed_port}/simple")
    links = sample / "wheels"
    links.mkdir()
    for name, value in {"PIP_RETRIES": "0", "UV_OFFLINE": "1", "UV_FIND_LINKS": str(links), "NO_PROXY": "*"}.items():
        monkeypatch.setenv(name, value)
    with launch(sample / AUTH) as code:
        code.toast("not installed yet").get_by_role("button", name="Install").click(timeout=STARTUP * 1000)
        failed = code.toast("It needs Python 3.11 or later")
        expect(failed).to_be_visible()

        python.rename(no_server / "python3")
        failed.get_by_role("button", name="Try again").click()
        failed = code.toast("needs a connection to PyPI")
        expect(failed).to_be_visible(timeout=INSTALL_MS)
        expect(code.status).to_contain_text("not installed")
        code.screenshot("no-network")
        assert not list(code.data.glob("User/globalStorage/kb-lsp.kb-lsp/*"))

        (no_server / "uv").symlink_to(uv_path)
        for wheel in wheelhouse.iterdir():
            (links / wheel.name).symlink_to(wheel)
        failed.get_by_role("button", name="Try again").click()
        expect(code.status).to_contain_text("8 facts", timeout=INSTALL_MS)
        record = own_server(code)
        first = json.loads(read(record))
        assert "uv = " in read(Path(first["program"]).parents[1] / "pyvenv.cfg")

        def restart_as_after_an_upgrade():
            record.write_text(json.dumps(json.loads(read(record)) | {"wheel": "an older one"}))
            with code.restarting():
                code.run("Knowledge: Restart server")
            return json.loads(read(record))

        second = restart_as_after_an_upgrade()
        assert second["wheel"] == first["wheel"] and second["program"] != first["program"]
        (no_server / "uv").unlink()  # pip has no packages
        assert restart_as_after_an_upgrade()["program"] == second["program"]
        expect(code.toast("could not be updated, so the old one is kept")).to_be_visible()

        # A copy whose Python has gone, as after an upgrade of the system, is replaced.
        (no_server / "uv").symlink_to(uv_path)
        record.write_text(json.dumps(second))
        Path(second["program"]).with_name("python").unlink()
        code.run("Knowledge: Restart server")
        with code.restarting():
            code.toast("no longer starts").get_by_role("button", name="Install").click()
        assert json.loads(read(record))["program"] != second["program"]

        # The user's own comes first.
        own = no_server / "kb-lsp"
        own.write_text(f"#!{sys.executable}\nimport kb_lsp\nkb_lsp.__version__ = '0.1.0'\nimport kb_lsp.__main__\n")
        own.chmod(0o755)
        with code.restarting():
            code.run("Knowledge: Restart server")
            # A warning hides itself after some seconds, so it is looked for before anything else is waited for.
            expect(code.toast(f"{own} is version 0.1.0, too old")).to_be_visible(timeout=STARTUP * 1000)


def test_the_readme_command_installs_an_extension_of_the_servers_version(vsix_path, code_server, home):
    editor = home / "code"
    editor.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, code_server.command))} "$@"\n')
    editor.chmod(0o755)
    env = os.environ | {"EXTENSIONS_GALLERY": "{}"}
    subprocess.run([sys.executable, tools.ROOT / "scripts/vscode.py", editor], check=True, env=env)
    (wheel,) = home.glob(f".local/share/code-server/extensions/kb-lsp.kb-lsp-{__version__}*/server/*.whl")
    assert wheel.name.startswith(f"kb_lsp-{__version__}-")
