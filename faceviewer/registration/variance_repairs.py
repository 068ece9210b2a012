"""What makes the variance of a face give its pose: weights, convergence, and a ridge for roll."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.geometry import turn, unit
from faceviewer.core.settings import Settings

# Set on simulated scans, for the least disagreement between one person's poses.
SOFT_EDGE = (1.06, 0.5)  # shares of the crop's radius at which the weight is 0, and 1
VOXEL_MM, AREA_NEIGHBOURS, MAX_AREA_RATIO = 3.0, 6, 4.0
MOUTH_Y_MM, MOUTH_RADII_MM = -42.0, (38.0, 25.0)
RIDGE_LENGTH_MM, RIDGE_WIDTH_MM, RIDGE_HEIGHT_MM, RIDGE_ROW_MM = 46.0, 22.0, 2.5, 2.5
ROUNDS = 3
FAINT_ROW = 0.3  # of the usual row: a fainter one has a gap where the ridge is, and counts less
_ROWS_MM = np.arange(-5, RIDGE_LENGTH_MM + 2)
_ROW_BLUR = np.exp(-0.5 * ((_ROWS_MM[:, None] - _ROWS_MM) / RIDGE_ROW_MM) ** 2)


@dataclass(frozen=True, eq=False)
class CropSamples:
    """Points (N, 3) about the nose tip, the area that each stands for, and its weight (N,)."""

    points_mm: np.ndarray
    areas: np.ndarray
    weights: np.ndarray

    @cached_property
    def near_nose(self) -> tuple[np.ndarray, np.ndarray]:
        squares = np.einsum("ij,ij->i", self.points_mm, self.points_mm)
        near = squares < (1.5 * RIDGE_LENGTH_MM) ** 2
        return self.points_mm.compress(near, axis=0), self.areas[near]


def sample_crop(crop_mm: np.ndarray, settings: Settings) -> CropSamples:
    """Weight a crop (N, 3) as `area_weights` and `soft_crop` say.

    Points are denser where the skin faces the scanner, which would pull the variance that way. A
    point's area is taken as its mean squared distance to its neighbours.
    """
    points, areas = crop_mm, np.ones(len(crop_mm))
    if settings.repairs("area_weights"):
        from faceviewer.registration.cloud import Cloud  # spares the window's launch numba

        cloud = Cloud(np.ascontiguousarray(crop_mm, np.float32)).downsampled(VOXEL_MM)
        if len(cloud.points) > AREA_NEIGHBOURS:
            points, distances = cloud.points, cloud.nearest(cloud.points, AREA_NEIGHBOURS + 1)[0]
            areas = np.einsum("ij,ij->i", distances, distances).astype(float)
            areas *= areas < MAX_AREA_RATIO * np.median(areas)  # a spike has no area
    points, weights = points.astype(float), areas
    if settings.repairs("soft_crop"):
        radii = np.sqrt(np.einsum("ij,ij->i", points, points)) / settings.crop_radius_mm
        weights = areas * _smoothstep(radii, *SOFT_EDGE)
    return CropSamples(points, areas, weights)


def converged_pose(
    samples: CropSamples, upwards: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the rotation at which repeated sweeps stop, and each plane's covariance there.

    Sweeping plane after plane is Jacobi's eigenvalue method, so it stops at the principal axes: the
    gaze has the least variance, and the upright the most. `upwards` (3,) only picks their sign, and
    starts the search for the ridge.
    """
    points, weights = samples.points_mm, samples.weights
    for _ in range(ROUNDS):
        covariance = covariance_of(points, weights)
        least, _, most = np.linalg.eigh(covariance)[1].T
        gaze = least * np.copysign(1, -least @ (weights @ points))  # the face lies behind its tip
        if settings.repairs("ridge_roll"):
            rotation, of_ridge = ridge_pose(samples, gaze, upwards)
        else:
            rotation, of_ridge = _frame(gaze, most * np.copysign(1, most @ upwards)), None
        upwards = rotation[1]
        if settings.repairs("soft_crop"):  # the jaw and lips move, and would tip the pose with them
            x, y = rotation[:2] @ points.T
            squares = (x / MOUTH_RADII_MM[0]) ** 2 + ((y - MOUTH_Y_MM) / MOUTH_RADII_MM[1]) ** 2
            weights = samples.weights * (1 - np.exp(-squares * squares))
    turned = rotation @ covariance @ rotation.T
    return rotation, turned, turned, turned if of_ridge is None else of_ridge


def ridge_pose(
    samples: CropSamples, gaze: np.ndarray, upwards: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Roll about `gaze` to the ridge's least x-variance; return the rotation and that covariance.

    A sphere of face has much the same variance at any roll, but the nose's ridge is a line. In each
    row above the tip, the weight is a softmax of the height, and so falls on the ridge.
    """
    (points, areas), rotation = samples.near_nose, _frame(gaze, upwards)
    x, y, _ = turned = rotation @ points.T
    strip = np.flatnonzero((np.abs(x) < RIDGE_WIDTH_MM) & (y > -4) & (y < RIDGE_LENGTH_MM))
    if len(strip) < AREA_NEIGHBOURS:
        return rotation, np.eye(3)
    x, y, z = turned = turned.take(strip, axis=1)
    midline = covariance_of(turned.T, np.exp(-((x / 4) ** 2)))
    heights = z - y * midline[1, 2] / (midline[1, 1] + 1e-9)
    raised = np.exp(((heights - np.median(heights)) / RIDGE_HEIGHT_MM).clip(-60, 60))
    raised *= areas[strip] * _smoothstep(np.abs(x), RIDGE_WIDTH_MM, RIDGE_WIDTH_MM - 8)
    rows = np.bincount((y - _ROWS_MM[0] + 0.5).astype(int), raised, len(_ROWS_MM))
    rows = _ROW_BLUR @ rows
    shares = raised / np.interp(y, _ROWS_MM, rows + FAINT_ROW * np.median(rows) + 1e-30)
    ends = _smoothstep(y, -4, 2) * _smoothstep(y, RIDGE_LENGTH_MM, RIDGE_LENGTH_MM - 10)
    covariance = covariance_of(turned.T, ends * shares)
    (xx, xy), (_, yy) = covariance[:2, :2]
    roll = turn(roll_deg=np.degrees(np.arctan2(2 * xy, yy - xx)) / 2)
    return roll @ rotation, roll @ covariance @ roll.T


def covariance_of(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted covariance (3, 3) of points (N, 3), without `np.cov`'s overhead."""
    shares = (weights + 1e-12) / (weights.sum() + 1e-12 * len(weights))
    mean = shares @ points
    return (points.T * shares) @ points - mean[:, None] * mean


def _frame(gaze: np.ndarray, upwards: np.ndarray) -> np.ndarray:
    """Return the rotation that takes `gaze` to +z and `upwards` into the upper yz plane."""
    upwards = upwards + (1e-6, 2e-6, 0)  # so that it never lies along the gaze
    upright = unit(upwards - gaze * (gaze @ upwards))
    return np.array([np.cross(upright, gaze), upright, gaze])


def _smoothstep(values: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    share = ((values - zero_at) / (one_at - zero_at)).clip(0, 1)
    return share * share * (3 - 2 * share)
