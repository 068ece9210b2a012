"""One scan or file, analysed in this process."""

from __future__ import annotations

import os

from faceviewer import analysis
from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.io import read_scan
from faceviewer.scan import Scan
from faceviewer.settings import PRESETS, Settings


def analyse(
    scan: Scan | str | os.PathLike[str],
    settings: Settings = PRESETS["default"],
    corrections: Corrections = NO_CORRECTIONS,
    previous: analysis.Analysis | None = None,
) -> analysis.Analysis:
    """Register a scan, or the one in a file, and find its contour, keypoints and regions.

    A scan with no face does not raise: see the result's `status` and `problems`. Given the
    `previous` analysis of the same `Scan`, only the stages that a change affects are run again.
    """
    if isinstance(scan, str | os.PathLike):
        scan = read_scan(scan)
    if not isinstance(scan, Scan):
        raise TypeError(f"Give a path or a Scan, such as Scan(points), not {type(scan).__name__}.")
    return analysis.analyse(scan, settings, corrections, previous)
