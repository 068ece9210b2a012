"""Robust point-to-plane ICP of the morphable model, by Gauss-Newton."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from faceviewer.core.compiled import vector_kernel
from faceviewer.core.geometry import rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID, normals_of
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

    Attributes
    ----------
    support_mean_mm, support_basis : ndarray of shapes (S, 3) and (S, 3, C)
        The model at the vertices, and at the neighbours that their normals need.
    stencil : ndarray of shape (5, N)
        Where each vertex, and then each of its `Grid.neighbours`, is among those.
    basis, prior : ndarray of shapes (N, 3, C) and (7 + C, 7 + C)
    noise_mm2, occlusion_prior, weights : ndarray of float32, of shape (N,)
    """

    vertices: np.ndarray
    components: np.ndarray
    support_mean_mm: np.ndarray
    support_basis: np.ndarray
    stencil: np.ndarray
    basis: np.ndarray
    prior: np.ndarray
    noise_mm2: np.ndarray
    occlusion_prior: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(
        cls, model: FaceModel, vertices: np.ndarray, components: np.ndarray, weights: np.ndarray
    ) -> Level:
        around = np.vstack([vertices, GRID.neighbours[:, vertices]])
        support = np.unique(around)

        def basis_at(some: np.ndarray) -> np.ndarray:
            rows = model.basis_mm if len(some) == len(model.basis_mm) else model.basis_mm[some]
            return rows if len(components) == model.size else rows.take(components, axis=2)

        return cls(
            vertices,
            components,
            model.mean_mm[support],
            basis_at(support),
            np.searchsorted(support, around),
            basis_at(vertices),
            np.diag(np.r_[POSE_DAMPING, np.ones(len(components))]),
            model.noise_mm[vertices] ** 2,
            model.occlusion_prior[vertices].astype(np.float32),
            weights.astype(np.float32),
        )

    def surface(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the vertices and their normals (N, 3), for `coefficients` (C,)."""
        moves = self.support_basis.reshape(-1, len(coefficients)) @ coefficients.astype(np.float32)
        shape = self.support_mean_mm + moves.reshape(-1, 3)
        return shape.take(self.stencil[0], axis=0), normals_of(shape, self.stencil[1:])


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
    start: FitState,
    level: Level,
    sigmas_mm: tuple[tuple[float, ...], ...],
) -> Fit:
    """Fit pose, scale and shape by robust point-to-plane ICP.

    Minimises ``sum(w * rho(r / sigma)) + |c|**2`` by iteratively reweighted Gauss-Newton, where
    ``r`` is each vertex's distance to the scan along its normal, ``w`` the level's weights, ``c``
    the model's coefficients and ``rho`` the Geman-McClure loss.

    Parameters
    ----------
    sigmas_mm : tuple of tuples of float
        The residual expected at each step, falling. Steps in one group share correspondences.
    """
    for group in sigmas_mm:
        start = fit = Linearisation(cloud, start, level, group[0]).descend(group)
    return fit


class Linearisation:
    """The point-to-plane problem at one state, with its correspondences fixed.

    Attributes
    ----------
    points, normals : ndarray of shape (N, 3)
        The level's vertices, in the model's frame.
    residuals, matched : ndarray of shape (N,)
        As in `Fit`.
    """

    def __init__(self, cloud: Cloud, state: FitState, level: Level, sigma_mm: float) -> None:
        self._state, self._level, count = state, level, len(level.vertices)
        self.points, self.normals = level.surface(state.coefficients[level.components])

        to_scan = (state.scale * state.rotation.T).astype(np.float32)
        posed = self.points @ to_scan + state.translation.astype(np.float32)
        radius_mm = 8 * sigma_mm + 2 * cloud.spacing_mm
        nearest = cloud.approximate_nearest(posed, radius_mm, NEIGHBOURS)
        self.residuals, tangential_mm2 = np.empty((2, count), np.float32)
        _measure(
            posed,
            self.normals @ to_scan,
            nearest,
            float(state.scale),
            self.residuals,
            tangential_mm2,
        )

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        gap_mm2, squares = max(2.0, 0.9 * cloud.spacing_mm) ** 2, self.residuals**2
        self.matched = (tangential_mm2 < gap_mm2 + sigma_mm**2 + 0.25 * squares) & (
            squares < radius_mm**2
        )
        self._noise_mm2 = level.noise_mm2 + (tangential_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        self._jacobian = np.empty((count, len(level.prior)), np.float32)
        _differentiate(self.points, self.normals, level.basis, self._jacobian)

    def descend(self, sigmas_mm: tuple[float, ...], sensor: Sensor | None = None) -> Fit:
        """Take a step at each sigma. The `sensor`'s noise sets a floor under it."""
        level, state, residuals = self._level, self._state, self.residuals.copy()
        sensor_mm2, inflation = np.zeros_like(residuals), 1.0
        if sensor:
            sensor_mm2 += sensor.noise_at(self.normals) ** 2
            inflation = max(1.0, (sensor.grain_mm / MAX_INDEPENDENT_GRAIN_MM) ** 2)
        weights, precisions = np.empty((2, len(residuals)), np.float32)
        terms = self.matched, self._noise_mm2, sensor_mm2, level.occlusion_prior, level.weights
        rows = np.empty((len(residuals), self._jacobian.shape[1] + 1), np.float32)
        for sigma_mm in sigmas_mm:
            _weigh(residuals, *terms, sigma_mm, inflation, weights, precisions)
            active = rows[: _whiten(self._jacobian, residuals, precisions, rows)]
            gram = active.T @ active
            hessian, gradient = gram[:-1, :-1] + level.prior, gram[-1, :-1].astype(float)
            gradient[POSE_PARAMETERS:] -= state.coefficients[level.components]
            step = dposv(hessian.T, gradient)[1]  # the gradient is negated already
            state = _stepped(state, step, level.components)
            residuals -= self._jacobian @ step.astype(np.float32)
        _weigh(residuals, *terms, sigma_mm, inflation, weights, precisions)
        pose = state.rotation, state.translation, state.scale
        return Fit(*pose, state.coefficients, hessian, residuals, weights, self.matched)


def _stepped(state: FitState, step: np.ndarray, components: np.ndarray) -> FitState:
    coefficients = state.coefficients.copy()
    coefficients[components] += step[POSE_PARAMETERS:]
    return FitState(
        state.rotation @ rotation_of(step[:3]),
        state.translation + state.scale * (state.rotation @ step[3:6]),
        min(max(state.scale * math.exp(min(step[6], 1)), MIN_SCALE), MAX_SCALE),
        coefficients,
    )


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
    """Average the `nearest` points' heights over each vertex, favouring those right above it.

    The arguments are in the scan's frame, where `normals` are `scale` long; the results are not.
    """
    for v in range(len(posed)):
        total, weights, least = 0.0, 0.0, np.inf
        for k in range(NEIGHBOURS):
            height = square = 0.0
            for axis in range(3):
                offset = (nearest[v, k, axis] - posed[v, axis]) / scale
                height, square = (
                    height + offset * normals[v, axis] / scale,
                    square + offset * offset,
                )
            aside = max(square - height * height, 0.0)
            weight = 1 / ((1 + aside) * (1 + aside))
            total, weights, least = total + weight * height, weights + weight, min(least, aside)
        residuals[v], tangential_mm2[v] = total / weights, least


@vector_kernel
def _weigh(
    residuals: np.ndarray,
    matched: np.ndarray,
    noise_mm2: np.ndarray,
    sensor_mm2: np.ndarray,
    occlusion_prior: np.ndarray,
    level_weights: np.ndarray,
    sigma_mm: float,
    inflation: float,
    weights: np.ndarray,
    precisions: np.ndarray,
) -> None:
    """Fill in each residual's Geman-McClure weight, 0 to 1, and what it counts for, per mm²."""
    for v in range(len(residuals)):
        variance = noise_mm2[v] + max(sigma_mm * sigma_mm, sensor_mm2[v])
        # The loss is one-sided where the skin may be occluded: what stands out is soon an outlier.
        outside = occlusion_prior[v] if residuals[v] > 0 else 0.0
        excess = 1 + residuals[v] * residuals[v] * (LOSS_SCALE**-2 + outside) / variance
        weights[v] = 1 / (excess * excess) if matched[v] else 0.0
        share = level_weights[v] * weights[v]
        precisions[v] = share / (variance + (inflation - 1) * sensor_mm2[v]) if share > 1e-3 else 0


@vector_kernel
def _whiten(
    jacobian: np.ndarray, residuals: np.ndarray, precisions: np.ndarray, rows: np.ndarray
) -> int:
    """Fill `rows` with the weighted ``[J, r]`` of the vertices that count; return how many do."""
    row, columns = 0, jacobian.shape[1]
    for v in range(len(jacobian)):
        if precisions[v] > 0:
            root = np.sqrt(precisions[v])
            for k in range(columns):
                rows[row, k] = root * jacobian[v, k]
            rows[row, columns], row = root * residuals[v], row + 1
    return row


def objective(fit: Fit, level: Level) -> float:
    """Return what `refine` minimises: the robust loss plus the shape prior."""
    loss = LOSS_SCALE**2 * level.weights @ (1 - np.sqrt(fit.inlier_weights))
    return float(loss + fit.coefficients @ fit.coefficients)
