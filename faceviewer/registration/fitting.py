"""Fit the face model's pose, identity and expression to a scan, point to plane."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.geometry import rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.search import FACE_CENTRE_MM, Pose

FACE_REACH_MM = 135.0
# Each step: whether it uses every vertex and component, and the misfit that it still expects.
SCHEDULE = (
    (False, 4.0), (False, 3.0), (False, 2.2), (False, 1.6), (False, 1.2), (False, 0.9),
    (True, 0.7), (True, 0.45), (True, 0.3), (True, 0.2),
)  # fmt: skip
ROUGH_IDENTITIES, ROUGH_EXPRESSIONS = 35, 20
OUTLIER_SPREADS = 3.5
SHARED_ERROR = 3.0  # neighbouring vertices err together, so each counts for less than one
SKIN_RADIUS_MM = 20.0  # how fast the skin curves away from its tangent plane
NEIGHBOURS = 3
HAIRLINE_MM, SIDEBURN_MM = 47.0, 72.0  # hair may begin this far above, or behind, the nose tip
HAIR_SLACK_MM = 1.0  # until the fit is this close, it keeps off those places


@dataclass(frozen=True, eq=False)
class SurfaceFit:
    """A fitted face. A point of `shape_mm` lies on the scan at `rotation @ point + shift`.

    `heights_mm` is how far outside each vertex the scan lies, `seen` whether the scan has any
    surface over that vertex, and `trust` how much it counted, from 0 to 1. `covariance` is what
    remains unknown of the coefficients.
    """

    rotation: np.ndarray
    shift: np.ndarray
    coefficients: np.ndarray
    shape_mm: np.ndarray
    heights_mm: np.ndarray
    seen: np.ndarray
    trust: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class _Level:
    vertices: np.ndarray
    components: np.ndarray
    basis: np.ndarray
    noise_mm2: np.ndarray
    hairy: np.ndarray
    weight: float


@lru_cache(maxsize=2)
def _levels(model: FaceModel) -> tuple[_Level, _Level]:
    index = np.arange(model.size)
    few = np.r_[
        index[: model.identities][:ROUGH_IDENTITIES], index[model.identities :][:ROUGH_EXPRESSIONS]
    ]
    some = GRID.every(2)
    basis = np.ascontiguousarray(model.basis_mm[some][..., few])
    noise = model.noise_mm**2
    _, y, z = model.mean_mm.T
    hairy = np.clip(np.maximum((y - HAIRLINE_MM) / 12, (-z - SIDEBURN_MM) / 15), 0, 1)
    return (
        _Level(some, few, basis, noise[some], hairy[some], 2 / SHARED_ERROR),
        _Level(GRID.every(1), index, model.basis_mm, noise, hairy, 1 / SHARED_ERROR),
    )


def fit_surface(
    cloud: Cloud, model: FaceModel, start: Pose, expression: np.ndarray | None = None
) -> SurfaceFit:
    """Fit the model from `start`, ignoring more and more of what it cannot explain."""
    coefficients = (start.size - 1) * model.growth
    rotation = start.rotation
    centre = start.shift + start.size * rotation @ FACE_CENTRE_MM
    near = cloud.within(centre, FACE_REACH_MM * start.size)
    shape = model.shape(coefficients)
    shift = centre - rotation @ (FACE_CENTRE_MM + (shape - model.mean_mm).mean(axis=0))
    if expression is not None:
        coefficients[model.identities :] = expression
        shape = model.shape(coefficients)
    blind_mm2 = max(2.0, 0.9 * near.spacing_mm) ** 2

    def measure(vertices: np.ndarray) -> tuple[np.ndarray, ...]:
        points, normals = shape[vertices], GRID.normals(shape)[vertices]
        placed = (points @ rotation.T + shift).astype(np.float32)
        gaps = near.points.take(near.nearest(placed, NEIGHBOURS)[1].T, axis=0) - placed
        heights = np.einsum("kvi,vi->kv", gaps, normals @ rotation.T.astype(np.float32))
        aside_mm2 = np.maximum(np.einsum("kvi,kvi->kv", gaps, gaps) - heights**2, 0)
        shares = 1 / (1 + aside_mm2) ** 2
        height = (shares * heights).sum(axis=0) / shares.sum(axis=0)
        return points, normals, height, aside_mm2.min(axis=0)

    for fine, slack_mm in SCHEDULE:
        level = _levels(model)[fine]
        points, normals, heights, aside_mm2 = measure(level.vertices)
        seen = _overhead(heights, aside_mm2, blind_mm2 + slack_mm**2)
        sensor_mm = max(slack_mm, _roughness(heights, seen)) if fine else slack_mm
        variances = level.noise_mm2 + sensor_mm**2 + (aside_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        trust = seen * _trust(heights, variances) * _bare(heights, variances, level.hairy, slack_mm)
        roots = np.sqrt(level.weight * trust / variances).astype(np.float32)
        normals *= roots[:, None]
        slopes = np.hstack(
            [np.cross(points, normals), normals, (normals[:, None] @ level.basis)[:, 0]]
        )
        prior = np.r_[np.full(3, 10.0), np.full(3, 0.01), np.ones(len(level.components))]
        information = slopes.T @ slopes + np.diag(prior)
        pull = (roots * heights) @ slopes - np.r_[np.zeros(6), coefficients[level.components]]
        step = np.linalg.solve(information, pull)
        shift = shift + rotation @ step[3:6]
        rotation = rotation @ rotation_of(step[:3])
        coefficients[level.components] += step[6:]
        shape = model.shape(coefficients)

    _, _, heights, aside_mm2 = measure(level.vertices)
    seen = _overhead(heights, aside_mm2, blind_mm2)
    trust = seen * _trust(heights, variances) * _bare(heights, variances, level.hairy, 0)
    covariance = np.linalg.inv(information)[6:, 6:]
    return SurfaceFit(rotation, shift, coefficients, shape, heights, seen, trust, covariance)


def _trust(heights: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return 1 / (1 + heights**2 / (OUTLIER_SPREADS**2 * variances)) ** 2


def _roughness(heights: np.ndarray, seen: np.ndarray) -> float:
    """Estimate the sensor's noise from how neighbours differ, which a poor fit hardly changes."""
    beside = GRID.neighbours[0][GRID.neighbours[0]]
    steps = np.abs(heights - heights[beside])[seen & seen[beside]]
    return float(np.median(steps)) if len(steps) else 0.0


def _bare(
    heights: np.ndarray, variances: np.ndarray, hairy: np.ndarray, slack_mm: float
) -> np.ndarray:
    """Doubt what stands out where hair grows, so that the forehead is not drawn up into it."""
    if slack_mm > HAIR_SLACK_MM:
        return 1 - hairy
    return 1 / (1 + hairy * np.maximum(heights, 0) ** 2 / variances) ** 2


def _overhead(heights: np.ndarray, aside_mm2: np.ndarray, blind_mm2: float) -> np.ndarray:
    """Tell where the nearest point lies over the vertex, not off at the rim of a hole."""
    return aside_mm2 < blind_mm2 + 0.25 * heights**2
