"""Times the MCP tool `search` against the language server's `kb.search`.

`python -m benchmarks.mcp_search [FACTS] [--no-model]`. Both servers are warm and at rest on one library. They get the
same queries in turn, so that a busy machine slows both alike. It fails if the ratio of their medians is over 2.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.lsp_client import Client, Json, isolated_env
from benchmarks.make_library import Prose, make_library
from benchmarks.mcp_client import McpClient
from benchmarks.processes import memory_mb, wait_for_rest

QUERIES = 301
LIMIT = 2


def medians_ms(searches: list[Callable[[str], Json]]) -> list[float]:
    prose, times = Prose(random.Random(1)), [[] for _ in searches]
    for index in range(QUERIES):
        query, answers = prose.sentence(8), []
        for side in (0, 1) if index % 2 else (1, 0):
            start = time.perf_counter()
            answers.append(searches[side](query))
            times[side].append((time.perf_counter() - start) * 1000)
        assert answers[0] and answers[0] == answers[1]
    return list(map(statistics.median, times))


def list_resources(agent: McpClient) -> None:
    start, count, page = time.perf_counter(), 0, {"nextCursor": None}
    while "nextCursor" in page:
        page = agent.request("resources/list", {"cursor": page["nextCursor"]} if count else {})
        count += len(page["resources"])
    print(f"every page of {count} resources: {time.perf_counter() - start:.1f} s")


def measure(home: Path, env: dict[str, str]) -> float:
    editor, agent = Client(["kb-lsp", "serve"], home, env), McpClient(home, env)
    try:
        searches = [lambda text: editor.command("kb.search", query=text), lambda text: agent.tool("search", query=text)]
        for search, client in zip(searches, (editor, agent), strict=True):
            search("token ledger")
            wait_for_rest(client.process.pid, env)
        lsp, mcp = medians_ms(searches)
        print(f"kb.search {lsp:.1f} ms, MCP search {mcp:.1f} ms: {mcp / lsp:.2f} times")
        list_resources(agent)
        print(f"peak memory, of each process: {' + '.join(f'{each:.0f}' for each in memory_mb(agent.process.pid))} MB")
        return mcp / lsp
    finally:
        editor.close()
        agent.close()


def main() -> None:
    count, has_model = int(next(filter(str.isdigit, sys.argv), 10_000)), "--no-model" not in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        make_library(home := Path(folder).resolve(), count)
        (home / ".config/kb-lsp").mkdir(parents=True)
        (home / ".config/kb-lsp/config.toml").write_text(f"qmd.sync = false\nsearch.semantic = {has_model}\n".lower())
        subprocess.run(["kb-lsp", "index"], env=(env := isolated_env(home)), cwd=home, check=True)
        sys.exit(measure(home, env) > LIMIT)


if __name__ == "__main__":
    main()
