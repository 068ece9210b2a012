"""Analyses a program's first scan in a second process, while this one loads Qt and VTK.

That process also takes the one-off compiling of the very first launch, so the window stays live.
"""

from __future__ import annotations

from concurrent.futures import BrokenExecutor, CancelledError
from pathlib import Path
from typing import TYPE_CHECKING

from faceviewer.core.settings import Settings
from faceviewer.pipeline.pool import WorkerPool

if TYPE_CHECKING:
    from faceviewer.analysis.stages import Analysis


def analyse_saved(path: Path | None, settings: Settings) -> Analysis:
    """Analyse a file with its saved corrections. With no file, only load and compile the code."""
    # Imported in the worker, which can so start before its parent has loaded numpy.
    from faceviewer.core.scan import Scan
    from faceviewer.model.face_model import load_model
    from faceviewer.pipeline.source import analyse
    from faceviewer.storage.corrections import load_corrections

    return analyse(path or Scan(load_model().fine_mean_mm), settings, load_corrections)


def _analyse_first(path: Path | None, settings: Settings) -> tuple[Path, Analysis]:
    if path is None:
        from faceviewer.datasets.demo import write_first_probe

        path = write_first_probe()
    return path, analyse_saved(path, settings)


class HeadStart:
    """A worker for one scan. It starts at once on `path`, or else on the demo's first scan."""

    def __init__(self, path: Path | None, settings: Settings) -> None:
        self._pool, self._path, self._settings = WorkerPool(1), path, settings
        self._started = self._pool.submit(_analyse_first, path, settings)

    @property
    def is_ready(self) -> bool:
        return self._started.done()

    def analyse(self, path: Path, settings: Settings) -> Analysis:
        """Wait for the worker's answer, and end the worker."""
        try:
            # Its failure is only of interest if it was working on this file.
            if path == self._path or self._started.exception() is None:
                first, analysis = self._started.result()
                if (first, self._settings) == (path, settings):
                    return analysis
            return self._pool.submit(analyse_saved, path, settings).result()
        except (BrokenExecutor, CancelledError):  # where no process can start, do without
            return analyse_saved(path, settings)
        finally:
            self.stop()

    def stop(self) -> None:
        self._pool.stop()
