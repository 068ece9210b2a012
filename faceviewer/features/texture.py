"""A scan's picture, unwrapped onto the fitted face, so that pose and expression drop out."""

from __future__ import annotations

from functools import cache

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.core.colours import LUMA, brightness_at
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.model.grid import GRID
from faceviewer.registration.result import LASER_NOISE_MM, FaceFit

# Galleries hold pictures on this lattice, of about 2.2 mm a cell, so it must never change.
AZIMUTHS_DEG, ELEVATIONS_DEG = np.linspace(-56, 56, 72), np.linspace(48, -56, 75)
UNSEEN = 0  # the grey level that stands for skin that the scan does not show
SAMPLE_MM, MAX_DIVISIONS = 1.5, 16  # a triangle is divided until its samples are this close
MAX_TRIANGLES = 60_000  # of a denser mesh, an even share is sampled
NEIGHBOURS, BLUR_MM = 6, 0.8
MAX_GAP_MM, MAX_OFF_SKIN_MM = 2.5, 10.0  # from a cell to a sample: across the view, and along it
MIN_SEEN_SHARE = 0.15
MIN_CONTRAST = 0.01  # of the logarithm of grey levels; a scan painted one colour has less


def unwrap_texture(scan: Scan, fit: FaceFit) -> np.ndarray | None:
    """Return the face's picture, or None if the scan has none of it.

    Returns
    -------
    ndarray of shape (75, 72) or None
        8-bit grey levels, top row first, and `UNSEEN` where the scan shows no skin.
    """
    if not scan.has_colour:
        return None
    cells_mm = in_picture(GRID.displaced(fit.shape_mm, fit.offsets_mm, 1.5))
    samples_mm, greys = _samples(scan, apply(fit.transform, scan.points), cells_mm)
    if len(greys) < NEIGHBOURS:
        return None
    # A sensor errs along its rays, so a noisy one's depth counts for less in finding samples.
    ray, least = np.array(fit.sensor.direction), MAX_GAP_MM / MAX_OFF_SKIN_MM
    trust = np.clip((LASER_NOISE_MM / max(fit.sensor.noise_mm, 1e-3)) ** 2, least, 1)
    squash = np.eye(3) - (1 - trust) * np.outer(ray, ray)
    tree = KDTree(samples_mm @ squash)
    gaps_mm, nearest = tree.query(cells_mm.reshape(-1, 3) @ squash, NEIGHBOURS)
    weights = np.exp(-0.5 * (gaps_mm**2 - gaps_mm[:, :1] ** 2) / BLUR_MM**2)
    levels = np.rint(np.average(greys[nearest], axis=1, weights=weights)).clip(UNSEEN + 1, 255)
    is_seen = gaps_mm[:, 0] < MAX_GAP_MM
    if is_seen.mean() < MIN_SEEN_SHARE or np.log(levels[is_seen]).std() < MIN_CONTRAST:
        return None
    return np.where(is_seen, levels, UNSEEN).astype(np.uint8).reshape(cells_mm.shape[:2])


def in_picture(values: np.ndarray) -> np.ndarray:
    """Interpolate values (V, C) on the model's grid to the picture's cells (75, 72, C)."""
    vertices, weights = _interpolation()
    return np.einsum("krc,krci->rci", weights, values[vertices])


@cache
def _interpolation() -> tuple[np.ndarray, np.ndarray]:
    """Return the four vertices about each cell, and their bilinear weights: both (4, 75, 72)."""
    azimuths, elevations = GRID.angles_deg
    columns = np.interp(AZIMUTHS_DEG, azimuths[0], np.arange(GRID.columns))
    rows = np.interp(-ELEVATIONS_DEG, -elevations[:, 0], np.arange(GRID.rows))[:, None]
    steps = [(rows.astype(int) + a, columns.astype(int) + b) for a in (0, 1) for b in (0, 1)]
    weights = [(1 - np.abs(rows - r)) * (1 - np.abs(columns - c)) for r, c in steps]
    return np.array([GRID.nearest[step] for step in steps]), np.array(weights, np.float32)


def _samples(
    scan: Scan, points_mm: np.ndarray, cells_mm: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return places (N, 3) all over the face, and their grey levels (N,)."""
    low, high = cells_mm.min(axis=(0, 1)), cells_mm.max(axis=(0, 1))
    is_near = ((points_mm > low - MAX_OFF_SKIN_MM) & (points_mm < high + MAX_OFF_SKIN_MM)).all(1)
    if not len(scan.triangles):
        assert scan.colours is not None
        return points_mm[is_near], scan.colours[is_near] @ LUMA
    near = np.flatnonzero(is_near[scan.triangles[:, 0]])
    near = near[:: 1 + len(near) // MAX_TRIANGLES]
    corners_mm = points_mm[scan.triangles[near]]
    sides_mm = np.linalg.norm(corners_mm - np.roll(corners_mm, 1, axis=1), axis=2)
    divisions = np.ceil(sides_mm.min(axis=1) / SAMPLE_MM).clip(1, MAX_DIVISIONS).astype(int)
    owners, weights = [np.empty(0, int)], [np.empty((0, 3))]
    for count in np.unique(divisions):
        alike, centres = np.flatnonzero(divisions == count), _centres(count)
        owners.append(alike.repeat(len(centres)))
        weights.append(np.tile(centres, (len(alike), 1)))
    owner, weight = np.concatenate(owners), np.concatenate(weights)
    greys = brightness_at(scan, near[owner], weight)
    known = np.isfinite(greys)
    return np.einsum("nc,nci->ni", weight, corners_mm[owner])[known], greys[known]


def _centres(divisions: int) -> np.ndarray:
    """Return the barycentric centres of the upright triangles that dividing each side makes."""
    steps = [(a, b, divisions - 1 - a - b) for a in range(divisions) for b in range(divisions - a)]
    return (np.array(steps) + 1 / 3) / divisions
