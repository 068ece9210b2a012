"""The flower: a disc of the depth image at each keypoint."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.core.problems import Cause, Problem, Stage
from faceviewer.features.depth import DepthImage
from faceviewer.features.keypoints import Keypoint

CENTRE_SAMPLES, PETAL_SAMPLES = 40, 25
MIN_MEASURED_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Region:
    """One of R1 to R9. `depths_mm` is a square of samples, NaN outside the disc or the scan."""

    number: int
    centre_mm: np.ndarray
    radius_mm: float
    depths_mm: np.ndarray
    measured_share: float


@lru_cache(maxsize=32)
def disc_samples(number: int, radius_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a region's sample offsets (n, n, 2), top row first, and which lie in its disc."""
    count = CENTRE_SAMPLES if number == 1 else PETAL_SAMPLES
    steps = (np.arange(count) + 0.5) * 2 / count - 1
    offsets = np.dstack(np.meshgrid(steps, -steps))
    return radius_mm * offsets, np.linalg.norm(offsets, axis=2) <= 1


def cut_regions(
    depth: DepthImage,
    keypoints: Iterable[Keypoint],
    centre_radius_mm: float,
    petal_radius_mm: float,
) -> tuple[Region, ...]:
    """Return a region for each keypoint that was found."""
    found = [(k.number, k.position_mm) for k in keypoints if k.position_mm is not None]
    regions = []
    for radius_mm, alike in (
        (centre_radius_mm, [each for each in found if each[0] == 1]),
        (petal_radius_mm, [each for each in found if each[0] > 1]),
    ):
        if alike:
            offsets, inside = disc_samples(alike[0][0], radius_mm)
            xy = np.array([centre[:2] for _, centre in alike])[:, None] + offsets[inside]
            depths = np.full((len(alike), *inside.shape), np.nan, np.float32)
            depths[:, inside], shares = depth.sample(xy), depth.is_measured(xy).mean(axis=1)
            for (number, centre), disc, share in zip(alike, depths, shares, strict=True):
                regions.append(Region(number, centre, radius_mm, disc, float(share)))
    return tuple(regions)


def region_problems(regions: Iterable[Region]) -> list[Problem]:
    """Report, as one problem, the regions that lie mostly off the scan."""
    if not (off := [region for region in regions if region.measured_share < MIN_MEASURED_SHARE]):
        return []
    share = "less than half of each" if len(off) > 1 else f"only {off[0].measured_share:.0%} of it"
    message = f"{', '.join(f'R{region.number}' for region in off)}: {share} lies on the scan."
    advice = "Try a smaller radius, or a scan that shows this part of the face."
    where_mm = tuple(off[0].centre_mm.tolist())
    return [
        Problem(
            Stage.REGIONS,
            Cause.REGION_OFF_SCAN,
            message,
            advice,
            where_mm=where_mm,
            keypoint=off[0].number,
        )
    ]
