"""Put training scans in dense correspondence: a vertex means the same place on every face.

The landmarks that guide it are a manifest's, or else those that the model in use finds.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply, rigid, superimpose, turn, unit
from faceviewer.core.problems import Status
from faceviewer.core.settings import Settings
from faceviewer.datasets.labels import LabelledScan
from faceviewer.model.grid import CENTRE_MM, FINE_GRID, GRID
from faceviewer.pipeline.source import analyse, read_source
from faceviewer.registration.cloud import Cloud, resample
from faceviewer.registration.nonrigid import deform
from faceviewer.registration.result import LANDMARK_NAMES, MM_PER_UNIT

LANDMARK_RMS_MM = 48.0  # of the ten landmarks about their middle
FACIAL_LEAN_DEG = 1.5  # how far the chin lies behind the nasion, on a head that looks ahead
SCHEDULE = ((6.0, 5.0), (3.0, 3.0), (1.5, 1.5), (0.6, 0.8))  # stiffness in cells, and sigma in mm


@dataclass(frozen=True, eq=False)
class TrainingLandmarks:
    """`landmarks_mm` (L, 3) begins with `LANDMARK_NAMES`, and has the file's axes and origin."""

    path: Path
    mm_per_unit: float
    landmarks_mm: np.ndarray

    def cloud(self) -> Cloud:
        scan = read_source(self.path)
        return resample(scan.points, scan.triangles, 0, self.mm_per_unit).without_outliers()[0]


def shared_landmarks(scans: list[LabelledScan]) -> list[str]:
    """Return the landmarks that every scan's columns give; none unless our ten are among them."""
    columns = set.intersection(*(set(scan.conditions) for scan in scans))
    stems = {column[:-2] for column in columns}
    names = {stem for stem in stems if all(f"{stem}_{axis}" in columns for axis in "xyz")}
    others = sorted(names.difference(LANDMARK_NAMES))
    return [*LANDMARK_NAMES, *others] if names.issuperset(LANDMARK_NAMES) else []


def landmarks_from_columns(scan: LabelledScan, names: list[str]) -> TrainingLandmarks:
    cells = [[scan.conditions[f"{name}_{axis}"] for axis in "xyz"] for name in names]
    try:
        points = np.asarray_chkfinite(np.char.replace(cells, ",", "."), float)
    except ValueError as error:
        raise FaceviewerError(f"A landmark of {scan.path} is not a number: {error}.") from error
    rms = np.sqrt(points[: len(LANDMARK_NAMES)].var(axis=0).sum()) + 1e-12
    scale = min(MM_PER_UNIT.values(), key=lambda mm: abs(np.log(mm * rms / LANDMARK_RMS_MM)))
    return TrainingLandmarks(scan.path, scale, points * scale)


def landmarks_by_fitting(scan: LabelledScan, settings: Settings) -> TrainingLandmarks | None:
    """Return None for a scan that cannot be read, or whose fit is not beyond doubt."""
    try:
        analysis = analyse(scan.path, settings)
    except FaceviewerError:
        return None
    found = analysis.registration
    if analysis.status is not Status.OK or not (found and found.fit):
        return None
    anchors = apply(np.linalg.inv(found.fit.transform), found.fit.shape_mm[GRID.every(7)])
    points = np.concatenate([[found.landmarks[name].position for name in LANDMARK_NAMES], anchors])
    return TrainingLandmarks(scan.path, found.mm_per_unit, points * found.mm_per_unit)


@dataclass(frozen=True, eq=False)
class MeanShape:
    """An average face on `FINE_GRID`, and its landmarks, `LANDMARK_NAMES` first."""

    shape_mm: np.ndarray
    landmarks_mm: np.ndarray


def average_landmarks(landmark_sets: np.ndarray) -> np.ndarray:
    """Return the generalised Procrustes mean of landmarks (S, L, 3), in the registered frame."""
    mean = landmark_sets[0]
    for _ in range(2):
        mean = np.mean([apply(superimpose(each, mean), each) for each in landmark_sets], axis=0)
    mark = dict(zip(LANDMARK_NAMES, mean, strict=False))
    pairs = [mark[name] - mark[name.replace("left", "right")] for name in mark if "left" in name]
    across = unit(np.sum(pairs, axis=0))
    gaze = unit(np.cross(across, mark["nasion"] - mark["chin"]))
    axes = turn(pitch_deg=-FACIAL_LEAN_DEG) @ np.array([across, np.cross(gaze, across), gaze])
    return apply(rigid(axes, mark["nose_tip"]), mean)


def warp(points: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Warp `points` (N, 3) by the 3-D thin-plate spline from landmarks `source` to `target`."""
    return RBFInterpolator(source, target, kernel="linear", degree=1, smoothing=0.5)(points)


def ray_lengths(points: np.ndarray, landmarks: np.ndarray, average: np.ndarray) -> np.ndarray:
    """Return how far the scan, warped to the `average` landmarks, lies along each ray, or NaN."""
    offsets = warp(points, landmarks, average) - CENTRE_MM
    gaps, nearest = Cloud(unit(offsets)).nearest(FINE_GRID.directions, 3)
    lengths = np.median(np.linalg.norm(offsets, axis=1)[nearest], axis=1)
    return np.where(gaps[:, 0] < 0.03, lengths, np.nan)


def average_template(lengths: np.ndarray, landmarks: np.ndarray) -> MeanShape:
    """Make the symmetric template from the `ray_lengths` (S, F) of several scans."""
    both_sides = np.ma.masked_invalid(np.concatenate([lengths, lengths[:, FINE_GRID.mirrored]]))
    median = np.ma.median(both_sides, axis=0)
    seen = ~np.ma.getmaskarray(median)
    middle = float(np.ma.median(median))
    guessed = middle + FINE_GRID.blur((median.filled(middle) - middle)[:, None], seen, 4)[:, 0]
    length = FINE_GRID.blur(
        np.where(seen, median.filled(0), guessed)[:, None], np.full(len(seen), 1e3), 0.8
    )
    return MeanShape(CENTRE_MM + FINE_GRID.directions * length, landmarks)


def register_template(template: MeanShape, cloud: Cloud, landmarks: np.ndarray) -> np.ndarray:
    """Warp the template to the scan's landmarks (L, 3), then refine it by non-rigid ICP.

    Returns
    -------
    ndarray of shape (F + 10, 3)
        The vertices of `FINE_GRID`, then the points of `LANDMARK_NAMES`.
    """
    shape = deform(warp(template.shape_mm, template.landmarks_mm, landmarks), cloud, SCHEDULE)
    return np.concatenate([shape, landmarks[: len(LANDMARK_NAMES)]]).astype(np.float32)
