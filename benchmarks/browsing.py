"""Typing while the Library view opens: `python -m benchmarks.browsing [FACTS]`. Linux only."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.lsp_client import Client, isolated_env
from benchmarks.make_library import make_library
from benchmarks.processes import wait_for_rest
from benchmarks.scale import citing, median_ms


def main() -> None:
    count = int(next(filter(str.isdigit, sys.argv), 10_000))
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        make_library(home, count)
        spike, text = home / ".knowledge/spikes/000-benchmark.md", citing(count)
        env = isolated_env(home)
        client = Client(["kb-lsp", "serve"], spike.parents[1], env, {"search": {"semantic": False}})
        client.open(spike, text)

        def key(_: int) -> None:
            client.change(spike, f"{text}{time.time_ns()} FACT-12")
            assert client.at("completion", spike, 15, 27)["items"]

        def open_group(*under: str) -> list[dict[str, str]]:
            start, waits = time.perf_counter(), []
            asked = client.begin(
                "workspace/executeCommand", {"command": "kb.libraryRows", "arguments": [{"under": under}]}
            )
            while asked not in client.answers:
                waits.append(median_ms(key, 1))
                time.sleep(0.03)  # a fast typist
            rows, median = client.result(asked), statistics.median(waits)
            print(f"{'/'.join(under)}: {len(rows)} rows in {time.perf_counter() - start:.2f} s", end="; ")
            print(f"a key and its completion: median {median:.1f} ms, longest {max(waits):.0f} ms")
            return rows

        key(0)
        print("With no cache:")
        open_group("tag")
        wait_for_rest(client.process.pid, env)
        print(f"At rest, a key and its completion take {median_ms(key, 51):.1f} ms.")
        for shelf in ("tag", "standing", "date", "spike", "card"):
            under = [shelf]
            while "key" in (first := open_group(*under)[0]):
                under.append(first["key"])
        client.close()


if __name__ == "__main__":
    main()
