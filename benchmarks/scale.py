"""A large library, with warm caches: `python -m benchmarks.scale [FACTS] [--no-model] [--commands]`. Linux only."""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.embedding import wait_for_embedding
from benchmarks.lsp_client import Client, isolated_env
from benchmarks.make_library import Prose, make_library
from benchmarks.processes import cores_used, is_scanning, memory_mb, wait_for_rest


def median_ms(action: Callable[[int], object], count: int) -> float:
    times = []
    for index in range(count):
        start = time.perf_counter()
        action(index)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def citing(count: int) -> str:
    return "".join(f"See FACT-{number:03}.\n" for number in random.Random(1).sample(range(1, count), 15))


def starts(home: Path, env: dict[str, str], count: int) -> None:
    """Each is too short to leave a cache."""
    spike, times = home / ".knowledge/spikes/000-benchmark.md", []
    for _ in range(9):
        start = time.perf_counter()
        client = Client(["kb-lsp", "serve"], spike.parents[1], env)
        client.open(spike, citing(count))
        assert client.at("hover", spike, 0, 6)
        times.append(time.perf_counter() - start)
        client.close()
    print(f"first hover: median {statistics.median(times):.2f} s, from {min(times):.2f} to {max(times):.2f}")


def serve(home: Path, env: dict[str, str], count: int, has_model: bool) -> None:
    start, spike = time.perf_counter(), home / ".knowledge/spikes/000-benchmark.md"
    client = Client(["kb-lsp", "serve"], spike.parents[1], env)
    pid, features = client.process.pid, ("hover", "definition", "references")

    def by_words(index: int) -> None:
        typed = f"{'x' * index} FACT-token ledger"
        client.change(spike, text + typed)
        assert client.at("completion", spike, 15, len(typed))["items"]

    def report(when: str) -> None:
        context = {"includeDeclaration": False}
        times = [median_ms(lambda line, f=f: client.at(f, spike, line, 6, context=context), 15) for f in features]
        print(f"{when}: " + ", ".join(f"{f} {ms:.2f} ms" for f, ms in zip(features, times, strict=True)))

    client.open(spike, text := citing(count))
    waits = []
    while is_scanning(pid):
        waits.append(median_ms(lambda _: client.at("hover", spike, len(waits) % 15, 6), 1))
        time.sleep(0.2)
    print(f"every file read and checked: {time.perf_counter() - start:.1f} s, in {memory_mb(pid)[0]:.0f} MB")
    print(f"hover meanwhile: median {statistics.median(waits):.1f} ms, longest {max(waits):.0f} ms")
    print(f"edit, then completion by words: {median_ms(by_words, 15):.1f} ms")
    if has_model:
        wait_for_embedding(env)
        report("while embedding")
    wait_for_rest(pid, env)
    print(f"at rest after: {time.perf_counter() - start:.0f} s")
    report("at rest")
    prose = Prose(random.Random(1))
    print(f"kb.search: {median_ms(lambda _: client.command('kb.search', query=prose.sentence(8)), 31):.1f} ms")
    print(f"cores used when idle: {cores_used(pid, 10):.3f}")
    print(f"peak memory, of each process: {' + '.join(f'{each:.0f}' for each in memory_mb(pid))} MB")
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


def revising(home: Path, env: dict[str, str]) -> None:
    """Each beside the command that it should keep up with, taking turns."""
    lines = {
        "show": ["show", "500"],
        "list": ["list"],
        "list --json": ["list", "--json"],
        "new --force": ["new", "--force", "--title=New", "--statement=Claim {}."],
        "amend": ["amend", "500", "--title=Title {}", "--statement=Amended {}."],
    }

    def seconds(line: list[str]) -> float:
        command = ["kb-lsp", *(each.format(time.time_ns()) for each in line)]
        return (
            median_ms(lambda _: subprocess.run(command, env=env, cwd=home, capture_output=True, check=True), 1) / 1000
        )

    rounds = [{name: seconds(line) for name, line in lines.items()} for _ in range(11)]
    times = {name: statistics.median(each[name] for each in rounds) for name in lines}
    for name, base in {"list": "show", "list --json": "show", "amend": "new --force"}.items():
        print(f"{name}: {times[name]:.2f} s, {times[name] / times[base]:.2f} times {base} ({times[base]:.2f} s)")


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
        if "--commands" not in sys.argv:
            starts(home, env, count)
            serve(home, env, count, has_model)
        if has_model:
            commands(home, env)
        revising(home, env)


if __name__ == "__main__":
    main()
