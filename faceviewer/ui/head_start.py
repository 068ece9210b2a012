"""Analyses the first scan in a second process while Qt and VTK load in this one.

That process also takes the one-off compiling of the very first launch, so the window stays live.
Nothing here may import Qt or VTK.
"""

from __future__ import annotations

import time
from concurrent.futures import BrokenExecutor, CancelledError
from pathlib import Path
from typing import TYPE_CHECKING

from faceviewer.batch.pool import WorkerPool
from faceviewer.settings import Settings

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis

Examined = tuple[str, "Analysis", float]


def examine(path: Path, settings: Settings) -> Examined:
    """Return a scan's key, its analysis with its saved corrections, and the seconds to read it."""
    from faceviewer.analysis import analyse
    from faceviewer.correction_store import load_corrections, scan_key
    from faceviewer.io import read_scan

    start = time.perf_counter()
    scan = read_scan(path)
    reading_s, key = time.perf_counter() - start, scan_key(scan)
    return key, analyse(scan, settings, load_corrections(key)), reading_s


def warm_up() -> None:
    """Load, or compile, everything that an analysis needs."""
    from faceviewer.analysis import analyse
    from faceviewer.model.face_model import load_model
    from faceviewer.scan import Scan

    analyse(Scan(load_model().fine_mean_mm))


class HeadStart:
    """A worker for one scan. It starts on `path` at once, or warms up until it is given one."""

    def __init__(self, path: Path | None, settings: Settings) -> None:
        self._pool = WorkerPool(1)
        self._request = path, settings
        self._result = self._pool.submit(examine, path, settings) if path else None
        if path is None:
            self._pool.submit(warm_up)

    def examine(self, path: Path, settings: Settings) -> Examined:
        """Wait for the worker's answer, and end the worker. Call it from a job."""
        try:
            if self._result is None or self._request != (path, settings):
                self._result = self._pool.submit(examine, path, settings)
            return self._result.result()
        except (BrokenExecutor, CancelledError):  # where no process can start, do without
            return examine(path, settings)
        finally:
            self._result = None
            self.stop()

    def stop(self) -> None:
        self._pool.stop()
