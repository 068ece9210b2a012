"""The signed distance between two faces after a rigid alignment, and sections through both."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import (
    apply,
    cross,
    depth_normals,
    rigid,
    rotation_of,
    superimpose,
)
from faceviewer.features.depth import Cell, DepthImage
from faceviewer.model.face_model import load_model

Axis = Literal["x", "y"]
FACE_REACH_MM = 7.0  # from the fitted face; further out lie hair and neck
MIN_FACING = 0.3  # a depth image is unreliable where the skin is steeper
ICP_SPACING_MM, ICP_STEPS, ICP_TOLERANCE_MM, MIN_ICP_POINTS = 3.0, 20, 0.005, 100
MIN_SIGMA_MM = 0.05
SIGMA_PER_MEDIAN = 2.0  # lower ignores more of a local change, and settles more slowly
ANCHOR_SIGMA_MM = 10.0  # lower trusts the fitted faces more, and the skin less
ANCHOR_STRIDE = 17
RESAMPLING_STEPS, RESAMPLING_TOLERANCE_MM = 8, 0.1
LIMITS_MM = (1, 2, 3, 5, 10, 20)


class Section(NamedTuple):
    """Both faces' z (N,) in a plane, at places `xy_mm` (N, 2); NaN where one was not measured."""

    axis: Axis
    at_mm: float
    xy_mm: np.ndarray
    a_mm: np.ndarray
    b_mm: np.ndarray

    @property
    def along_mm(self) -> np.ndarray:
        """The coordinate that varies."""
        return self.xy_mm[:, int(self.axis == "x")]


@dataclass(frozen=True, eq=False)
class SurfaceDifference:
    """Two faces in the registered frame of A, on the grid of its depth image.

    Attributes
    ----------
    a, b : DepthImage
        NaN off the face, and wherever the scan has a hole or is covered.
    distance_mm : ndarray shaped like `a.z_mm`
        From A's skin to the nearest of B's: positive where B lies outside A. NaN unless both were
        measured there, and where the skin is nearly edge-on.
    b_to_a : ndarray of shape (4, 4)
        The rigid motion from the registered frame of B to that of A.
    """

    a: DepthImage
    b: DepthImage
    distance_mm: np.ndarray
    b_to_a: np.ndarray

    def __repr__(self) -> str:
        return f"<SurfaceDifference: {self.rms_mm:.2f} mm RMS over {self.area_mm2:,.0f} mm²>"

    @cached_property
    def _sizes_mm(self) -> np.ndarray:
        return np.abs(self.distance_mm[np.isfinite(self.distance_mm)])

    @property
    def rms_mm(self) -> float:
        return float(np.sqrt(np.mean(self._sizes_mm**2)))

    @property
    def median_mm(self) -> float:
        """Half of the compared area is within this distance, either way."""
        return float(np.median(self._sizes_mm))

    @property
    def p95_mm(self) -> float:
        return float(np.quantile(self._sizes_mm, 0.95))

    @property
    def area_mm2(self) -> float:
        """The area that was compared, as seen from the front."""
        return len(self._sizes_mm) * self.a.pixel_mm**2

    @property
    def limit_mm(self) -> float:
        """A round end for a colour scale that clips little."""
        size_mm = np.quantile(self._sizes_mm, 0.98)
        return next((limit for limit in LIMITS_MM if limit >= size_mm), LIMITS_MM[-1])

    def at(self, xy_mm: np.ndarray | tuple[float, float]) -> np.ndarray:
        """Return the signed distance at places (..., 2)."""
        return self.a.sample(np.asarray(xy_mm, float), self.distance_mm)

    def section(self, axis: Axis, at_mm: float = 0.0) -> Section:
        """Cut both faces at "x" = `at_mm`, which gives a profile, or at that "y"."""
        if axis not in ("x", "y"):
            raise FaceviewerError(f'A section is at some "x" or "y", not {axis!r}.')
        reach_mm = self.a.x_mm[-1] if axis == "x" else self.a.y_mm[0]
        if not abs(at_mm) <= reach_mm:
            raise FaceviewerError(
                f"A section's {axis} must be within {reach_mm:g} mm of the nose tip, not {at_mm:g}."
            )
        x, y = (at_mm, self.a.y_mm) if axis == "x" else (self.a.x_mm, at_mm)
        xy = np.column_stack(np.broadcast_arrays(x, y)).astype(float)
        return Section(axis, at_mm, xy, self.a.sample(xy), self.b.sample(xy))


def surface_difference(a: Analysis, b: Analysis) -> SurfaceDifference | None:
    """Align B to A without scaling, and measure between them. None if too little is shared."""
    depth_a, depth_b = _measured_face(a), _measured_face(b)
    if min(depth_a.measured.sum(), depth_b.measured.sum()) < MIN_ICP_POINTS:
        return None
    skin_b, stride = _Skin(depth_b), max(round(ICP_SPACING_MM / depth_a.pixel_mm), 1)
    sample = depth_a.points_mm[::stride, ::stride][depth_a.measured[::stride, ::stride]]
    if (a_to_b := _align(sample, skin_b, _anchors(a), _anchors(b))) is None:
        return None
    moved_b = _resampled(depth_b, a_to_b, depth_a)
    facing = depth_normals(depth_a.z_mm, depth_a.pixel_mm)[..., 2]
    both = moved_b.measured & (facing > MIN_FACING) & depth_a.measured
    if not both.any():
        return None
    distance_mm = np.full_like(depth_a.z_mm, np.nan)
    distance_mm[both] = skin_b.distances(apply(a_to_b, depth_a.points_mm[both]))[0]
    if np.isfinite(distance_mm).sum() < MIN_ICP_POINTS:
        return None
    return SurfaceDifference(depth_a, moved_b, distance_mm, np.linalg.inv(a_to_b))


