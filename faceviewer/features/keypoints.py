"""The nine keypoints: the nose tip, and where eight rays from it first meet the contour."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from faceviewer.core.problems import Cause, Problem, Stage
from faceviewer.features.depth import DepthImage

RAY_ANGLES_DEG = np.arange(8) * 45.0
RAY_RADII_MM = np.arange(0, 75.1, 0.25)
MIN_DEPTH_MM = 3.0
CLEARANCE_MM = 1.5  # how far an adaptive contour keeps above the lowest saddle about the nose
GRAZING_MM = 0.5  # a ray must sink this far past the level...
GRAZING_SPAN_MM = 4.0  # ...within this distance of meeting it
MAX_DATA_GAP_MM = 2.5


@dataclass(frozen=True, eq=False)
class Ray:
    """The surface from the nose tip outwards, `angle_deg` anticlockwise from +x."""

    angle_deg: float
    points_mm: np.ndarray
    radii_mm: np.ndarray
    measured: np.ndarray


@dataclass(frozen=True, eq=False)
class Keypoint:
    """One of c1 to c9. `position_mm` is None when it was not found; c1 has no `ray`."""

    number: int
    position_mm: np.ndarray | None
    manual: bool
    ray: Ray | None = field(repr=False)


def cast_rays(depth: DepthImage) -> list[Ray]:
    """Sample the surface along each of `RAY_ANGLES_DEG`, at `RAY_RADII_MM`."""
    angles = np.radians(RAY_ANGLES_DEG)
    xy = np.column_stack([np.cos(angles), np.sin(angles)])[:, None] * RAY_RADII_MM[:, None]
    return [
        Ray(float(angle), points, RAY_RADII_MM, measured)
        for angle, points, measured in zip(
            RAY_ANGLES_DEG, depth.drape(xy), depth.is_measured(xy), strict=True
        )
    ]


def depth_for_nose(rays: list[Ray], max_depth_mm: float) -> float:
    """Return `max_depth_mm`, or less if the nose rises less than that above the lip or the brow."""
    reachable = [max_depth_mm]
    for ray in rays:
        depths = -ray.points_mm[ray.radii_mm <= (24 if ray.angle_deg > 180 else 42), 2]
        if np.isfinite(depths).all():
            reachable.append(max(float(depths.max()) - CLEARANCE_MM, MIN_DEPTH_MM))
    return round(min(reachable), 1)


def find_keypoints(
    depth: DepthImage, rays: list[Ray], depth_mm: float, manual: Mapping[int, tuple[float, float]]
) -> tuple[tuple[Keypoint, ...], list[Problem]]:
    """Return c1 to c9 of Ratyal et al. (2019), and their problems.

    Parameters
    ----------
    depth_mm : float
        Of the contour, behind the nose tip.
    manual : mapping
        From a keypoint's number to the (x, y), in millimetres, where the user put it.
    """
    keypoints, problems = [Keypoint(1, np.zeros(3), False, None)], []
    for number, ray in enumerate(rays, start=2):
        is_manual = number in manual
        at = depth.drape(np.array(manual[number], float)) if is_manual else _crossing(ray, depth_mm)
        keypoint = Keypoint(number, at if np.isfinite(at).all() else None, is_manual, ray)
        keypoints.append(keypoint)
        problems += _diagnose(keypoint, ray, depth, depth_mm)
    return tuple(keypoints), problems


def _crossing(ray: Ray, depth_mm: float) -> np.ndarray:
    """Return where the ray first sinks through the level; NaN if it leaves the scan before."""
    above = ray.points_mm[:, 2] + depth_mm
    end = int(np.argmin(above > 0))
    if end == 0:
        return np.full(3, np.nan)
    inner, outer = ray.points_mm[end - 1 : end + 1]
    return inner + (outer - inner) * above[end - 1] / (above[end - 1] - above[end])


def _diagnose(keypoint: Keypoint, ray: Ray, depth: DepthImage, depth_mm: float) -> list[Problem]:
    def problem(cause: Cause, message: str, advice: str, where: np.ndarray) -> list[Problem]:
        text, place = f"c{keypoint.number}: {message}.", tuple(np.nan_to_num(where).tolist())
        return [
            Problem(Stage.KEYPOINTS, cause, text, advice, where_mm=place, keypoint=keypoint.number)
        ]

    name, level = f"the {ray.angle_deg:g}° ray", f"the {depth_mm:.3g} mm contour"
    position, z = keypoint.position_mm, ray.points_mm[:, 2]
    if position is None:
        on_scan = ray.points_mm[: max(1, int(np.argmax(np.append(np.isnan(z), True))))]
        where = on_scan[-1]
        if keypoint.manual:
            message, advice = "it was put off the scan", "Drag it onto the face, or reset it."
        elif not z[0] > -depth_mm:
            message = f"{name} does not start on the nose"
            advice = "Move the nose tip onto the scan."
        elif len(on_scan) < len(z):
            message = f"{name} runs off the scan before it meets {level}"
            advice = "That part of the face is missing. Try a shallower contour, or another scan."
        else:
            where = on_scan[z.argmin()]
            message = f"{name} misses {level}; it sinks only {-z.min():.1f} mm"
            advice = "Try a shallower contour, or check the pose and the nose tip."
        return problem(Cause.RAY_MISSES, message, advice, where)

    around = MAX_DATA_GAP_MM * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
    if not depth.is_measured(position[:2] + around).any():
        message = "it lies in a hole, on filled-in depth"
        return problem(Cause.FILLED_KEYPOINT, message, "Try another depth, or rescan.", position)
    beyond = ray.radii_mm - np.linalg.norm(position[:2])
    next_depths = -z[(beyond > 0) & (beyond <= GRAZING_SPAN_MM)]
    if not keypoint.manual and len(next_depths) and next_depths.max() < depth_mm + GRAZING_MM:
        message = f"{name} only grazes {level}, so noise can move it far"
        return problem(Cause.RAY_GRAZES, message, "Try a shallower contour.", position)
    return []
