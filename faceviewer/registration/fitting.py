"""Fit the face model's pose, identity and expression to a scan, point to plane.

The fit grows outwards from what is surest: first the nose, eyes and cheeks; then the jaw, tried
shut and open; last the places where hair or clothes may lie.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from faceviewer.geometry import cross, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import LANDMARK_NAMES
from faceviewer.registration.search import FACE_CENTRE_MM, Pose

FACE_REACH_MM = 135.0
# The misfit that each step still expects. The steps in one bracket share one look at the scan.
UPPER_SLACKS_MM = ((4.0,), (2.8,), (1.8,), (1.2,))
JAW_SLACKS_MM = ((2.4,), (1.7,), (1.2, 0.9))
FINE_SLACKS_MM = ((0.7, 0.45), (0.3, 0.2))
JAW_DROP_MM = 20.0
CALM_JAW_COST = 6.0  # a shut jaw that needs no more expression than this is believed
ROUGH_IDENTITIES, ROUGH_EXPRESSIONS = 40, 20
OUTLIER_SPREADS = 3.5
SHARED_ERROR = 3.0  # neighbouring vertices err together, so each counts for less than one
SKIN_RADIUS_MM = 20.0  # how fast the skin curves away from its tangent plane
NEIGHBOURS = 3
HAIRLINE_MM, SIDEBURN_MM = 47.0, 72.0  # hair may begin this far above, or behind, the nose tip
UPPER_LIP_MM, EYES_MM = -22.0, 37.0
COVER_CELL_MM, LEAST_COVER_MM, LEAST_COVERED_SHARE = 4.0, 6.0, 0.4


@dataclass(frozen=True, eq=False)
class SurfaceFit:
    """A fitted face. A point of `shape_mm` lies on the scan at `rotation @ point + shift`.

    `heights_mm` is how far outside each vertex the scan lies, and `trust` how much that counted,
    from 0 to 1. `covariance` is what remains unknown of the coefficients, and `cloud` the part of
    the scan about the face.
    """

    cloud: Cloud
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
    whole_basis: np.ndarray
    basis: np.ndarray
    noise_mm2: np.ndarray
    coverable: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class _State:
    rotation: np.ndarray
    shift: np.ndarray
    coefficients: np.ndarray


@dataclass(frozen=True, eq=False)
class _Settled(_State):
    information: np.ndarray
    heights_mm: np.ndarray
    trust: np.ndarray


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
        whole = model.basis_mm.take(components, axis=2)
        basis = whole if len(vertices) == len(whole) else whole[vertices]
        noise, weights = model.noise_mm[vertices] ** 2, weights / SHARED_ERROR
        return _Level(vertices, components, whole, basis, noise, coverable[vertices], weights)

    bare = np.intersect1d(GRID.every(2), np.flatnonzero(coverable < 1))
    upper = bare[y[bare] > UPPER_LIP_MM]
    thinned = (level(some, few, 2 * (1 - coverable[some])) for some in (upper, bare))
    return *thinned, level(GRID.every(1), every, np.ones_like(y))


def fit_surface(
    cloud: Cloud, model: FaceModel, start: Pose, covered: np.ndarray | None = None
) -> SurfaceFit:
    """Fit the model from `start`, ignoring more and more of what it cannot explain.

    The vertices marked as `covered` (V,) have no say until the face is in place.
    """
    upper, bare, whole = _levels(model)
    if covered is not None:
        upper = bare = _without(bare, covered)
        whole = replace(whole, coverable=np.maximum(whole.coverable, covered))
    centre = start.shift + start.size * start.rotation @ FACE_CENTRE_MM
    cloud = cloud.within(centre, FACE_REACH_MM * start.size)
    settle = partial(_settle, cloud, model)
    state = settle(_first_state(model, start), upper, UPPER_SLACKS_MM)

    jaws = [settle(state, bare, JAW_SLACKS_MM)]
    if np.sum(jaws[0].coefficients[model.identities :] ** 2) > CALM_JAW_COST:
        dropping = -model.landmark_basis_mm[LANDMARK_NAMES.index("chin"), 1, bare.components]
        dropping[bare.components < model.identities] = 0
        opened = state.coefficients.copy()
        opened[bare.components] += JAW_DROP_MM * dropping / (dropping @ dropping)
        jaws.append(settle(replace(state, coefficients=opened), bare, JAW_SLACKS_MM))

    state = settle(min(jaws, key=lambda jaw: _cost(jaw, bare)), whole, FINE_SLACKS_MM)
    return SurfaceFit(
        cloud=cloud,
        rotation=state.rotation,
        shift=state.shift,
        coefficients=state.coefficients,
        shape_mm=model.shape(state.coefficients),
        heights_mm=state.heights_mm,
        trust=state.trust,
        covariance=np.linalg.inv(state.information)[6:, 6:],
    )


def covers_on(cloud: Cloud, model: FaceModel, start: Pose) -> Iterator[np.ndarray]:
    """Yield each part of the face (V,) that something stands in front of, once the rest is fitted.

    A mask or a visor is smooth and close, so an unwarned fit bends to take it for skin.
    """
    x, y, _ = model.mean_mm.T
    bare, first = _levels(model)[1], _first_state(model, start)
    sparse, flat = cloud.thinned(COVER_CELL_MM).points, np.array([1, 1, 0], np.float32)
    for part in (y < UPPER_LIP_MM + 6, np.abs(y - EYES_MM) < 22, x > 0, x < 0):
        state = _settle(cloud, model, first, _without(bare, part), UPPER_SLACKS_MM[:3])
        skin = model.shape(state.coefficients)[part & (np.abs(x) < 50) & (np.abs(y) < 70)][::4]
        scan = (sparse - state.shift) @ state.rotation
        apart, nearest = Cloud(scan * flat).nearest(skin * flat)
        ahead = (apart < COVER_CELL_MM) & (scan[nearest, 2] > skin[:, 2] + LEAST_COVER_MM)
        if ahead.mean() > LEAST_COVERED_SHARE:
            yield part


def nose_of(model: FaceModel) -> np.ndarray:
    x, y, _ = model.mean_mm.T
    return (x / 20) ** 2 + ((y - 12) / 28) ** 2 < 1


def _without(level: _Level, part: np.ndarray) -> _Level:
    return replace(level, weights=level.weights * ~part[level.vertices])


def _first_state(model: FaceModel, start: Pose) -> _State:
    grown = np.where(np.arange(model.size) < ROUGH_IDENTITIES, (start.size - 1) * model.growth, 0)
    moved = (start.size - 1) * FACE_CENTRE_MM - (model.shape(grown) - model.mean_mm).mean(axis=0)
    u, _, vt = np.linalg.svd(start.rotation.astype(float))  # the search is in single precision
    return _State(u @ vt, start.shift + start.rotation @ moved, grown)


def _settle(
    cloud: Cloud,
    model: FaceModel,
    state: _State,
    level: _Level,
    looks: tuple[tuple[float, ...], ...],
) -> _Settled:
    """Take one Gauss-Newton step for each slack of each look."""
    prior = np.diag(np.r_[np.full(3, 10.0), np.full(3, 0.01), np.ones(len(level.components))])
    rotation, shift, coefficients = state.rotation, state.shift, state.coefficients.copy()
    for slacks_mm in looks:
        look = _Look(cloud, model, _State(rotation, shift, coefficients), level, slacks_mm[0])
        for slack_mm in slacks_mm:
            trust, variances = look.trust(slack_mm)
            heeded = np.flatnonzero(level.weights * trust > 1e-3)
            roots = np.sqrt(level.weights * trust / variances).astype(np.float32)[heeded]
            slopes = look.slopes.take(heeded, axis=0)
            slopes *= roots[:, None]
            information = slopes.T @ slopes + prior
            pull = ((roots * look.heights[heeded]) @ slopes).astype(float)
            pull[6:] -= coefficients[level.components]
            step = np.linalg.solve(information, pull)
            coefficients[level.components] += step[6:]
            rotation, shift = rotation @ rotation_of(step[:3]), shift + rotation @ step[3:6]
            look.heights -= look.slopes @ step.astype(np.float32)
    trust = look.trust(slack_mm)[0]
    return _Settled(rotation, shift, coefficients, information, look.heights, trust)


class _Look:
    """The scan's `heights` over the vertices, and their `slopes` with the pose and coefficients."""

    def __init__(
        self, cloud: Cloud, model: FaceModel, state: _State, level: _Level, slack_mm: float
    ) -> None:
        used = state.coefficients[level.components].astype(np.float32)
        shape = model.mean_mm + (level.whole_basis.reshape(-1, len(used)) @ used).reshape(-1, 3)
        points, normals = shape.take(level.vertices, axis=0), GRID.normals(shape, level.vertices)
        self.slopes = np.empty((len(points), 6 + len(used)), np.float32)
        self.slopes[:, :3], self.slopes[:, 3:6] = cross(points, normals), normals
        np.matmul(normals[:, None], level.basis, out=self.slopes[:, None, 6:])

        turned = state.rotation.T.astype(np.float32)
        placed = points @ turned + state.shift.astype(np.float32)
        reach_mm = 8 * slack_mm + 2 * cloud.spacing_mm
        gaps = cloud.around(placed, reach_mm, NEIGHBOURS) - placed
        each = np.einsum("kvi,vi->kv", gaps, normals @ turned)
        aside_mm2 = np.maximum(np.einsum("kvi,kvi->kv", gaps, gaps) - each**2, 0)
        shares = 1 / (1 + aside_mm2) ** 2
        self.heights = (shares * each).sum(axis=0) / shares.sum(axis=0)

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        aside_mm2, blind_mm2 = aside_mm2.min(axis=0), max(2.0, 0.9 * cloud.spacing_mm) ** 2
        self._seen = aside_mm2 < blind_mm2 + slack_mm**2 + 0.25 * self.heights**2
        self._seen &= np.abs(self.heights) < reach_mm
        self._noise_mm2 = level.noise_mm2 + (aside_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        self._rough_mm = _roughness(self.heights, self._seen) if len(points) == len(shape) else 0
        self._coverable = level.coverable

    def trust(self, slack_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each height is believed, 0 to 1, and its variance."""
        variances = self._noise_mm2 + max(slack_mm, self._rough_mm) ** 2
        # Where the skin may be covered, anything that stands out is doubted at once.
        outside = self._coverable * np.maximum(self.heights, 0) ** 2
        oddness = (self.heights / OUTLIER_SPREADS) ** 2 + outside
        return self._seen / (1 + oddness / variances) ** 2, variances


def _cost(state: _Settled, level: _Level) -> float:
    """Return what the steps minimise: the robust misfit, and how odd the face is."""
    misfit = OUTLIER_SPREADS**2 * level.weights @ (1 - np.sqrt(state.trust))
    return float(misfit + state.coefficients @ state.coefficients)


def _roughness(heights: np.ndarray, seen: np.ndarray) -> float:
    """Estimate the sensor's noise from how neighbours differ, which a poor fit hardly changes."""
    beside = GRID.neighbours[0][GRID.neighbours[0]]
    steps = np.abs(heights - heights[beside])[seen & seen[beside]]
    return float(np.median(steps)) if len(steps) else 0.0
