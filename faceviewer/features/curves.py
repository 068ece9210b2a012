"""Curves on the depth image, each an (N, 3) array: the nose's contour, iso-curves and profiles."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from contourpy import contour_generator

from faceviewer.core.problems import Cause, Problem, Stage
from faceviewer.features.depth import DepthImage

MIN_PIECE_MM = 8.0
START_RADIUS_MM = 6.0
BLOCKED_SPEED = 1e-4
MARCHING_CELL_MM = 2.0


@dataclass(frozen=True, eq=False)
class Contour:
    """Where the plane z = -`depth_mm` cuts the face.

    `points_mm` (N, 3) is the curve nearest the nose tip, and is empty if the plane cuts nothing.
    `others` are the remaining curves, such as about the lips or the brow.
    """

    depth_mm: float
    points_mm: np.ndarray
    closed: bool
    others: tuple[np.ndarray, ...]


def trace_contour(depth: DepthImage, depth_mm: float) -> Contour:
    """Trace the iso-depth contour `depth_mm` behind the nose tip, by marching squares."""
    curves = iso_depth_curves(depth, [depth_mm])
    curves.sort(key=lambda c: (_is_scrap(c), np.linalg.norm(c[:, :2], axis=1).min()))
    if not curves:
        return Contour(depth_mm, np.empty((0, 3)), False, ())
    return Contour(depth_mm, curves[0], _is_closed(curves[0]), tuple(curves[1:]))


def _is_closed(curve: np.ndarray) -> bool:
    return curve[0].tolist() == curve[-1].tolist()


def _is_scrap(curve: np.ndarray) -> bool:
    """A scan's ragged edge cuts short pieces off a contour."""
    return not _is_closed(curve) and np.ptp(curve, axis=0).max() < MIN_PIECE_MM


def contour_problems(contour: Contour) -> list[Problem]:
    if contour.closed:
        return []
    found = len(contour.points_mm) > 0
    fault = "runs off the scan instead of closing" if found else "does not cut the scan"
    message = f"The {contour.depth_mm:.3g} mm contour {fault}."
    advice = "Try a shallower contour, or check the pose and the nose tip."
    where = tuple(contour.points_mm[0].tolist()) if found else (0, 0, 0)
    return [Problem(Stage.CONTOUR, Cause.OPEN_CONTOUR, message, advice, where_mm=where)]


def iso_depth_curves(depth: DepthImage, levels_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace where the face lies each distance behind the nose tip."""
    return [
        np.column_stack([line, np.full(len(line), -level)])
        for level, line in _level_lines(depth, -depth.z_mm, levels_mm)
    ]


def iso_radius_curves(depth: DepthImage, radii_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace where spheres about the nose tip cut the face."""
    return _draped(depth, np.linalg.norm(depth.points_mm, axis=2), radii_mm)


def iso_geodesic_curves(depth: DepthImage, distances_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace the points at each distance from the nose tip, measured along the skin."""
    return _draped(depth, geodesic_distances(depth), distances_mm)


def profile_curves(depth: DepthImage) -> list[np.ndarray]:
    """Return the vertical and the horizontal section through the nose tip, split at gaps."""
    points = depth.points_mm
    sections = (points[:, points.shape[1] // 2], points[points.shape[0] // 2])
    return [s[run] for s in sections for run in np.ma.clump_unmasked(np.ma.masked_invalid(s[:, 2]))]


def _draped(depth: DepthImage, image: np.ndarray, levels: Iterable[float]) -> list[np.ndarray]:
    curves = (depth.drape(line) for _, line in _level_lines(depth, image, levels))
    return [kept for curve in curves if len(kept := curve[np.isfinite(curve[:, 2])]) > 1]


def _level_lines(
    depth: DepthImage, image: np.ndarray, levels: Iterable[float]
) -> list[tuple[float, np.ndarray]]:
    levels = list(levels)
    rows, columns = (np.flatnonzero((image <= max(levels, default=0)).any(axis)) for axis in (1, 0))
    if not len(rows):
        return []
    corner = max(rows[0] - 1, 0), max(columns[0] - 1, 0)  # no line passes outside this part
    part = image[corner[0] : rows[-1] + 2, corner[1] : columns[-1] + 2]
    tracer = contour_generator(z=part, corner_mask=False)
    return [
        (level, depth.to_mm(np.asarray(line)[:, ::-1] + corner))
        for level in levels
        for line in tracer.lines(level)
    ]


def geodesic_distances(depth: DepthImage, barrier: np.ndarray | None = None) -> np.ndarray:
    """Solve the eikonal equation for the distance from the nose tip along the skin.

    Factored fast marching is isotropic, while the cost of a step on a slope depends on its
    direction. So it is run twice, each time charging the slope along the direction in which the
    front travels: first straight outwards, then as the first run found.

    Parameters
    ----------
    barrier : ndarray of bool, shaped like the image, optional
        Cells that paths go round, such as an open mouth.

    Returns
    -------
    ndarray, shaped like the image
        Millimetres. NaN off the scan and on the barrier; everywhere, if the tip is missing.
    """
    # Imported here to spare start-up SciPy, a quarter of a second.
    from eikonalfm import factored_fast_marching
    from scipy import ndimage

    step = max(1, round(MARCHING_CELL_MM / depth.pixel_mm))
    rows, columns = (slice(size // 2 % step, None, step) for size in depth.z_mm.shape)
    coarse = DepthImage(
        depth.z_mm[rows, columns], depth.cells[rows, columns], step * depth.pixel_mm
    )
    blocked = np.isnan(coarse.z_mm) | (False if barrier is None else barrier[rows, columns])
    distances = radii = np.hypot(*np.meshgrid(coarse.x_mm, coarse.y_mm))
    if blocked[radii < START_RADIUS_MM].any():
        return np.full(depth.z_mm.shape, np.nan)

    tip = tuple(size // 2 for size in blocked.shape)
    nearest = tuple(ndimage.distance_transform_edt(blocked, return_indices=True)[1])
    gradient = np.array(np.gradient(coarse.z_mm[nearest], coarse.pixel_mm))
    for _ in range(2):
        heading = np.array(np.gradient(distances))
        along = (gradient * heading).sum(axis=0) / (np.hypot(*heading) + 1e-9)
        steepness = 1 + (gradient**2).sum(axis=0)
        speed = np.where(blocked, BLOCKED_SPEED, np.sqrt(1 - along**2 / steepness))
        arrival = radii * factored_fast_marching(speed, tip, (coarse.pixel_mm,) * 2, 2)
        distances = arrival[nearest]
    arrival[blocked | (arrival > 0.1 / BLOCKED_SPEED)] = np.nan
    return coarse.sample(depth.points_mm[..., :2], arrival)
