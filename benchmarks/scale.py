"""A large library, with the model and warm caches: `python -m benchmarks.scale [FACTS] [--no-model]`. Linux only."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.lsp_client import Client, isolated_env
from benchmarks.make_library import Prose, make_library


def median_ms(action: Callable[[int], object], count: int) -> float:
    times = []
    for index in range(count):
        start = time.perf_counter()
        action(index)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def family(pid: int) -> list[int]:
    pids = [pid]
    for each in pids:
        pids += [int(n) for file in Path(f"/proc/{each}/task").glob("*/children") for n in file.read_text().split()]
    return pids


def cores_used(pid: int, seconds: float) -> float:
    def ticks() -> int:
        fields = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in family(pid))
        return sum(int(each[11]) + int(each[12]) for each in fields)

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def serve(home: Path, env: dict[str, str], count: int, has_model: bool) -> None:
    start, spike = time.perf_counter(), home / ".knowledge/spikes/000-benchmark.md"
    client = Client(["kb-lsp", "serve"], spike.parents[1], env)

    def command(name: str, **argument: object) -> object:
        return client.request("workspace/executeCommand", {"command": name, "arguments": [argument]})

    def typing(feature: str, typed: str) -> Callable[[int], object]:
        def action(index: int) -> None:
            client.change(spike, f"{text}{'x' * index} {typed}")
            assert client.at(feature, spike, 15, index + 1 + len(typed))["items"]

        return action

    def report(when: str) -> None:
        context = {"includeDeclaration": False}
        times = [median_ms(lambda line, f=f: client.at(f, spike, line, 6, context=context), 15) for f in features]
        print(f"{when}: " + ", ".join(f"{f} {ms:.2f} ms" for f, ms in zip(features, times, strict=True)))

    features = ("hover", "definition", "references")
    text = "".join(f"See FACT-{number:03}.\n" for number in random.Random(1).sample(range(1, count), 15))
    client.open(spike, text)
    assert client.at("hover", spike, 0, 6)
    print(f"first hover: {time.perf_counter() - start:.2f} s")
    command("kb.review", wait=False)
    print(f"every file read: {time.perf_counter() - start:.1f} s")
    print(f"edit, then completion by words: {median_ms(typing('completion', 'FACT-token ledger'), 15):.1f} ms")
    if has_model:
        while len(family(client.process.pid)) < 2:
            time.sleep(0.5)
        print(f"every file checked: {time.perf_counter() - start:.0f} s")
        time.sleep(10)
        print(f"cores used while embedding: {cores_used(client.process.pid, 3):.2f}")
        report("while embedding")
    while cores_used(client.process.pid, 2) > 0.1:
        command("kb.status")  # reads what the server has sent
    print(f"at rest after: {time.perf_counter() - start:.0f} s")
    report("at rest")
    if has_model:
        prose = Prose(random.Random(1))
        print(f"kb.search: {median_ms(lambda _: command('kb.search', query=prose.sentence(8)), 31):.1f} ms")
    print(f"cores used when idle: {cores_used(client.process.pid, 10):.3f}")
    print(f"peak memory, children included: {client.peak_memory_mb():.0f} MB")
    client.close()


def commands(home: Path, env: dict[str, str]) -> None:
    def run(*arguments: str) -> None:
        subprocess.run(["kb-lsp", *arguments], env=env, cwd=home, capture_output=True, check=True)

    run("check")
    for name, action in {
        "check": lambda _: run("check"),
        "show": lambda _: run("show", "FACT-500"),
        "search": lambda _: run("search", "token expires before the retry"),
        "new --force": lambda n: run("new", "--force", f"--title=New {n}", f"--statement=Claim number {n}."),
    }.items():
        print(f"{name}: {median_ms(action, 5) / 1000:.2f} s")
    print(f"check, after those new facts: {median_ms(lambda _: run('check'), 1) / 1000:.2f} s")


def main() -> None:
    count, has_model = int(next(filter(str.isdigit, sys.argv), 10_000)), "--no-model" not in sys.argv
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        make_library(home, count)
        env = isolated_env(home)
        if not has_model:
            (home / ".config/kb-lsp").mkdir(parents=True)
            (home / ".config/kb-lsp/config.toml").write_text("[search]\nsemantic = false\n")
        time.sleep(2.5)  # a file this young is not cached
        serve(home, env, count, has_model)
        if has_model:
            commands(home, env)


if __name__ == "__main__":
    main()
