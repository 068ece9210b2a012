"""How long work is run: where, who is told of its progress, and how it is stopped."""

from __future__ import annotations

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from faceviewer.core.errors import Cancelled

REPORT_EVERY_S = 0.05
STEPS_BEHIND_AN_ESTIMATE = 200


@dataclass(frozen=True)
class Progress:
    """How far one task of a batch has come. `seconds_left` is None until its pace is known.

    Examples
    --------
    >>> print(fv.Progress("Enrolling", 40, 1200, seconds_left=150))
    Enrolling: 40 of 1,200, about 3 min left
    """

    task: str
    done: int
    total: int
    seconds_left: float | None = None

    def __str__(self) -> str:
        words, left = f"{self.task}: {self.done:,} of {self.total:,}", self.seconds_left
        if not left:
            return words
        size, unit = (1, "s") if left < 90 else (60, "min") if left < 7200 else (3600, "h")
        return f"{words}, about {math.ceil(left / size)} {unit} left"


@dataclass(frozen=True)
class Batch:
    """How to run long work. Every function that takes long accepts one as `batch`.

    Attributes
    ----------
    progress
        Called on the caller's thread, at most 20 times a second. What it raises stops the work.
    cancel
        Once set, the work stops promptly and raises `Cancelled`.
    executor
        Any executor, such as a cluster's. It is left running. Without one, a few files are done
        in this process, and more in a pool of `workers` processes (default: one a core).
    corrections
        Whether saved manual corrections are used.
    cache
        Whether results are read from, and written to, the private cache.

    Examples
    --------
    >>> reports = []
    >>> _ = fv.open_gallery("gallery", batch=fv.Batch(progress=reports.append, workers=1))
    >>> reports[-1].done, reports[-1].total
    (4, 4)
    """

    progress: Callable[[Progress], object] | None = None
    cancel: threading.Event | None = None
    executor: Executor | None = None
    workers: int | None = None
    corrections: bool = True
    cache: bool = True

    def check(self) -> None:
        """Raise `Cancelled` if the work should stop."""
        if self.cancel is not None and self.cancel.is_set():
            raise Cancelled("Cancelled.")


DEFAULT_BATCH = Batch()


class ProgressMeter:
    """Counts the steps of one task, and reports them with the time left."""

    def __init__(self, batch: Batch, task: str, total: int) -> None:
        self.batch, self.task, self.total, self.done = batch, task, total, 0
        self._reported_at = -REPORT_EVERY_S
        self._recent: deque[tuple[float, int]] = deque(maxlen=STEPS_BEHIND_AN_ESTIMATE)
        self.advance(0)

    def advance(self, steps: int = 1) -> None:
        """Count `steps`. Call it with 0 while waiting, so that a cancel is noticed."""
        self.batch.check()
        self.done += steps
        now = time.monotonic()
        if steps and (not self._recent or now - self._recent[-1][0] >= REPORT_EVERY_S):
            self._recent.append((now, self.done))
        due = now - self._reported_at >= REPORT_EVERY_S or self.done == self.total
        if self.batch.progress is None or not self.total or not due:
            return
        self._reported_at = now
        self.batch.progress(Progress(self.task, self.done, self.total, self._seconds_left()))

    def restart_clock(self) -> None:
        """Forget the pace so far, which says nothing of the steps to come."""
        self._recent.clear()

    def _seconds_left(self) -> float | None:
        if len(self._recent) < 3:
            return None
        (start, done_at_start), (end, done_at_end) = self._recent[0], self._recent[-1]
        return (self.total - self.done) * (end - start) / (done_at_end - done_at_start)
