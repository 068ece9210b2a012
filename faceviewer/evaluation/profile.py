"""What a database's scans are like, and the method paper's check of their variance curves."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from faceviewer.pipeline.summary import ScanSummary
from faceviewer.registration.variance import PLANES, PLOTTED_ANGLES_DEG, variances_after_turns


@dataclass(frozen=True)
class Quartiles:
    """How one property varies: its minimum, three quartiles and maximum."""

    name: str
    title: str
    scans: int
    quartiles: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class VarianceBand:
    """One plane's variance curve over many registered scans.

    The paper's claim is that `designated_deg`, where the mean curve peaks (xz, yz) or dips (xy),
    is 0.
    """

    plane: str
    scans: int
    angles_deg: np.ndarray
    mean_mm2: np.ndarray
    min_mm2: np.ndarray
    max_mm2: np.ndarray

    @property
    def designated_deg(self) -> float:
        pick = np.argmin if self.plane == "xy" else np.argmax
        return float(self.angles_deg[pick(self.mean_mm2)])


def profile_of(summaries: Iterable[ScanSummary]) -> tuple[Quartiles, ...]:
    """Describe the scans. Lengths cover those with a face, since only that gives their units."""
    read = [summary for summary in summaries if summary.point_count]
    boxes_mm = np.array([s.box_mm for s in read if s.box_mm is not None]).reshape(-1, 3)
    properties: list[tuple[str, str, Sequence[float] | np.ndarray]] = [
        ("points", "Points", [s.point_count for s in read]),
        ("box_width_mm", "Bounding box, x (mm)", boxes_mm[:, 0]),
        ("box_height_mm", "Bounding box, y (mm)", boxes_mm[:, 1]),
        ("box_depth_mm", "Bounding box, z (mm)", boxes_mm[:, 2]),
        ("box_litres", "Bounding box (litres)", boxes_mm.prod(axis=1) / 1e6),
        ("resolution_mm", "Resolution (mm)", [s.resolution_mm for s in read if s.resolution_mm]),
    ]
    return tuple(
        Quartiles(name, title, len(v), tuple(np.percentile(v, [0, 25, 50, 75, 100]).tolist()))
        for name, title, v in properties
        if len(v)
    )


def variance_bands(summaries: Iterable[ScanSummary]) -> tuple[VarianceBand, ...]:
    """Turn each registered crop from -90° to 90° in each plane, and pool the variances."""
    covariances = [s.covariance_mm2 for s in summaries if s.covariance_mm2 is not None]
    bands = []
    for plane in PLANES if covariances else ():
        curves = [variances_after_turns(c, plane, PLOTTED_ANGLES_DEG) for c in covariances]
        pooled = np.mean(curves, axis=0), np.min(curves, axis=0), np.max(curves, axis=0)
        bands.append(VarianceBand(plane, len(curves), PLOTTED_ANGLES_DEG, *pooled))
    return tuple(bands)