def _measured_face(analysis: Analysis) -> DepthImage:
    """Return the depth image with only its measured skin."""
    depth, registration = analysis.depth, analysis.registration
    assert depth and registration and registration.fit
    fitted_mm = registration.from_model(registration.fit.shape_mm)
    kept = depth.measured.copy()
    if kept.any():
        kept[kept] = KDTree(fitted_mm).query(depth.points_mm[kept])[0] < FACE_REACH_MM
    return _with_depths(depth, np.where(kept, depth.z_mm, np.nan))


def _anchors(analysis: Analysis) -> np.ndarray:
    """Return some vertices (K, 3) of the fitted face, without its expression."""
    registration, model = analysis.registration, load_model(analysis.settings.model_path)
    assert registration and registration.fit
    shape_mm = model.shape(model.neutralise(registration.fit.coefficients))
    return registration.from_model(shape_mm[::ANCHOR_STRIDE])


def _with_depths(grid: DepthImage, z_mm: np.ndarray) -> DepthImage:
    cells = np.where(np.isfinite(z_mm), Cell.MEASURED, Cell.EMPTY).astype(np.uint8)
    return replace(grid, z_mm=z_mm.astype(np.float32), cells=cells)


class _Skin:
    """A measured surface, ready for closest-point queries."""

    def __init__(self, depth: DepthImage) -> None:
        self._points = depth.points_mm[depth.measured]
        self._normals = depth_normals(depth.z_mm, depth.pixel_mm)[depth.measured]
        self._tree = KDTree(self._points)

    def distances(self, points_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return how far the skin lies outside each point (N,), point to plane, and its normals.

        Both are NaN if the closest point is on a rim, since a closer one may be missing.
        """
        nearest = self._tree.query(points_mm)[1]
        normals = self._normals[nearest]
        return np.einsum("ij,ij->i", self._points[nearest] - points_mm, normals), normals


def _align(
    points_mm: np.ndarray, skin: _Skin, anchors_mm: np.ndarray, targets_mm: np.ndarray
) -> np.ndarray | None:
    """Move the points onto the skin by point-to-plane ICP, with Geman-McClure weights.

    Their scale follows the median residual, so the faces meet where most of them agree, and a
    local change keeps its full height. The worse they agree, the more the corresponding anchors
    and targets (K, 3) count, which keeps two unlike faces from sliding apart.
    """
    transform, axes = superimpose(anchors_mm, targets_mm), np.tile(np.eye(3), (len(anchors_mm), 1))
    for _ in range(ICP_STEPS):
        moved, anchors = apply(transform, points_mm), apply(transform, anchors_mm)
        residuals, normals = skin.distances(moved)
        if (known := np.isfinite(residuals)).sum() < MIN_ICP_POINTS:
            return None
        moved, residuals, normals = moved[known], residuals[known], normals[known]
        sigma_mm = max(SIGMA_PER_MEDIAN * np.median(np.abs(residuals)), MIN_SIGMA_MM)
        anchoring = sigma_mm / ANCHOR_SIGMA_MM * np.sqrt(len(moved) / len(anchors))
        root_weights = np.r_[1 / (1 + (residuals / sigma_mm) ** 2), np.full(len(axes), anchoring)]
        moved, normals = np.r_[moved, anchors.repeat(3, axis=0)], np.r_[normals, axes]
        residuals = np.r_[residuals, (targets_mm - anchors).ravel()]
        jacobian = np.hstack([cross(moved, normals), normals])
        motion = np.linalg.lstsq(jacobian * root_weights[:, None], residuals * root_weights)[0]
        step = rigid(rotation_of(motion[:3]))
        step[:3, 3] = motion[3:]
        transform = step @ transform
        if np.abs(jacobian @ motion).max() < ICP_TOLERANCE_MM:
            break
    return transform


def _resampled(depth: DepthImage, to_depth: np.ndarray, grid: DepthImage) -> DepthImage:
    """Return `depth` as seen in the frame of `grid`, by a fixed-point iteration along each ray."""
    from scipy import ndimage  # start-up does without scipy

    # Extended over its holes, so that no ray is lost on its way to the skin.
    nearest = ndimage.distance_transform_edt(~depth.measured, None, False, True)
    whole, points = depth.z_mm[tuple(nearest)], grid.points_mm
    points[..., 2] = np.median(whole)
    corner = np.array([depth.x_mm[-1], depth.y_mm[0]])
    for _ in range(RESAMPLING_STEPS):
        moved = apply(to_depth, points)
        points[..., 2] += depth.sample(moved[..., :2].clip(-corner, corner), whole) - moved[..., 2]
    moved = apply(to_depth, points)
    on_skin = np.abs(depth.sample(moved[..., :2]) - moved[..., 2]) < RESAMPLING_TOLERANCE_MM
    return _with_depths(grid, np.where(on_skin, points[..., 2], np.nan))
