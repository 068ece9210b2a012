"""Lay the model's grid on training scans, so that a vertex means the same place on every face."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import RBFInterpolator

from faceviewer.geometry import apply, rigid, superimpose, turn, unit
from faceviewer.model.grid import CENTRE_MM, FINE_GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import LANDMARK_NAMES

FACIAL_LEAN_DEG = 1.5  # how far the chin lies behind the nasion, on a head that looks ahead
PULLS = ((6.0, 5.0), (3.0, 3.0), (1.5, 1.5))  # blur in cells, and reach in mm


@dataclass(frozen=True, eq=False)
class Template:
    """An average face on `FINE_GRID`, and its landmarks, `LANDMARK_NAMES` first."""

    shape_mm: np.ndarray
    landmarks_mm: np.ndarray


def average_landmarks(landmark_sets: np.ndarray) -> np.ndarray:
    """Average sets (S, L, 3) of landmarks, and put the result in the registered frame."""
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
    """Move `points` as smoothly as takes the landmarks `source` to `target`."""
    return RBFInterpolator(source, target, kernel="linear", degree=1, smoothing=0.5)(points)


def ray_lengths(points: np.ndarray, landmarks: np.ndarray, average: np.ndarray) -> np.ndarray:
    """Return how far the scan, warped to the `average` landmarks, lies along each ray, or NaN."""
    spokes = warp(points, landmarks, average) - CENTRE_MM
    gaps, nearest = Cloud(unit(spokes)).nearest(FINE_GRID.directions, 3)
    lengths = np.median(np.linalg.norm(spokes, axis=1)[nearest], axis=1)
    return np.where(gaps[:, 0] < 0.03, lengths, np.nan)


def average_template(lengths: np.ndarray, landmarks: np.ndarray) -> Template:
    """Make the symmetric template from the `ray_lengths` (S, F) of several scans."""
    both_sides = np.ma.masked_invalid(np.concatenate([lengths, lengths[:, FINE_GRID.mirrored]]))
    median = np.ma.median(both_sides, axis=0)
    seen = ~np.ma.getmaskarray(median)
    middle = float(np.ma.median(median))
    guessed = middle + FINE_GRID.blur((median.filled(middle) - middle)[:, None], seen, 4)[:, 0]
    length = FINE_GRID.blur(
        np.where(seen, median.filled(0), guessed)[:, None], np.full(len(seen), 1e3), 0.8
    )
    return Template(CENTRE_MM + FINE_GRID.directions * length, landmarks)


def lay_grid(template: Template, cloud: Cloud, landmarks: np.ndarray) -> np.ndarray:
    """Warp the template to the scan's landmarks, then pull it onto the surface, coarse to fine.

    Where the scan has a hole, the template keeps its own shape. Returns the vertices of
    `FINE_GRID` followed by the points of `LANDMARK_NAMES`.
    """
    shape = warp(template.shape_mm, template.landmarks_mm, landmarks)
    # Pulling along blurred normals keeps neighbouring vertices from crossing.
    pull = unit(FINE_GRID.blur(FINE_GRID.normals(shape), np.ones(len(shape)), 1.5))
    for cells, reach_mm in (*PULLS, (0.6, 0.8)):
        gap = cloud.points[cloud.nearest(shape, 4)[1]].mean(axis=1) - shape
        normals = FINE_GRID.normals(shape)
        height = np.einsum("ij,ij->i", gap, normals)
        aside_mm2 = np.einsum("ij,ij->i", gap, gap) - height**2
        weights = np.exp(-aside_mm2 / (2 + reach_mm**2) - (height / (3 * reach_mm)) ** 2)
        shape = shape + pull * FINE_GRID.blur(height[:, None], weights, cells)
    return np.concatenate([shape, landmarks[: len(LANDMARK_NAMES)]]).astype(np.float32)
