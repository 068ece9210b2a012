"""Where two faces agree and differ."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.surfaces import completed, in_oval, rigid_slopes, surface_at

# Ellipses (x, y, half width, half height) in the registered frame; left is the subject's.
AREAS_MM = {
    "Forehead": (0, 62, 48, 14),
    "Right eye": (-32, 34, 20, 14),
    "Left eye": (32, 34, 20, 14),
    "Nose": (0, 10, 18, 26),
    "Right cheek": (-42, -6, 19, 24),
    "Left cheek": (42, -6, 19, 24),
    "Mouth": (0, -35, 28, 15),
    "Chin": (0, -64, 28, 14),
}
LEAST_AREA_MM2 = 100


@dataclass(frozen=True, eq=False)
class Explanation:
    """How far the probe's skin lies outside the enrolled face's.

    `difference_mm` is an image on the grid of the probe's depth image, NaN where nothing was
    compared. `regions_mm` is its root mean square in each part of the face that was.
    """

    difference_mm: np.ndarray
    regions_mm: dict[str, float]


def explanation_of(
    probe: Face, difference_mm: np.ndarray, areas: dict[str, tuple[float, ...]] | None = None
) -> Explanation:
    difference_mm = np.where(probe.depth.measured, difference_mm, np.nan)
    x, y = np.meshgrid(probe.depth.x_mm, probe.depth.y_mm)
    regions = {}
    for name, (x0, y0, width, height) in (areas or AREAS_MM).items():
        values = difference_mm[((x - x0) / width) ** 2 + ((y - y0) / height) ** 2 < 1]
        values = values[np.isfinite(values)]
        if len(values) * probe.depth.pixel_mm**2 >= LEAST_AREA_MM2:
            regions[name] = float(np.sqrt(np.mean(values**2)))
    return Explanation(difference_mm, regions)


def differences(probe: Face, enrolled: Face) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the probe's cells (C, 2), the gap across the skin at each, and `rigid_slopes`."""
    xy = probe.depth.points_mm[..., :2].reshape(-1, 2)
    surface = surface_at(probe.depth, xy)
    slopes, facing = rigid_slopes(xy, surface)
    return xy, (surface[0] - enrolled.depth.sample(xy, completed(enrolled.depth))) * facing, slopes


def realigned(gaps_mm: np.ndarray, slopes: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Take out the small rigid motion that best explains the gaps `where`; NaN elsewhere."""
    used = where & np.isfinite(gaps_mm)
    rest = np.full(len(gaps_mm), np.nan)
    rest[used] = gaps_mm[used] - slopes[used] @ np.linalg.lstsq(slopes[used], gaps_mm[used])[0]
    return rest


def explain_rigidly(probe: Face, enrolled: Face) -> Explanation:
    xy, gaps, slopes = differences(probe, enrolled)
    return explanation_of(
        probe, realigned(gaps, slopes, in_oval(xy)).reshape(probe.depth.z_mm.shape)
    )
