"""Robust point-to-plane ICP of the morphable model, by Gauss-Newton."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.geometry import cross, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import Sensor

LOSS_SCALE = 3.5  # of the Geman-McClure loss, in sigmas: there a residual's weight is a quarter
SKIN_RADIUS_MM = 20.0  # of curvature: how fast the skin leaves its tangent plane
NEIGHBOURS = 3
POSE_PARAMETERS = 7  # a rotation vector, a translation and a log scale precede the coefficients
POSE_DAMPING = (10.0, 10.0, 10.0, 0.01, 0.01, 0.01, 400.0)
MIN_SCALE, MAX_SCALE = 0.55, 1.6
MAX_INDEPENDENT_GRAIN_MM = 1.5  # coarser noise is shared by more vertices than the weights allow


@dataclass(frozen=True, eq=False)
class Level:
    """One level of the coarse-to-fine fit: N `vertices` and C `components` of the model.

    `whole_basis` is (V, 3, C) and `basis` (N, 3, C). The rest are (N,).
    """

    vertices: np.ndarray
    components: np.ndarray
    whole_basis: np.ndarray
    basis: np.ndarray
    noise_mm2: np.ndarray
    occlusion_prior: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class FitState:
    """A point of the model lies on the scan at `scale * rotation @ point + translation`."""

    rotation: np.ndarray
    translation: np.ndarray
    scale: float
    coefficients: np.ndarray

    def to_scan(self, points: np.ndarray) -> np.ndarray:
        return self.scale * points @ self.rotation.T + self.translation

    def to_model(self, points: np.ndarray) -> np.ndarray:
        return (points - self.translation) @ self.rotation / self.scale


@dataclass(frozen=True, eq=False)
class Fit(FitState):
    """Where `refine` ended.

    Attributes
    ----------
    hessian : ndarray of shape (7 + C, 7 + C)
        The Gauss-Newton approximation, priors included: the inverse of the posterior covariance.
    residuals_mm, inlier_weights, matched : ndarray of shape (N,)
        How far outside each vertex the scan lies, how much that counted (0 to 1), and whether the
        vertex has a correspondence at all.
    """

    hessian: np.ndarray
    residuals_mm: np.ndarray
    inlier_weights: np.ndarray
    matched: np.ndarray


def refine(
    cloud: Cloud,
    model: FaceModel,
    start: FitState,
    level: Level,
    sigmas_mm: tuple[tuple[float, ...], ...],
    sensor: Sensor | None = None,
) -> Fit:
    """Fit pose, scale and shape by robust point-to-plane ICP.

    Minimises ``sum(w * rho(r / sigma)) + |c|**2`` by iteratively reweighted Gauss-Newton, where
    ``r`` is each vertex's distance to the scan along its normal, ``w`` the level's weights, ``c``
    the model's coefficients and ``rho`` the Geman-McClure loss.

    Parameters
    ----------
    sigmas_mm : tuple of tuples of float
        The residual expected at each step, falling. Steps in one group share correspondences.
    sensor : Sensor, optional
        Its noise sets a floor under sigma.
    """
    prior = np.diag(np.r_[POSE_DAMPING, np.ones(len(level.components))])
    rotation, translation, scale = start.rotation, start.translation, start.scale
    coefficients = start.coefficients.copy()
    for group in sigmas_mm:
        state = FitState(rotation, translation, scale, coefficients)
        linear = _Linearisation(cloud, model, state, level, group[0], sensor)
        for sigma_mm in group:
            weights, variances = linear.robust_weights(sigma_mm)
            active = np.flatnonzero(level.weights * weights > 1e-3)
            whitening = np.sqrt(level.weights * weights / variances).astype(np.float32)[active]
            jacobian = linear.jacobian.take(active, axis=0)
            jacobian *= whitening[:, None]
            hessian = jacobian.T @ jacobian + prior
            gradient = ((whitening * linear.residuals[active]) @ jacobian).astype(float)
            gradient[POSE_PARAMETERS:] -= coefficients[level.components]
            step = np.linalg.solve(hessian, gradient)  # the gradient is negated already
            coefficients[level.components] += step[POSE_PARAMETERS:]
            translation = translation + scale * rotation @ step[3:6]
            rotation = rotation @ rotation_of(step[:3])
            scale = float(np.clip(scale * np.exp(step[6]), MIN_SCALE, MAX_SCALE))
            linear.residuals -= linear.jacobian @ step.astype(np.float32)
    residuals, weights = linear.residuals, linear.robust_weights(sigma_mm)[0]
    return Fit(
        rotation, translation, scale, coefficients, hessian, residuals, weights, linear.matched
    )


class _Linearisation:
    """Point-to-plane `residuals` (N,) and their `jacobian` (N, 7 + C), at fixed correspondences."""

    def __init__(
        self,
        cloud: Cloud,
        model: FaceModel,
        state: FitState,
        level: Level,
        sigma_mm: float,
        sensor: Sensor | None,
    ) -> None:
        used = state.coefficients[level.components].astype(np.float32)
        shape = model.mean_mm + (level.whole_basis.reshape(-1, len(used)) @ used).reshape(-1, 3)
        points, normals = shape.take(level.vertices, axis=0), GRID.normals(shape, level.vertices)
        self.jacobian = np.empty((len(points), POSE_PARAMETERS + len(used)), np.float32)
        self.jacobian[:, :3], self.jacobian[:, 3:6] = cross(points, normals), normals
        self.jacobian[:, 6] = np.einsum("vi,vi->v", points, normals)
        np.matmul(normals[:, None], level.basis, out=self.jacobian[:, None, POSE_PARAMETERS:])

        to_scan = state.rotation.T.astype(np.float32)
        posed = state.scale * points @ to_scan + state.translation.astype(np.float32)
        radius_mm = 8 * sigma_mm + 2 * cloud.spacing_mm
        offsets = (cloud.approximate_nearest(posed, radius_mm, NEIGHBOURS) - posed) / state.scale
        distances = np.einsum("kvi,vi->kv", offsets, normals @ to_scan)
        tangential_mm2 = np.maximum(np.einsum("kvi,kvi->kv", offsets, offsets) - distances**2, 0)
        weights = 1 / (1 + tangential_mm2) ** 2
        self.residuals = (weights * distances).sum(axis=0) / weights.sum(axis=0)

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        tangential_mm2, gap_mm2 = tangential_mm2.min(axis=0), max(2.0, 0.9 * cloud.spacing_mm) ** 2
        self.matched = tangential_mm2 < gap_mm2 + sigma_mm**2 + 0.25 * self.residuals**2
        self.matched &= np.abs(self.residuals) < radius_mm
        self._noise_mm2 = level.noise_mm2 + (tangential_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        self._sensor_mm2 = sensor.noise_at(normals) ** 2 if sensor else 0
        inflation = max(1, (sensor.grain_mm / MAX_INDEPENDENT_GRAIN_MM) ** 2) if sensor else 1
        self._correlated_mm2 = (inflation - 1) * self._sensor_mm2
        self._occlusion_prior = level.occlusion_prior

    def robust_weights(self, sigma_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each residual's Geman-McClure weight, 0 to 1, and its variance in mm²."""
        variances = self._noise_mm2 + np.maximum(sigma_mm**2, self._sensor_mm2)
        # The loss is one-sided where the skin may be occluded: what stands out is soon an outlier.
        outside = self._occlusion_prior * np.maximum(self.residuals, 0) ** 2
        squared = (self.residuals / LOSS_SCALE) ** 2 + outside
        return self.matched / (1 + squared / variances) ** 2, variances + self._correlated_mm2


def objective(fit: Fit, level: Level) -> float:
    """Return what `refine` minimises: the robust loss plus the shape prior."""
    loss = LOSS_SCALE**2 * level.weights @ (1 - np.sqrt(fit.inlier_weights))
    return float(loss + fit.coefficients @ fit.coefficients)
