"""How far apart the points of a scan's file lie."""

from __future__ import annotations

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.registration.result import Registration

PATCH = 200  # points or triangles behind a spacing


def point_spacing_mm(scan: Scan, registration: Registration) -> float:
    """Return a mesh's mean edge length, or a cloud's median distance to a neighbour at the nose.

    Unlike `Registration.spacing_mm`, this is of the file, before any resampling.
    """
    return _spacing(scan, registration.nose_tip) * registration.mm_per_unit


def _spacing(scan: Scan, nose_tip: np.ndarray) -> float:
    if len(scan.triangles):
        # Drawn at random, since a stride could fall in step with the rows of a range image.
        chosen = np.random.default_rng(0).integers(len(scan.triangles), size=5 * PATCH)
        corners = scan.points[scan.triangles[chosen]]
        return float(np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).mean())
    offsets = scan.points - nose_tip
    order = np.argpartition(np.einsum("ij,ij->i", offsets, offsets), min(PATCH, len(offsets) - 1))
    patch = np.unique(offsets[order[:PATCH]], axis=0)
    gaps = np.linalg.norm(patch[:, None] - patch, axis=2)
    return float(np.median(np.sort(gaps, axis=1)[:, 1])) if len(patch) > 1 else 0.0
