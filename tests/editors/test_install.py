"""What a user installs: the wheel, and the project from a git URL, each in a clean environment."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks.mcp_client import McpClient
from scripts import tools
from tests.support import AUTH, cli, cli_json


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Lasts the session, so that pip has the user's HOME and its package cache."""
    folder = tmp_path_factory.mktemp("install")
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(tools.ROOT / "kb_lsp", folder / "source/kb_lsp", ignore=ignored)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(tools.ROOT / name, folder / "source")
    git = ["git", "-C", folder / "source", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Source"]):
        subprocess.run([*git, *arguments], check=True)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, folder / "source"], check=True
    )
    (wheel,) = folder.glob("*.whl")
    assert {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {"kb_lsp"}
    sources = {"wheel": str(wheel), "git": f"git+{(folder / 'source').as_uri()}"}
    venvs = {name: tools.make_venv(folder / name, source) for name, source in (sources | {"bare": str(wheel)}).items()}
    subprocess.run([venvs["bare"] / "python", "-m", "pip", "uninstall", "-qy", "onnxruntime", "tokenizers"], check=True)
    return venvs


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_program_works(installed, model, sample, monkeypatch, source):
    monkeypatch.setenv("PATH", str(installed[source]), prepend=os.pathsep)
    assert cli_json("search", "are charging periods immutable, or can we amend them?")[0]["id"] == "FACT-002"
    assert cli_json("check", status=1)
    agent = McpClient(sample, dict(os.environ))
    assert (agent.tool("show", id="2")["id"], agent.close()) == ("FACT-002", 0)


def test_d7_the_main_job_runs_without_onnxruntime(installed, sample, monkeypatch):
    monkeypatch.setenv("PATH", str(installed["bare"]), prepend=os.pathsep)
    assert "onnxruntime" in cli("init").stdout
    assert cli_json("promote", "001-auth-investigation.md:A1", "--confirmed")["id"] == "FACT-009"
    done = cli("search", "refresh token accepted once")
    assert "FACT-009" in done.stdout and "keyword only: the model needs onnxruntime" in done.stderr
    assert cli_json("doctor")["ok"] and cli_json("check", status=1)


def test_the_vsix_works_against_the_installed_wheel(installed, vsix_path, sample, launch, monkeypatch):
    assert {"extension/media/icon.png", "extension/readme.md"} <= {
        name.lower() for name in zipfile.ZipFile(vsix_path).namelist()
    }
    monkeypatch.setenv("PATH", str(installed["wheel"]), prepend=os.pathsep)
    with launch(sample / AUTH) as code:
        code.open(sample / AUTH, at="FACT-001")
        code.hover("last five minutes")
        code.run("Knowledge: Show log")
        expect(code.page.locator(".output-view")).to_contain_text("wheel")
