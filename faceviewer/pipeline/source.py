"""The one path: read a source, find its corrections, analyse it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from faceviewer.analysis.stages import Analysis, analyse_scan
from faceviewer.core.cancelling import cancelled_by
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.scan import Scan
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.io.clip_files import is_clip
from faceviewer.io.reading import notices_of, read_scan
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch

ScanSource = Scan | str | os.PathLike[str]


def analyse(
    scan: ScanSource,
    settings: Settings = PRESETS["default"],
    corrections: Corrections | Callable[[str], Corrections] = NO_CORRECTIONS,
    previous: Analysis | None = None,
    *,
    batch: Batch = DEFAULT_BATCH,
) -> Analysis:
    """Register a scan, and find its depth image, contour, keypoints and regions.

    Parameters
    ----------
    scan : Scan or path
        A clip is fused first.
    settings : Settings
    corrections : Corrections or callable
        Or a function from the scan's key to them: `load_corrections` gives the saved ones.
    previous : Analysis, optional
        Of the same `Scan`. Only the stages that a change affects are run again.
    batch : Batch
        Its `cancel` stops the search for a face.

    Returns
    -------
    Analysis
        A scan with no face does not raise: see its `status` and `problems`.

    Examples
    --------
    >>> analysis = fv.analyse("scan.ply", corrections=fv.load_corrections)
    >>> analysis.status == "ok", len(analysis.keypoints)
    (True, 9)
    """
    with cancelled_by(batch.check):
        scan = read_source(scan)
        found = corrections(scan.key) if callable(corrections) else corrections
        return analyse_scan(scan, settings, found, previous)


class Resumer:
    """Serves one source under several settings: reads it once, and repeats no stage needlessly."""

    def __init__(self) -> None:
        self._scan: Scan | None = None
        self._last: dict[object, Analysis] = {}

    def read(self, source: ScanSource) -> Scan:
        self._scan = self._scan or read_source(source)
        return self._scan

    def analyse(self, source: ScanSource, settings: Settings, corrections: Corrections) -> Analysis:
        guides = corrections.eye_corners  # a stored face may be tried with and without them
        found = analyse(self.read(source), settings, corrections, self._last.get(guides))
        self._last[guides] = found
        return found


def read_source(source: ScanSource) -> Scan:
    """Return a file's scan, with its remarks and the time taken. A `Scan` passes as it is."""
    if isinstance(source, Scan):
        return source
    if not isinstance(source, str | os.PathLike):
        raise TypeError(
            f"Give a path or a Scan, such as Scan(points), not {type(source).__name__}."
        )
    start = time.perf_counter()
    if is_clip(Path(source)):
        from faceviewer.pipeline.clips import fuse  # spares other scans numba's import

        scan = fuse(source)
    else:
        scan = read_scan(source)
    remarks = remarks_on(Path(source))
    return replace(scan, remarks=remarks, reading_s=time.perf_counter() - start)


def remarks_on(path: Path) -> tuple[Problem, ...]:
    """Say what a file goes without, such as its texture."""
    return tuple(
        Problem(Stage.READING, Cause.INCOMPLETE_FILES, *notice, Status.OK)
        for notice in notices_of(path)
    )
