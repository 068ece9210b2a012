"""Run a module in a process of its own, and measure it. Memory is read from /proc, on Linux."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

POLL_S = 0.004
POLLS_A_SAMPLE = 10


@dataclass(frozen=True)
class Run:
    """`peak_mb` is the most that the process and its workers held at one time."""

    output: str
    seconds: float
    peak_mb: float


def measured(module: str, *arguments: object) -> Run:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as output:
        start, peak, polls = time.perf_counter(), 0, 0
        process = subprocess.Popen(command, stdout=output)
        while process.poll() is None:
            if polls % POLLS_A_SAMPLE == 0:
                own_peak = _kilobytes(process.pid, "VmHWM")
                peak = max(peak, own_peak, sum(_kilobytes(p, "VmRSS") for p in _tree(process.pid)))
            time.sleep(POLL_S)
            polls += 1
        seconds = time.perf_counter() - start
        if process.returncode not in (0, 1):
            raise SystemExit(f"This failed: {' '.join(command)}")
        output.seek(0)
        return Run(output.read(), seconds, peak * 1024 / 1e6)


@contextlib.contextmanager
def empty_home(data: Path) -> Iterator[Path]:
    """Give this process and its children a scratch folder with an empty cache."""
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        os.environ["FACEVIEWER_HOME"] = scratch
        yield Path(scratch)


def _tree(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for listed in lists for child in listed.read_text().split()]
        return [pid, *(member for child in children for member in _tree(child))]
    return [pid]


def _kilobytes(pid: int, field: str) -> int:
    with contextlib.suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0])
    return 0
