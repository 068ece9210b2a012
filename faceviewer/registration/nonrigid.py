"""Non-rigid ICP of a shape on `FINE_GRID`, for the detail that no model holds."""

from __future__ import annotations

import numpy as np

from faceviewer.core.geometry import unit
from faceviewer.model.grid import FINE_GRID
from faceviewer.registration.cloud import Cloud

NEIGHBOURS = 4


def deform(
    shape_mm: np.ndarray, cloud: Cloud, schedule: tuple[tuple[float, float], ...]
) -> np.ndarray:
    """Move the vertices (F, 3) by their smoothed point-to-plane residuals.

    Where the scan has a hole, or stands clear of the shape, the shape keeps its own form.

    Parameters
    ----------
    schedule : tuple of pairs
        For each step, the stiffness in cells and the residual expected in mm, both falling.
    """
    direction = smooth_normals(shape_mm)
    for cells, sigma_mm in schedule:
        residuals, tangential_mm2 = plane_residuals(shape_mm, FINE_GRID.normals(shape_mm), cloud)
        weights = np.exp(-tangential_mm2 / (2 + sigma_mm**2) - (residuals / (3 * sigma_mm)) ** 2)
        shape_mm = shape_mm + direction * FINE_GRID.blur(residuals[:, None], weights, cells)
    return shape_mm


def smooth_normals(shape_mm: np.ndarray) -> np.ndarray:
    """Moving along blurred normals keeps neighbouring vertices from crossing."""
    return unit(FINE_GRID.blur(FINE_GRID.normals(shape_mm), np.ones(len(shape_mm)), 1.5))


def plane_residuals(
    points_mm: np.ndarray, normals: np.ndarray, cloud: Cloud
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far outside each point (N,) the scan lies, and the square of how far aside."""
    offsets = cloud.points[cloud.nearest(points_mm, NEIGHBOURS)[1]].mean(axis=1) - points_mm
    residuals = np.einsum("ij,ij->i", offsets, normals)
    return residuals, np.einsum("ij,ij->i", offsets, offsets) - residuals**2
