"""The nine keypoints: the nose tip, and where eight rays from it first meet the contour."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faceviewer.core.problems import Cause, Problem, Stage
from faceviewer.features.depth import DepthImage

RAY_ANGLES_DEG = np.arange(8) * 45.0
RAY_RADII_MM = np.arange(0, 75.1, 0.25)
_DIRECTIONS = np.column_stack([f(np.radians(RAY_ANGLES_DEG)) for f in (np.cos, np.sin)])
_RAYS_XY = _DIRECTIONS[:, None] * RAY_RADII_MM[:, None]
MIN_DEPTH_MM = 3.0
CLEARANCE_MM = 1.5  # how far an adaptive contour keeps above the lowest saddle about the nose
GRAZING_MM = 0.5  # a ray must sink this far past the level...
GRAZING_SPAN_MM = 4.0  # ...within this distance of meeting it
MAX_DATA_GAP_MM = 2.5
_AROUND_MM = MAX_DATA_GAP_MM * np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])


class Fault(NamedTuple):
    cause: Cause
    message: str
    advice: str


PUT_OFF_SCAN = Fault(
    Cause.RAY_MISSES, "{it} was put off the scan", "Drag it onto the face, or reset it."
)
OFF_NOSE = Fault(Cause.RAY_MISSES, "{ray} starts off the nose", "Move the nose tip onto the scan.")
RUNS_OFF = Fault(
    Cause.RAY_MISSES,
    "{ray} runs off the scan before it meets {level}",
    "That part of the face is missing. Try a shallower contour, or another scan.",
)
TOO_SHALLOW = Fault(
    Cause.RAY_MISSES,
    "{ray} misses {level}, and sinks only about {sinks:.1f} mm",
    "Try a shallower contour, or check the pose and the nose tip.",
)
MIRRORED = Fault(
    Cause.MIRRORED_KEYPOINT,
    "{ray} runs off the scan before it meets {level}, so {it} is mirrored from the other side",
    "To measure it, try a shallower contour, or a scan that shows that side.",
)
IN_HOLE = Fault(
    Cause.FILLED_KEYPOINT,
    "{it} lies in a hole, on filled-in depth",
    "Try another depth, or rescan.",
)
GRAZES = Fault(
    Cause.RAY_GRAZES,
    "{ray} only grazes {level}, so noise can move it far",
    "Try a shallower contour.",
)


@dataclass(frozen=True, eq=False)
class Ray:
    """The surface from the nose tip outwards, `angle_deg` anticlockwise from +x."""

    angle_deg: float
    points_mm: np.ndarray
    radii_mm: np.ndarray
    measured: np.ndarray


@dataclass(frozen=True, eq=False)
class Keypoint:
    """One of c1 to c9.

    Attributes
    ----------
    position_mm : ndarray of shape (3,) or None
        None when it was not found.
    ray : Ray or None
        Over the scan itself, with nothing mirrored; c1 has none.
    inferred : bool
        It is mirrored from the other side, or lies on filled-in cells.
    """

    number: int
    position_mm: np.ndarray | None
    manual: bool
    ray: Ray | None = field(repr=False)
    inferred: bool = False


@lru_cache(maxsize=2)  # an image and its mirror-completed twin, while a slider moves
def cast_rays(depth: DepthImage) -> list[Ray]:
    """Sample the surface along each of `RAY_ANGLES_DEG`, at `RAY_RADII_MM`."""
    return [
        Ray(float(angle), points, RAY_RADII_MM, measured)
        for angle, points, measured in zip(
            RAY_ANGLES_DEG, depth.drape(_RAYS_XY), depth.is_measured(_RAYS_XY), strict=True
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
    depth: DepthImage,
    depth_mm: float,
    manual: Mapping[int, tuple[float, float]],
    mirrors: bool,
) -> tuple[tuple[Keypoint, ...], list[Problem]]:
    """Return c1 to c9 of Ratyal et al. (2019), and one problem for each cause of trouble.

    Parameters
    ----------
    depth_mm : float
        Of the contour, behind the nose tip.
    manual : mapping
        From a keypoint's number to the (x, y), in millimetres, where the user put it.
    mirrors : bool
        Let the rays cross what the scan lacks on the mirror image of the other side.
    """
    whole = depth.mirror_completed if mirrors else depth
    keypoints = [Keypoint(1, np.zeros(3), False, None, not _is_supported(depth, np.zeros(3)))]
    faults: dict[Fault, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for number, (own, ray) in enumerate(
        zip(cast_rays(depth), cast_rays(whole), strict=True), start=2
    ):
        is_manual = number in manual
        at = whole.drape(np.array(manual[number], float)) if is_manual else _crossing(ray, depth_mm)
        is_found = bool(np.isfinite(at).all())
        is_inferred = is_found and not _is_supported(depth, at)
        keypoints.append(Keypoint(number, at if is_found else None, is_manual, own, is_inferred))
        if found := _diagnose(keypoints[-1], ray, depth, depth_mm):
            faults[found[0]].append((number, found[1]))
    return tuple(keypoints), [_problem(fault, depth_mm, places) for fault, places in faults.items()]


def depth_within_scan(keypoints: Iterable[Keypoint]) -> float | None:
    """Return the deepest contour that every ray meets on measured skin; None if none is usable."""
    rays = [keypoint.ray for keypoint in keypoints if keypoint.ray]
    on_scan = [np.append(ray.measured & np.isfinite(ray.points_mm[:, 2]), False) for ray in rays]
    runs = [-ray.points_mm[: on.argmin(), 2] for ray, on in zip(rays, on_scan, strict=True)]
    depth_mm = min((float(run.max(initial=0)) for run in runs), default=0) - GRAZING_MM
    return np.floor(10 * depth_mm) / 10 if depth_mm >= 1 else None


def _crossing(ray: Ray, depth_mm: float) -> np.ndarray:
    """Return where the ray first sinks through the level; NaN if it leaves the scan before."""
    above = ray.points_mm[:, 2] + depth_mm
    end = int(np.argmin(above > 0))
    if end == 0:
        return np.full(3, np.nan)
    inner, outer = ray.points_mm[end - 1 : end + 1]
    return inner + (outer - inner) * above[end - 1] / (above[end - 1] - above[end])


def _is_supported(depth: DepthImage, position_mm: np.ndarray) -> bool:
    return bool(depth.is_measured(position_mm[:2] + _AROUND_MM).any())


def _diagnose(
    keypoint: Keypoint, ray: Ray, depth: DepthImage, depth_mm: float
) -> tuple[Fault, np.ndarray] | None:
    """Return what is wrong with a keypoint, if anything, and where to look."""
    position, z = keypoint.position_mm, ray.points_mm[:, 2]
    if position is None:
        on_scan = ray.points_mm[: max(1, int(np.argmax(np.append(np.isnan(z), True))))]
        if keypoint.manual:
            return PUT_OFF_SCAN, on_scan[-1]
        if not z[0] > -depth_mm:
            return OFF_NOSE, on_scan[-1]
        return (
            (RUNS_OFF, on_scan[-1]) if len(on_scan) < len(z) else (TOO_SHALLOW, on_scan[z.argmin()])
        )
    if keypoint.inferred:
        return MIRRORED if np.isnan(depth.sample(position[:2])) else IN_HOLE, position
    beyond = ray.radii_mm - np.linalg.norm(position[:2])
    next_depths = -z[(beyond > 0) & (beyond <= GRAZING_SPAN_MM)]
    if not keypoint.manual and len(next_depths) and next_depths.max() < depth_mm + GRAZING_MM:
        return GRAZES, position
    return None


def _problem(fault: Fault, depth_mm: float, places: list[tuple[int, np.ndarray]]) -> Problem:
    (number, where), many = places[0], len(places) > 1
    ray = "each ray" if many else f"the {RAY_ANGLES_DEG[number - 2]:g}° ray"
    words = fault.message.format(
        ray=ray,
        it="each" if many else "it",
        level=f"the {depth_mm:.3g} mm contour",
        sinks=-where[2],
    )
    message = f"{', '.join(f'c{number}' for number, _ in places)}: {words}."
    place = tuple(np.nan_to_num(where).tolist())
    return Problem(
        Stage.KEYPOINTS, fault.cause, message, fault.advice, where_mm=place, keypoint=number
    )
