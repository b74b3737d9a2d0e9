"""The real Gemini CLI and Codex CLI, set up by `kb-lsp connect`."""

import json

import pytest

from tests.agents.stand_in import run_agent, stand_in
from tests.conftest import program
from tests.repo import Repo, anchored
from tests.support import cli, cli_json, write, write_fact

ON_CARD, IN_CODE = "Invoices close on the fifth.", "A job is retried five times."
NEW = {"title": "Zebras", "statement": "Zebras are striped.", "validated": True, "evidence": "src/jobs.py::LIMIT"}
STALE = "FACT-002 (stale; anchored here)"


@pytest.fixture(scope="session")
def gemini():
    return program("gemini")


@pytest.fixture(scope="session")
def codex():
    return program("codex")


@pytest.fixture
def repo(home):
    repo = Repo()
    write_fact(1, statement=ON_CARD)
    anchored(2, f"{repo.first} (src/jobs.py:6)", statement=IN_CODE)
    write("cards/007-close.md", '---\nid: "007"\ntitle: Close\nstatus: active\nfacts: [FACT-001]\n---\n')
    write(".config/kb-lsp/config.toml", "[search]\nsemantic = false\n")
    return repo


def check_story(requests, repo):
    """The agent started, read the file, edited it, and created a fact."""
    first, after_reading, after_editing, last = map(json.dumps, requests)
    assert ON_CARD in first and IN_CODE not in first
    assert "kb-lsp/SKILL.md" in first
    assert IN_CODE in after_reading and STALE not in after_reading
    assert STALE in after_editing
    assert "FACT-003" in last
    assert last.count(ON_CARD) == 1
    made = cli_json("show", "3", cwd=repo.top)
    assert (made["statement"], made["standing"]) == (NEW["statement"], "fresh")
    assert cli_json("check", made["path"], cwd=repo.top) == []


def test_gemini(gemini, repo):
    own = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False},
    }
    write(".gemini/settings.json", "// Mine\n" + json.dumps(own, indent=2))
    cli("connect", "gemini")
    edit = {"file_path": "src/jobs.py", "instruction": "One more", "old_string": "< LIMIT", "new_string": "<= LIMIT"}
    calls = [("read_file", {"file_path": "src/jobs.py"}), ("replace", edit), ("mcp_kb-lsp_create", NEW)]
    parts = [*({"functionCall": {"name": name, "args": given}} for name, given in calls), {"text": "Done."}]

    def answer(path, turn):
        if "streamGenerateContent" not in path or turn >= len(parts):
            return None
        return [{"candidates": [{"content": {"role": "model", "parts": [parts[turn]]}, "finishReason": "STOP"}]}]

    with stand_in(answer) as (address, requests):
        arguments = ["-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", "Go"]
        run_agent(gemini, arguments, repo.top, address, GEMINI_API_KEY="none", GOOGLE_GEMINI_BASE_URL=address)
    check_story(requests, repo)


def test_codex(codex, repo):
    patch = (
        "*** Begin Patch\n*** Update File: src/jobs.py\n@@\n-    if job.tries < LIMIT:\n+    if job.tries <= LIMIT:\n"
    )
    items = [
        {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": "sed -n 1,20p src/jobs.py"})},
        {"type": "custom_tool_call", "name": "apply_patch", "input": patch + "*** End Patch\n"},
        {"type": "function_call", "namespace": "mcp__kb_lsp", "name": "create", "arguments": json.dumps(NEW)},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ]

    def answer(path, turn):
        if not path.endswith("/responses") or turn >= len(items):
            return None
        return [
            {"type": "response.output_item.done", "item": items[turn] | {"call_id": f"call{turn}"}},
            {"type": "response.completed", "response": {"id": f"turn{turn}"}},
        ]

    with stand_in(answer) as (address, requests):
        own = 'model = "gpt-5.5"\nmodel_provider = "local"\ncheck_for_update_on_startup = false\n'
        own += f'[analytics]\nenabled = false\n[model_providers.local]\nname = "Local"\nbase_url = "{address}/v1"\n'
        config = write(".codex/config.toml", own)
        cli("connect", "codex")
        with config.open("a") as file:  # or the script would call a tool before its server has started
            file.write("required = true\nstartup_timeout_sec = 120\n")
        # The flags stand in for the user, who would trust the hooks and approve each call. All is our own script.
        flags = ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"]
        run_agent(codex, ["exec", *flags, "Go"], repo.top, address)
    check_story(requests, repo)
