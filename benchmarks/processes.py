"""What a process and its live descendants use. Linux only."""

import contextlib
import os
import time
from pathlib import Path


def _read(file: str) -> str:
    with contextlib.suppress(OSError):  # the process has ended
        return Path(file).read_text()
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
