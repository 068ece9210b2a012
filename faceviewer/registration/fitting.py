"""Fit the morphable model's pose, identity and expression to a scan, coarse to fine.

The fit grows outwards from what is surest: first the nose, eyes and cheeks; then the jaw, tried
shut and open; last the places where hair or clothes may lie.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.gauss_newton import (
    POSE_PARAMETERS,
    Fit,
    FitState,
    Level,
    Linearisation,
    objective,
    refine,
)
from faceviewer.registration.result import LANDMARK_NAMES, Sensor
from faceviewer.registration.search import FACE_CENTRE_MM, Pose
from faceviewer.registration.sensor import estimate_sensor

FACE_RADIUS_MM = 135.0
# Annealing schedules for `refine`. The steps in one bracket share correspondences.
UPPER_SIGMAS_MM = ((4.0,), (2.8,), (1.8,), (1.2,))
JAW_SIGMAS_MM = ((2.4,), (1.7,), (1.2, 0.9))
FINE_SIGMAS_MM, FINEST_SIGMAS_MM = ((0.9, 0.6),), (0.3, 0.2)
JAW_DROP_MM = 20.0
MAX_SHUT_JAW_CHI2 = 6.0  # a shut jaw that needs no more expression than this is believed
COARSE_IDENTITIES, COARSE_EXPRESSIONS = 40, 20
VARIANCE_INFLATION = 3.0  # neighbouring vertices err together, so each counts for less than one
TIP_RADIUS_MM, MAX_MISS_MM = 11.0, 25.0
UPPER_LIP_MM, EYES_MM = -22.0, 37.0
OCCLUSION_CELL_MM, MIN_OCCLUSION_MM, MIN_OCCLUSION_SHARE = 4.0, 6.0, 0.4


@dataclass(frozen=True, eq=False)
class SurfaceFit(Fit):
    """A fit of every vertex to `cloud`, the scan about the face.

    `shape_mm` (V, 3) is in the model's frame; `covariance` (K, K) is the coefficients' posterior.
    """

    cloud: Cloud
    shape_mm: np.ndarray
    covariance: np.ndarray
    sensor: Sensor


@lru_cache(maxsize=2)
def _levels(model: FaceModel) -> tuple[Level, ...]:
    """Return the upper face and the bare face, both on a coarser grid, and then everything."""
    y, occlusion, every = model.mean_mm[:, 1], model.occlusion_prior, np.arange(model.size)
    identities, expressions = np.split(every, [model.identities])
    few = np.r_[identities[:COARSE_IDENTITIES], expressions[:COARSE_EXPRESSIONS]]
    bare = np.intersect1d(GRID.every(2), np.flatnonzero(occlusion < 1))
    upper = bare[y[bare] > UPPER_LIP_MM]
    parts = (
        *((some, few, 2 * (1 - occlusion[some])) for some in (upper, bare)),
        (GRID.every(1), every, np.ones_like(y)),
    )
    return tuple(Level.of(model, some, modes, w / VARIANCE_INFLATION) for some, modes, w in parts)


def fit_surface(
    cloud: Cloud,
    model: FaceModel,
    start: Pose,
    occluded: np.ndarray | None = None,
    nose_mm: float = 0,
) -> SurfaceFit:
    """Fit the model from `start` by non-rigid ICP, with graduated non-convexity.

    Parameters
    ----------
    occluded : ndarray of bool, of shape (V,), optional
        Vertices that have no weight until the face is in place.
    nose_mm : float
        How much longer than the average the nose starts.
    """
    upper, bare, whole = _levels(model)
    if occluded is not None:
        upper = bare = _without(bare, occluded)
        whole = replace(whole, occlusion_prior=np.maximum(whole.occlusion_prior, occluded))
    cloud = cloud.cropped(start.to_scan(FACE_CENTRE_MM), FACE_RADIUS_MM * start.scale)
    state = refine(cloud, _initial_state(model, start, nose_mm), upper, UPPER_SIGMAS_MM)

    jaws = [refine(cloud, state, bare, JAW_SIGMAS_MM)]
    if np.sum(jaws[0].coefficients[model.identities :] ** 2) > MAX_SHUT_JAW_CHI2:
        dropping = -model.landmark_basis_mm[LANDMARK_NAMES.index("chin"), 1, bare.components]
        dropping[bare.components < model.identities] = 0
        opened = state.coefficients.copy()
        opened[bare.components] += JAW_DROP_MM * dropping / (dropping @ dropping)
        jaws.append(refine(cloud, replace(state, coefficients=opened), bare, JAW_SIGMAS_MM))

    likelier = min(jaws, key=lambda jaw: objective(jaw, bare))
    fit = refine(cloud, likelier, whole, FINE_SIGMAS_MM)
    last = Linearisation(cloud, fit, whole, FINEST_SIGMAS_MM[0])
    bare_skin = whole.occlusion_prior == 0
    sensor = estimate_sensor(
        last.points, fit.residuals_mm, fit.matched, bare_skin, cloud.spacing_mm
    )
    fit = last.descend(FINEST_SIGMAS_MM, sensor)
    shape = model.shape(fit.coefficients)
    covariance = _inverse(fit.hessian)[POSE_PARAMETERS:, POSE_PARAMETERS:]
    return SurfaceFit(
        **vars(fit), cloud=cloud, shape_mm=shape, covariance=covariance, sensor=sensor
    )


def occluded_parts(cloud: Cloud, model: FaceModel, start: Pose) -> Iterator[np.ndarray]:
    """Yield a mask (V,) for each part that the scan stands in front of, once the rest is fitted.

    A mask or a visor is smooth and close, so a plain fit bends to take it for skin.
    """
    x, y, _ = model.mean_mm.T
    bare, first = _levels(model)[1], _initial_state(model, start)
    sparse, flat = cloud.downsampled(OCCLUSION_CELL_MM).points, np.array([1, 1, 0], np.float32)
    for part in (y < UPPER_LIP_MM + 6, np.abs(y - EYES_MM) < 22, x > 0, x < 0):
        state = refine(cloud, first, _without(bare, part), UPPER_SIGMAS_MM[:3])
        skin = model.shape(state.coefficients)[part & (np.abs(x) < 50) & (np.abs(y) < 70)][::4]
        scan = state.to_model(sparse)
        distances, nearest = Cloud(scan * flat).nearest(skin * flat)
        ahead = (distances < OCCLUSION_CELL_MM) & (scan[nearest, 2] > skin[:, 2] + MIN_OCCLUSION_MM)
        if ahead.mean() > MIN_OCCLUSION_SHARE:
            yield part


def nose_mask(model: FaceModel) -> np.ndarray:
    x, y, _ = model.mean_mm.T
    return (x / 20) ** 2 + ((y - 12) / 28) ** 2 < 1


def missed_nose_mm(fit: SurfaceFit, model: FaceModel) -> float:
    """Return how far the scan stands out beyond the fitted nose tip."""
    scan = fit.to_model(fit.cloud.points) - model.landmarks(fit.coefficients)[0]
    ahead = scan[(np.linalg.norm(scan[:, :2], axis=1) < TIP_RADIUS_MM), 2]
    return float(ahead[ahead < MAX_MISS_MM].max(initial=0))


def _inverse(hessian: np.ndarray) -> np.ndarray:
    """By Cholesky's factor: several times as fast as `np.linalg.inv`, and exactly symmetric."""
    root = dtrtri(dpotrf(hessian.T)[0])[0]
    return root @ root.T


def _without(level: Level, part: np.ndarray) -> Level:
    return replace(level, weights=level.weights * ~part[level.vertices])


def _initial_state(model: FaceModel, start: Pose, nose_mm: float = 0) -> FitState:
    coefficients = np.zeros(model.size)
    if nose_mm:
        moves = model.landmark_basis_mm[..., :COARSE_IDENTITIES]
        others = [i for i, name in enumerate(LANDMARK_NAMES) if name.startswith(("eye", "mouth"))]
        constraints = np.concatenate([moves[0], moves[others, 2]])
        coefficients[:COARSE_IDENTITIES] += nose_mm * np.linalg.pinv(constraints)[:, 2]
    u, _, vt = np.linalg.svd(start.rotation.astype(float))  # the search is in single precision
    return FitState(u @ vt, start.translation, start.scale, coefficients)
