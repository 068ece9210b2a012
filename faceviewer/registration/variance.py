"""The paper's registration, with its repairs: crop at the tip, turn to the designated variances."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.geometry import angles_of, turn
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.registration.variance_repairs import (
    SOFT_EDGE,
    converged_pose,
    covariance_of,
    ridge_pose,
    sample_crop,
)

PLANES = ("xz", "yz", "xy")
PLOTTED_ANGLES_DEG = np.arange(-90.0, 91.0)
FINE_STEPS_DEG = np.arange(-10, 11) / 10
MIN_RELATIVE_RANGE = 0.04  # of the mean variance, over a half turn
NO_LIMIT_DEG = 180.0


@dataclass(frozen=True, eq=False)
class VarianceCurve:
    """One plane's sweep, of the crop as the earlier sweeps left it.

    Attributes
    ----------
    plane : str
        "xz" (yaw), "yz" (pitch) or "xy" (roll). `variances_mm2` is along the first axis of the
        name and `complementary_mm2` along the second.
    angles_deg : ndarray of shape (181,)
        -90° to 90°, signed as in `geometry.turn`.
    picked_deg, designated_mm2 : float
        The correction that the sweep picks, and the variance there.
    limit_deg : float
        How far the sweep goes either way; 180 if it has no limit.
    """

    plane: str
    angles_deg: np.ndarray
    variances_mm2: np.ndarray
    complementary_mm2: np.ndarray
    picked_deg: float
    designated_mm2: float
    limit_deg: float


@dataclass(frozen=True, eq=False)
class VarianceSweep:
    """The three sweeps, and the crop (N, 3) that they turned: file axes, nose tip at zero."""

    crop_mm: np.ndarray
    curves: tuple[VarianceCurve, ...]

    @property
    def picked_deg(self) -> tuple[float, ...]:
        return tuple(curve.picked_deg for curve in self.curves)

    @property
    def rotation(self) -> np.ndarray:
        return turn(*self.picked_deg)


def in_crop(points_mm: np.ndarray, settings: Settings) -> np.ndarray:
    """Tell which points, given relative to the nose tip, the crop keeps."""
    if settings.has_round_crop:
        radius_mm = settings.crop_radius_mm * (SOFT_EDGE[0] if settings.repairs("soft_crop") else 1)
        return np.einsum("ij,ij->i", points_mm, points_mm) <= radius_mm**2
    x, y, z = points_mm.T
    return (
        (np.abs(x) <= settings.crop_width_mm / 2)
        & (np.abs(y) <= settings.crop_height_mm / 2)
        & (np.abs(z) <= settings.crop_depth_mm)
    )


def variances_after_turns(covariance: np.ndarray, plane: str, angles_deg: np.ndarray) -> np.ndarray:
    """Return the variance along the plane's first axis ``u`` after each turn: ``u @ C @ u``.

    `covariance` is (3, 3), `plane` one of `PLANES`, and `angles_deg` and the result are (K,).
    """
    pair = ["xyz".index(axis) for axis in plane]
    angles = np.radians(angles_deg)
    axes = np.column_stack([np.cos(angles), np.sin(-angles if plane == "xy" else angles)])
    return ((axes @ covariance[np.ix_(pair, pair)]) * axes).sum(axis=1)


def sweep_variances(
    crop_mm: np.ndarray, settings: Settings = PRESETS["paper"], upwards: np.ndarray | None = None
) -> VarianceSweep:
    """Register a crop by the variance sweeps of Ratyal et al. (2019), with any repairs.

    In the paper yaw, then pitch, go to the maximum variance within ±30°, by 1° and then 0.1°. Roll
    goes to the minimum within ±10°, by 1°. The covariance matrix is turned instead of the points.

    Parameters
    ----------
    crop_mm : ndarray of shape (N, 3)
        Relative to the nose tip.
    settings : Settings
        Its repairs `soft_crop`, `area_weights`, `converged_sweeps` and `ridge_roll` apply here.
    upwards : ndarray of shape (3,), optional
        Roughly up the face; +y by default. A variance cannot tell a face from one upside down.
    """
    samples = sample_crop(crop_mm, settings)
    upwards = np.array([0, 1.0, 0]) if upwards is None else upwards
    if settings.repairs("converged_sweeps"):
        rotation, *covariances = converged_pose(samples, upwards, settings)
        planes = zip(PLANES, covariances, angles_of(rotation), strict=True)
        return VarianceSweep(crop_mm, tuple(_final_curve(*plane) for plane in planes))
    covariance, curves = covariance_of(samples.points_mm, samples.weights), []
    for plane, axis in zip(PLANES, np.eye(3), strict=True):
        curves.append(_sweep_plane(covariance, plane))
        rotation = turn(*axis * curves[-1].picked_deg)
        covariance = rotation @ covariance @ rotation.T
    if settings.repairs("ridge_roll"):
        gaze = turn(curves[0].picked_deg, curves[1].picked_deg)[2]
        rotation, of_ridge = ridge_pose(samples, gaze, upwards)
        curves[2] = _final_curve("xy", of_ridge, angles_of(rotation)[2])
    return VarianceSweep(crop_mm, tuple(curves))


def _final_curve(plane: str, covariance: np.ndarray, picked_deg: float) -> VarianceCurve:
    return _curve(covariance, plane, picked_deg, NO_LIMIT_DEG, turned_deg=picked_deg)


def _sweep_plane(covariance: np.ndarray, plane: str) -> VarianceCurve:
    limit, pick = (10.0, np.argmin) if plane == "xy" else (30.0, np.argmax)

    def best(angles: np.ndarray) -> float:
        return round(float(angles[pick(variances_after_turns(covariance, plane, angles))]), 1)

    picked = best(np.arange(-limit, limit + 1))
    if plane != "xy":
        picked = best(picked + FINE_STEPS_DEG)
    return _curve(covariance, plane, picked, limit)


def _curve(
    covariance: np.ndarray, plane: str, picked_deg: float, limit_deg: float, turned_deg: float = 0
) -> VarianceCurve:
    """Plot a covariance that has already been turned by `turned_deg` in this plane."""
    own, other, (designated,) = (
        variances_after_turns(covariance, plane, angles - turned_deg)
        for angles in (PLOTTED_ANGLES_DEG, PLOTTED_ANGLES_DEG + 90, np.array([picked_deg]))
    )
    return VarianceCurve(
        plane, PLOTTED_ANGLES_DEG, own, other, picked_deg, float(designated), limit_deg
    )


def sweep_problems(sweep: VarianceSweep) -> list[Problem]:
    """Report the sweeps that cannot be trusted to set the pose."""
    problems = []
    for curve in sweep.curves:
        if np.ptp(curve.variances_mm2) <= MIN_RELATIVE_RANGE * curve.variances_mm2.mean():
            cause = Cause.FLAT_VARIANCE
            message = f"The {curve.plane} variance curve is flat, so its angle means little."
            advice = "Try a crop that is taller than it is wide, or the variance preset."
        elif abs(curve.picked_deg) >= curve.limit_deg != NO_LIMIT_DEG:
            cause = Cause.SWEEP_AT_LIMIT
            message = f"The {curve.plane} sweep stopped at its limit of ±{curve.limit_deg:g}°."
            advice = "Check the nose tip, nudge the pose, or use the variance preset."
        else:
            continue
        problems.append(Problem(Stage.VARIANCE, cause, message, advice, Status.WARNING, (0, 0, 0)))
    return problems
