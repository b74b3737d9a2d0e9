"""What a process and its live descendants use. Linux only."""

import contextlib
import os
import signal
import time
from pathlib import Path


def _read(file: str) -> str:
    with contextlib.suppress(OSError):  # the process has ended
        return Path(file).read_text(errors="replace")
    return ""


def family(pid: int) -> list[int]:
    pids = [pid]
    for each in pids:
        with contextlib.suppress(OSError):
            for task in os.listdir(f"/proc/{each}/task"):
                pids += map(int, _read(f"/proc/{each}/task/{task}/children").split())
    return pids


def memory_mb(pid: int, measure: str = "VmHWM") -> list[float]:
    """Each one's peak resident memory, or with "VmRSS" its present one."""
    values = (_read(f"/proc/{each}/status").partition(f"{measure}:")[2] for each in family(pid))
    return [int(value.split()[0]) / 1024 for value in values if value]


def cpu_seconds(pid: int) -> float:
    """Of that process alone."""
    return sum(map(int, _read(f"/proc/{pid}/stat").rpartition(")")[2].split()[11:13])) / os.sysconf("SC_CLK_TCK")


def cores_used(pid: int, seconds: float) -> float:
    def ticks() -> int:
        """With those of the children that have ended."""
        return sum(
            int(n) for each in family(pid) for n in _read(f"/proc/{each}/stat").rpartition(")")[2].split()[11:15]
        )

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def wait_for_rest(pid: int) -> None:
    while cores_used(pid, 2) > 0.1:
        pass


def indexers(env: dict[str, str]) -> list[int]:
    """The background indexers of this home. They outlive whatever started them, so they are in no family."""
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    running = (pid for pid in pids if "kb_lsp.workspace.indexer" in _read(f"/proc/{pid}/cmdline").split("\0"))
    return [pid for pid in running if f"HOME={env['HOME']}" in _read(f"/proc/{pid}/environ").split("\0")]


def wait_for_indexer(env: dict[str, str]) -> None:
    while indexers(env):
        time.sleep(0.1)


def end_indexer(env: dict[str, str]) -> None:
    for pid in indexers(env):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    wait_for_indexer(env)
