"""Show where two measured surfaces differ, with their expressions taken out."""

from __future__ import annotations

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.face import Face
from faceviewer.geometry import apply, unit
from faceviewer.matching.explanation import Explanation, explanation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.result import LASER_NOISE_MM

MOVEMENTS = 40  # of the model's ways to move, those that may still differ between the two
MOVEMENT_COST = 3.0
BLUR_CELLS_PER_NOISE = 3.0  # so that a camera's blotches do not show as differences


def resting_surface(face: Face, model: FaceModel) -> tuple[np.ndarray, np.ndarray]:
    """Return the measured skin (V, 3) as it would be at rest, NaN where unseen, and normals."""
    shape = model.shape(model.at_rest(face.coefficients))
    normals, seen = GRID.normals(shape), np.isfinite(face.offsets_mm)
    cells = 1 + BLUR_CELLS_PER_NOISE * max(face.sensor.noise_mm - LASER_NOISE_MM, 0)
    offsets = GRID.blur(np.nan_to_num(face.offsets_mm)[:, None], seen, cells)
    return np.where(seen[:, None], shape + offsets * normals, np.nan), normals


def _gaps(
    probe: np.ndarray,
    enrolled: np.ndarray,
    movements: np.ndarray,
    noise_mm: np.ndarray,
) -> np.ndarray:
    """Return the gaps that no rigid motion, change of size or expression explains."""
    points, normals = probe[0], unit(probe[1] + enrolled[1]) / noise_mm[:, None]
    gaps = np.einsum("vi,vi->v", normals, points - enrolled[0])
    growing = np.einsum("vi,vi->v", normals, points)[:, None]
    slopes = np.hstack(
        [np.cross(points, normals), normals, growing, (normals[:, None] @ movements)[:, 0]]
    )
    costs = np.r_[np.full(7, 1e-3), np.full(movements.shape[2], MOVEMENT_COST)]
    rest = np.zeros_like(gaps)
    for _ in range(2):
        weighted = slopes.T / (1 + rest**2 / 6)
        step = np.linalg.solve(weighted @ slopes + np.diag(costs), weighted @ gaps)
        rest = gaps - slopes @ step.astype(np.float32)
    return rest * noise_mm


def explain_at_rest(probe: Face, enrolled: Face, model: FaceModel) -> Explanation:
    ours, theirs = (
        np.array(resting_surface(face, model), np.float32) for face in (probe, enrolled)
    )
    theirs = np.where(np.isnan(theirs[0]), theirs[:, GRID.mirrored] * (-1, 1, 1), theirs)
    both = np.isfinite(ours[0, :, 0] + theirs[0, :, 0])
    image = np.full(probe.depth.z_mm.shape, np.nan)
    if both.sum() > 4:
        movements = model.basis_mm[both, :, model.identities :][..., :MOVEMENTS]
        gaps = _gaps(ours[:, both], theirs[:, both], movements, model.noise_mm[both])
        places = apply(probe.from_model, model.shape(probe.coefficients)[both])
        apart, nearest = KDTree(places).query(probe.depth.points_mm[probe.depth.measured], 6)
        weights = np.exp(-0.5 * (apart / 2.5) ** 2) + 1e-12
        blended = (weights * gaps[nearest]).sum(axis=1) / weights.sum(axis=1)
        image[probe.depth.measured] = np.where(apart[:, 0] < 5, blended, np.nan)
    return explanation_of(probe, image)
