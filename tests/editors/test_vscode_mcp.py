"""Real VS Code starts the MCP server that the extension offers to its agent."""

from playwright.sync_api import expect

from kb_lsp.mcp.tools import TOOLS
from tests.support import AUTH


def test_vscode_finds_the_tools(sample, launch):
    with launch(sample / AUTH, settings={"chat.disableAIFeatures": False}) as code:
        code.wait_for_server()
        code.run("MCP: List Servers")
        code.prompt.locator(".monaco-list-row", has_text="kb-lsp").click()
        code.prompt.locator(".monaco-list-row", has_text="Start Server").click()
        expect(code.page.locator(".output-view")).to_contain_text(f"Discovered {len(TOOLS)} tools")
