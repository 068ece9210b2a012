"""Distance from the nose tip along the skin, by fast marching."""

from __future__ import annotations

import numpy as np
from eikonalfm import factored_fast_marching
from scipy import ndimage

from faceviewer.features.depth import DepthImage

START_RADIUS_MM = 6.0
BLOCKED_SPEED = 1e-4
MARCHING_CELL_MM = 2.0


def geodesic_distances(depth: DepthImage, barrier: np.ndarray | None = None) -> np.ndarray:
    """Return an image of distances; NaN off the scan and on the `barrier`, which paths go round.

    The marching is isotropic, while the cost of a step on a slope depends on its direction. So it
    is run twice, each time charging the slope along the direction in which the front travels:
    first straight outwards, then as the first run found.
    """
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
    slopes = np.array(np.gradient(coarse.z_mm[nearest], coarse.pixel_mm))
    for _ in range(2):
        heading = np.array(np.gradient(distances))
        along = (slopes * heading).sum(axis=0) / (np.hypot(*heading) + 1e-9)
        steepness = 1 + (slopes**2).sum(axis=0)
        speed = np.where(blocked, BLOCKED_SPEED, np.sqrt(1 - along**2 / steepness))
        reached = radii * factored_fast_marching(speed, tip, (coarse.pixel_mm,) * 2, 2)
        distances = reached[nearest]
    reached[blocked | (reached > 0.1 / BLOCKED_SPEED)] = np.nan
    return coarse.sample(depth.points_mm[..., :2], reached)
