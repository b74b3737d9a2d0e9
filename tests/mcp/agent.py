"""The SDK's client on a real `kb-lsp mcp`. It holds each result to the tool's output schema."""

import json
import os
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

# A test names its protocol, since the client's probe for one gives up on a server that is slow to start.
either_protocol = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


class Agent:
    def __init__(self, client):
        self.client = client

    async def answer(self, tool, **arguments):
        done = await self.client.call_tool(tool, arguments)
        assert not done.is_error, done.content
        assert [json.loads(part.text) for part in done.content] == [done.structured_content]
        return done.structured_content

    async def call(self, tool, **arguments):
        return (await self.answer(tool, **arguments))["result"]

    async def refusal(self, tool, **arguments):
        done = await self.client.call_tool(tool, arguments)
        assert done.is_error, done.content
        return json.loads(done.content[0].text)

    async def error(self, tool, **arguments):
        return (await self.refusal(tool, **arguments))["error"]


@asynccontextmanager
async def connected(*flags, mode="legacy", **options):
    """It is no fixture, since the client must be closed by the task that opened it."""
    server = StdioServerParameters(command="kb-lsp", args=["mcp", *flags], env=dict(os.environ))
    async with Client(server, read_timeout_seconds=120, cache=None, mode=mode, **options) as client:
        yield Agent(client)
