"""Training scans with their landmarks: a manifest's, or else those of the model in use."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceviewer.analysis import analyse
from faceviewer.errors import FaceviewerError
from faceviewer.geometry import apply
from faceviewer.io import read_scan
from faceviewer.io.labels import LabelledScan
from faceviewer.model.grid import GRID
from faceviewer.problems import Status
from faceviewer.registration.cloud import Cloud, resample
from faceviewer.registration.result import LANDMARK_NAMES, MM_PER_UNIT
from faceviewer.settings import Settings

USUAL_SPREAD_MM = 48.0  # of the ten landmarks about their middle


@dataclass(frozen=True, eq=False)
class MarkedScan:
    """`landmarks_mm` (L, 3) begins with `LANDMARK_NAMES`, and has the file's axes and origin."""

    path: Path
    mm_per_unit: float
    landmarks_mm: np.ndarray

    def cloud(self) -> Cloud:
        scan = read_scan(self.path)
        return resample(scan.points, scan.triangles, 0, self.mm_per_unit).without_strays()[0]


def shared_landmarks(scans: list[LabelledScan]) -> list[str]:
    """Return the landmarks that every scan's columns give; none unless our ten are among them."""
    columns = set.intersection(*(set(scan.conditions) for scan in scans))
    stems = {column[:-2] for column in columns}
    names = {stem for stem in stems if all(f"{stem}_{axis}" in columns for axis in "xyz")}
    others = sorted(names.difference(LANDMARK_NAMES))
    return [*LANDMARK_NAMES, *others] if names.issuperset(LANDMARK_NAMES) else []


def mark_from_columns(scan: LabelledScan, names: list[str]) -> MarkedScan:
    cells = [[scan.conditions[f"{name}_{axis}"] for axis in "xyz"] for name in names]
    try:
        points = np.asarray_chkfinite(np.char.replace(cells, ",", "."), float)
    except ValueError as error:
        raise FaceviewerError(f"A landmark of {scan.path} is not a number: {error}.") from error
    spread = np.sqrt(points[: len(LANDMARK_NAMES)].var(axis=0).sum()) + 1e-12
    scale = min(MM_PER_UNIT.values(), key=lambda mm: abs(np.log(mm * spread / USUAL_SPREAD_MM)))
    return MarkedScan(scan.path, scale, points * scale)


def mark_by_fitting(scan: LabelledScan, settings: Settings) -> MarkedScan | None:
    """Return None for a scan that cannot be read, or whose fit is not beyond doubt."""
    try:
        analysis = analyse(read_scan(scan.path), settings)
    except FaceviewerError:
        return None
    found = analysis.registration
    if analysis.status is not Status.OK or not (found and found.fit):
        return None
    anchors = apply(np.linalg.inv(found.fit.transform), found.fit.shape_mm[GRID.every(7)])
    points = np.concatenate([[found.landmarks[name].position for name in LANDMARK_NAMES], anchors])
    return MarkedScan(scan.path, found.mm_per_unit, points * found.mm_per_unit)
