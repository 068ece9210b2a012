"""Fit the face model's pose, identity and expression to a scan, point to plane.

The fit grows outwards from what is surest: first the nose, eyes and cheeks; then the jaw, tried
shut and open; last the places where hair or clothes may lie.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import LANDMARK_NAMES, Sensor
from faceviewer.registration.search import FACE_CENTRE_MM, Pose
from faceviewer.registration.sensor import estimate_sensor
from faceviewer.registration.stepping import POSE, Level, State, cost, settle

FACE_REACH_MM = 135.0
# The misfit that each step still expects. The steps in one bracket share one look at the scan.
UPPER_SLACKS_MM = ((4.0,), (2.8,), (1.8,), (1.2,))
JAW_SLACKS_MM = ((2.4,), (1.7,), (1.2, 0.9))
FINE_SLACKS_MM, FINEST_SLACKS_MM = ((0.9, 0.6),), ((0.3, 0.2),)
JAW_DROP_MM = 20.0
CALM_JAW_COST = 6.0  # a shut jaw that needs no more expression than this is believed
ROUGH_IDENTITIES, ROUGH_EXPRESSIONS = 40, 20
SHARED_ERROR = 3.0  # neighbouring vertices err together, so each counts for less than one
TIP_RADIUS_MM, LONGEST_MISS_MM = 11.0, 25.0
UPPER_LIP_MM, EYES_MM = -22.0, 37.0
COVER_CELL_MM, LEAST_COVER_MM, LEAST_COVERED_SHARE = 4.0, 6.0, 0.4


@dataclass(frozen=True, eq=False)
class SurfaceFit(State):
    """A fitted face, `shape_mm`, in the model's frame.

    `heights_mm` is how far outside each vertex the scan lies, and `trust` how much that counted,
    from 0 to 1. `covariance` is what remains unknown of the coefficients, and `cloud` the part of
    the scan about the face.
    """

    cloud: Cloud
    shape_mm: np.ndarray
    heights_mm: np.ndarray
    trust: np.ndarray
    covariance: np.ndarray
    sensor: Sensor


@lru_cache(maxsize=2)
def _levels(model: FaceModel) -> tuple[Level, ...]:
    """Return the upper face and the bare face, both thinned, and then everything."""
    y, coverable = model.mean_mm[:, 1], model.coverable
    every = np.arange(model.size)
    identities, expressions = np.split(every, [model.identities])
    few = np.r_[identities[:ROUGH_IDENTITIES], expressions[:ROUGH_EXPRESSIONS]]

    def level(vertices: np.ndarray, components: np.ndarray, weights: np.ndarray) -> Level:
        whole = model.basis_mm.take(components, axis=2)
        basis = whole if len(vertices) == len(whole) else whole[vertices]
        noise, weights = model.noise_mm[vertices] ** 2, weights / SHARED_ERROR
        return Level(vertices, components, whole, basis, noise, coverable[vertices], weights)

    bare = np.intersect1d(GRID.every(2), np.flatnonzero(coverable < 1))
    upper = bare[y[bare] > UPPER_LIP_MM]
    thinned = (level(some, few, 2 * (1 - coverable[some])) for some in (upper, bare))
    return *thinned, level(GRID.every(1), every, np.ones_like(y))


def fit_surface(
    cloud: Cloud,
    model: FaceModel,
    start: Pose,
    covered: np.ndarray | None = None,
    nose_mm: float = 0,
) -> SurfaceFit:
    """Fit the model from `start`, ignoring more and more of what it cannot explain.

    The vertices marked as `covered` (V,) have no say until the face is in place. The nose starts
    `nose_mm` longer than the average.
    """
    upper, bare, whole = _levels(model)
    if covered is not None:
        upper = bare = _without(bare, covered)
        whole = replace(whole, coverable=np.maximum(whole.coverable, covered))
    centre = start.shift + start.size * start.rotation @ FACE_CENTRE_MM
    cloud = cloud.within(centre, FACE_REACH_MM * start.size)
    state = settle(cloud, model, _first_state(model, start, nose_mm), upper, UPPER_SLACKS_MM)

    jaws = [settle(cloud, model, state, bare, JAW_SLACKS_MM)]
    if np.sum(jaws[0].coefficients[model.identities :] ** 2) > CALM_JAW_COST:
        dropping = -model.landmark_basis_mm[LANDMARK_NAMES.index("chin"), 1, bare.components]
        dropping[bare.components < model.identities] = 0
        opened = state.coefficients.copy()
        opened[bare.components] += JAW_DROP_MM * dropping / (dropping @ dropping)
        jaws.append(settle(cloud, model, replace(state, coefficients=opened), bare, JAW_SLACKS_MM))

    likelier = min(jaws, key=lambda jaw: cost(jaw, bare))
    state = settle(cloud, model, likelier, whole, FINE_SLACKS_MM)
    shape, bare_skin = model.shape(state.coefficients), whole.coverable == 0
    sensor = estimate_sensor(shape, state.heights_mm, state.seen, bare_skin, cloud.spacing_mm)
    state = settle(cloud, model, state, whole, FINEST_SLACKS_MM, sensor)
    return SurfaceFit(
        cloud=cloud,
        rotation=state.rotation,
        shift=state.shift,
        scale=state.scale,
        coefficients=state.coefficients,
        shape_mm=model.shape(state.coefficients),
        heights_mm=state.heights_mm,
        trust=state.trust,
        covariance=np.linalg.inv(state.information)[POSE:, POSE:],
        sensor=sensor,
    )


def covers_on(cloud: Cloud, model: FaceModel, start: Pose) -> Iterator[np.ndarray]:
    """Yield each part of the face (V,) that something stands in front of, once the rest is fitted.

    A mask or a visor is smooth and close, so an unwarned fit bends to take it for skin.
    """
    x, y, _ = model.mean_mm.T
    bare, first = _levels(model)[1], _first_state(model, start)
    sparse, flat = cloud.thinned(COVER_CELL_MM).points, np.array([1, 1, 0], np.float32)
    for part in (y < UPPER_LIP_MM + 6, np.abs(y - EYES_MM) < 22, x > 0, x < 0):
        state = settle(cloud, model, first, _without(bare, part), UPPER_SLACKS_MM[:3])
        skin = model.shape(state.coefficients)[part & (np.abs(x) < 50) & (np.abs(y) < 70)][::4]
        scan = state.unplace(sparse)
        apart, nearest = Cloud(scan * flat).nearest(skin * flat)
        ahead = (apart < COVER_CELL_MM) & (scan[nearest, 2] > skin[:, 2] + LEAST_COVER_MM)
        if ahead.mean() > LEAST_COVERED_SHARE:
            yield part


def nose_of(model: FaceModel) -> np.ndarray:
    x, y, _ = model.mean_mm.T
    return (x / 20) ** 2 + ((y - 12) / 28) ** 2 < 1


def missed_nose_mm(fit: SurfaceFit, model: FaceModel) -> float:
    """Return how far the scan stands out beyond the fitted nose tip."""
    scan = fit.unplace(fit.cloud.points) - model.landmarks(fit.coefficients)[0]
    ahead = scan[(np.linalg.norm(scan[:, :2], axis=1) < TIP_RADIUS_MM), 2]
    return float(ahead[ahead < LONGEST_MISS_MM].max(initial=0))


def _without(level: Level, part: np.ndarray) -> Level:
    return replace(level, weights=level.weights * ~part[level.vertices])


def _first_state(model: FaceModel, start: Pose, nose_mm: float = 0) -> State:
    coefficients = np.zeros(model.size)
    if nose_mm:
        moves = model.landmark_basis_mm[..., :ROUGH_IDENTITIES]
        others = [i for i, name in enumerate(LANDMARK_NAMES) if name.startswith(("eye", "mouth"))]
        held = np.concatenate([moves[0], moves[others, 2]])
        coefficients[:ROUGH_IDENTITIES] += nose_mm * np.linalg.pinv(held)[:, 2]
    u, _, vt = np.linalg.svd(start.rotation.astype(float))  # the search is in single precision
    return State(u @ vt, start.shift, start.size, coefficients)
