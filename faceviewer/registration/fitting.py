"""Fit the face model's pose, identity and expression to a scan, point to plane.

The fit grows outwards from what is surest: first the nose, eyes and cheeks; then the jaw, tried
shut and open; last the places where hair or clothes may lie.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from faceviewer.geometry import cross, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import LANDMARK_NAMES
from faceviewer.registration.search import FACE_CENTRE_MM, Pose

FACE_REACH_MM = 135.0
# The misfit that each step still expects.
UPPER_SLACKS_MM = (4.0, 2.8, 1.8)
JAW_SLACKS_MM = (2.4, 1.7, 1.2, 0.9)
FINE_SLACKS_MM = (0.7, 0.45, 0.3, 0.2)
JAW_DROPS_MM = (12.0, 24.0)
CALM_JAW_COST = 6.0  # a shut jaw that needs no more expression than this is believed
ROUGH_IDENTITIES, ROUGH_EXPRESSIONS = 40, 20
OUTLIER_SPREADS = 3.5
SHARED_ERROR = 3.0  # neighbouring vertices err together, so each counts for less than one
SKIN_RADIUS_MM = 20.0  # how fast the skin curves away from its tangent plane
NEIGHBOURS = 3
HAIRLINE_MM, SIDEBURN_MM = 47.0, 72.0  # hair may begin this far above, or behind, the nose tip
UPPER_LIP_MM = -22.0


@dataclass(frozen=True, eq=False)
class SurfaceFit:
    """A fitted face. A point of `shape_mm` lies on the scan at `rotation @ point + shift`.

    `heights_mm` is how far outside each vertex the scan lies, and `trust` how much that counted,
    from 0 to 1. `covariance` is what remains unknown of the coefficients.
    """

    rotation: np.ndarray
    shift: np.ndarray
    coefficients: np.ndarray
    shape_mm: np.ndarray
    heights_mm: np.ndarray
    trust: np.ndarray
    covariance: np.ndarray


@dataclass(frozen=True, eq=False)
class _Level:
    """Some vertices and components. `coverable` is 1 where hair or clothes may be."""

    vertices: np.ndarray
    components: np.ndarray
    basis: np.ndarray
    noise_mm2: np.ndarray
    coverable: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class _State:
    rotation: np.ndarray
    shift: np.ndarray
    coefficients: np.ndarray
    information: np.ndarray | None = None


@lru_cache(maxsize=2)
def _levels(model: FaceModel) -> tuple[_Level, ...]:
    """Return the upper face and the bare face, both thinned, and then everything."""
    _, y, z = model.mean_mm.T
    under_chin = (y < 2 * UPPER_LIP_MM) * (-GRID.normals(model.mean_mm)[:, 1] - 0.6) / 0.2
    coverable = np.max([(y - HAIRLINE_MM) / 12, (-z - SIDEBURN_MM) / 15, under_chin], axis=0).clip(
        0, 1
    )
    every = np.arange(model.size)
    identities, expressions = np.split(every, [model.identities])
    few = np.r_[identities[:ROUGH_IDENTITIES], expressions[:ROUGH_EXPRESSIONS]]

    def level(vertices: np.ndarray, components: np.ndarray, weights: np.ndarray) -> _Level:
        basis = np.ascontiguousarray(model.basis_mm[vertices][..., components])
        noise = model.noise_mm[vertices] ** 2
        return _Level(
            vertices, components, basis, noise, coverable[vertices], weights / SHARED_ERROR
        )

    bare = np.intersect1d(GRID.every(2), np.flatnonzero(coverable < 1))
    upper = bare[y[bare] > UPPER_LIP_MM]
    thinned = (level(some, few, 2 * (1 - coverable[some])) for some in (upper, bare))
    return *thinned, level(GRID.every(1), every, np.ones_like(y))


def fit_surface(cloud: Cloud, model: FaceModel, start: Pose) -> SurfaceFit:
    """Fit the model from `start`, ignoring more and more of what it cannot explain."""
    upper, bare, whole = _levels(model)
    centre = start.shift + start.size * start.rotation @ FACE_CENTRE_MM
    fitter = _Fitter(cloud.within(centre, FACE_REACH_MM * start.size), model)
    grown = (start.size - 1) * model.growth
    middle = FACE_CENTRE_MM + (model.shape(grown) - model.mean_mm).mean(axis=0)
    state = _State(start.rotation, centre - start.rotation @ middle, grown)
    state = fitter.settle(state, upper, UPPER_SLACKS_MM)

    jaws = [fitter.settle(state, bare, JAW_SLACKS_MM)]
    if np.sum(jaws[0].coefficients[model.identities :] ** 2) > CALM_JAW_COST:
        dropping = -model.landmark_basis_mm[LANDMARK_NAMES.index("chin"), 1, bare.components]
        dropping[bare.components < model.identities] = 0
        for drop_mm in JAW_DROPS_MM:
            opened = state.coefficients.copy()
            opened[bare.components] += drop_mm * dropping / (dropping @ dropping)
            jaws.append(fitter.settle(replace(state, coefficients=opened), bare, JAW_SLACKS_MM))
        jaws.sort(key=lambda jaw: fitter.cost(jaw, bare, JAW_SLACKS_MM[-1]))

    state = fitter.settle(jaws[0], whole, FINE_SLACKS_MM)
    shape, _, heights, _, trust = fitter.measure(state, whole, FINE_SLACKS_MM[-1])
    assert state.information is not None
    covariance = np.linalg.inv(state.information)[6:, 6:]
    return SurfaceFit(
        state.rotation, state.shift, state.coefficients, shape, heights, trust, covariance
    )


class _Fitter:
    def __init__(self, cloud: Cloud, model: FaceModel) -> None:
        self._cloud, self._model = cloud, model
        self._blind_mm2 = max(2.0, 0.9 * cloud.spacing_mm) ** 2

    def measure(self, state: _State, level: _Level, slack_mm: float) -> tuple[np.ndarray, ...]:
        """Return the vertices, their normals, and the scan's height, its variance and its trust."""
        shape = self._model.shape(state.coefficients)
        points, normals = shape.take(level.vertices, axis=0), GRID.normals(shape, level.vertices)
        turned = state.rotation.T.astype(np.float32)
        placed = points @ turned + state.shift.astype(np.float32)
        nearest = self._cloud.nearest(placed, NEIGHBOURS)[1]
        gaps = self._cloud.points.take(nearest.T, axis=0) - placed
        each = np.einsum("kvi,vi->kv", gaps, normals @ turned)
        aside_mm2 = np.maximum(np.einsum("kvi,kvi->kv", gaps, gaps) - each**2, 0)
        shares = 1 / (1 + aside_mm2) ** 2
        heights, aside_mm2 = (shares * each).sum(axis=0) / shares.sum(axis=0), aside_mm2.min(axis=0)

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        seen = aside_mm2 < self._blind_mm2 + slack_mm**2 + 0.25 * heights**2
        if len(points) == len(shape):
            slack_mm = max(slack_mm, _roughness(heights, seen))
        variances = level.noise_mm2 + slack_mm**2 + (aside_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        # Where the skin may be covered, anything that stands out is doubted at once.
        oddness = (heights / OUTLIER_SPREADS) ** 2 + level.coverable * np.maximum(heights, 0) ** 2
        return points, normals, heights, variances, seen / (1 + oddness / variances) ** 2

    def settle(self, state: _State, level: _Level, slacks_mm: tuple[float, ...]) -> _State:
        """Take one Gauss-Newton step for each slack."""
        prior = np.diag(np.r_[np.full(3, 10.0), np.full(3, 0.01), np.ones(len(level.components))])
        for slack_mm in slacks_mm:
            points, normals, heights, variances, trust = self.measure(state, level, slack_mm)
            roots = np.sqrt(level.weights * trust / variances).astype(np.float32)
            normals *= roots[:, None]
            bending = (normals[:, None] @ level.basis)[:, 0]
            slopes = np.hstack([cross(points, normals), normals, bending])
            information = slopes.T @ slopes + prior
            coefficients = state.coefficients.copy()
            pull = ((roots * heights) @ slopes).astype(float)
            pull[6:] -= coefficients[level.components]
            step = np.linalg.solve(information, pull)
            coefficients[level.components] += step[6:]
            shift = state.shift + state.rotation @ step[3:6]
            state = _State(state.rotation @ rotation_of(step[:3]), shift, coefficients, information)
        return state

    def cost(self, state: _State, level: _Level, slack_mm: float) -> float:
        """Return what the steps minimise: the robust misfit, and how odd the face is."""
        trust = self.measure(state, level, slack_mm)[-1]
        misfit = OUTLIER_SPREADS**2 * level.weights @ (1 - np.sqrt(trust))
        return float(misfit + state.coefficients @ state.coefficients)


def _roughness(heights: np.ndarray, seen: np.ndarray) -> float:
    """Estimate the sensor's noise from how neighbours differ, which a poor fit hardly changes."""
    beside = GRID.neighbours[0][GRID.neighbours[0]]
    steps = np.abs(heights - heights[beside])[seen & seen[beside]]
    return float(np.median(steps)) if len(steps) else 0.0
