"""Robust point-to-plane ICP of the morphable model, by Gauss-Newton."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from faceviewer.core.compiled import vector_kernel
from faceviewer.core.geometry import rotation_of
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

    `support` (S,) adds the neighbours that their normals need. `support_basis` is (S, 3, C) and
    `basis` (N, 3, C). The rest are (N,).
    """

    vertices: np.ndarray
    components: np.ndarray
    support: np.ndarray
    support_basis: np.ndarray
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
            weights *= level.weights
            hessian, gradient = linear.normal_equations((weights > 1e-3) * weights / variances)
            hessian += prior
            gradient[POSE_PARAMETERS:] -= coefficients[level.components]
            step = dposv(hessian.T, gradient)[1]  # the gradient is negated already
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
        shape = model.mean_mm.copy()
        moves = (level.support_basis.reshape(-1, len(used)) @ used).reshape(-1, 3)
        shape[level.support] = shape.take(level.support, axis=0) + moves
        points, normals = shape.take(level.vertices, axis=0), GRID.normals(shape, level.vertices)
        self.jacobian = np.empty((len(points), POSE_PARAMETERS + len(used)), np.float32)
        _differentiate(points, normals, level.basis, self.jacobian)

        to_scan = state.rotation.T.astype(np.float32)
        posed = points @ (np.float32(state.scale) * to_scan) + state.translation.astype(np.float32)
        radius_mm = 8 * sigma_mm + 2 * cloud.spacing_mm
        nearest = cloud.approximate_nearest(posed, radius_mm, NEIGHBOURS)
        self.residuals, tangential_mm2 = np.empty((2, len(points)), np.float32)
        _measure(
            posed, normals @ to_scan, nearest, float(state.scale), self.residuals, tangential_mm2
        )

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        gap_mm2 = max(2.0, 0.9 * cloud.spacing_mm) ** 2
        self.matched = tangential_mm2 < gap_mm2 + sigma_mm**2 + 0.25 * self.residuals**2
        self.matched &= np.abs(self.residuals) < radius_mm
        self._noise_mm2 = level.noise_mm2 + (tangential_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        self._sensor_mm2 = sensor.noise_at(normals) ** 2 if sensor else 0
        inflation = max(1, (sensor.grain_mm / MAX_INDEPENDENT_GRAIN_MM) ** 2) if sensor else 1
        self._correlated_mm2 = (inflation - 1) * self._sensor_mm2
        self._occlusion_prior = level.occlusion_prior

    def normal_equations(self, precisions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return ``J' W J`` and ``J' W r``, where `precisions` (N,) are the diagonal of ``W``."""
        precisions = precisions.astype(np.float32)
        rows = np.empty((np.count_nonzero(precisions), self.jacobian.shape[1] + 1), np.float32)
        _whiten(self.jacobian, self.residuals, precisions, rows)
        gram = rows.T @ rows
        return gram[:-1, :-1].astype(float), gram[-1, :-1].astype(float)

    def robust_weights(self, sigma_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Return each residual's Geman-McClure weight, 0 to 1, and its variance in mm²."""
        variances = self._noise_mm2 + np.maximum(sigma_mm**2, self._sensor_mm2)
        # The loss is one-sided where the skin may be occluded: what stands out is soon an outlier.
        outside = self._occlusion_prior * np.maximum(self.residuals, 0) ** 2
        squared = (self.residuals / LOSS_SCALE) ** 2 + outside
        return self.matched / (1 + squared / variances) ** 2, variances + self._correlated_mm2


@vector_kernel
def _differentiate(
    points: np.ndarray, normals: np.ndarray, basis: np.ndarray, jacobian: np.ndarray
) -> None:
    """Fill in how far each parameter moves each vertex along its normal."""
    for v in range(len(points)):
        x, y, z = points[v, 0], points[v, 1], points[v, 2]
        a, b, c = normals[v, 0], normals[v, 1], normals[v, 2]
        jacobian[v, 0], jacobian[v, 1], jacobian[v, 2] = y * c - z * b, z * a - x * c, x * b - y * a
        jacobian[v, 3], jacobian[v, 4], jacobian[v, 5] = a, b, c
        jacobian[v, 6] = x * a + y * b + z * c
        for k in range(basis.shape[2]):
            moved = a * basis[v, 0, k] + b * basis[v, 1, k] + c * basis[v, 2, k]
            jacobian[v, POSE_PARAMETERS + k] = moved


@vector_kernel
def _measure(
    posed: np.ndarray,
    normals: np.ndarray,
    nearest: np.ndarray,
    scale: float,
    residuals: np.ndarray,
    tangential_mm2: np.ndarray,
) -> None:
    """Average the `nearest` points' heights over each vertex, favouring those right above it."""
    for v in range(len(posed)):
        total, weights, least = 0.0, 0.0, np.inf
        for k in range(NEIGHBOURS):
            height = square = 0.0
            for axis in range(3):
                offset = (nearest[v, k, axis] - posed[v, axis]) / scale
                height, square = height + offset * normals[v, axis], square + offset * offset
            aside = max(square - height * height, 0.0)
            weight = 1 / ((1 + aside) * (1 + aside))
            total, weights, least = total + weight * height, weights + weight, min(least, aside)
        residuals[v], tangential_mm2[v] = total / weights, least


@vector_kernel
def _whiten(
    jacobian: np.ndarray, residuals: np.ndarray, precisions: np.ndarray, rows: np.ndarray
) -> None:
    """Fill `rows` with the weighted ``[J, r]`` of the vertices that have any weight."""
    row, columns = 0, jacobian.shape[1]
    for v in range(len(jacobian)):
        if precisions[v] != 0:
            root = np.sqrt(precisions[v])
            for k in range(columns):
                rows[row, k] = root * jacobian[v, k]
            rows[row, columns], row = root * residuals[v], row + 1


def objective(fit: Fit, level: Level) -> float:
    """Return what `refine` minimises: the robust loss plus the shape prior."""
    loss = LOSS_SCALE**2 * level.weights @ (1 - np.sqrt(fit.inlier_weights))
    return float(loss + fit.coefficients @ fit.coefficients)
