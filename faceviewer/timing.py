"""Time the stages of an analysis."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager

from faceviewer.problems import Stage


@contextmanager
def timed(seconds: dict[Stage, float], stage: Stage) -> Iterator[None]:
    """Add the time spent inside to `seconds[stage]`, less what other stages took meanwhile."""
    start = time.perf_counter() - sum(seconds.values())
    yield
    seconds[stage] = seconds.get(stage, 0) + time.perf_counter() - sum(seconds.values()) - start
