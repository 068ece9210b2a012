"""Dense correspondence: one mesh, whose every vertex means the same place on every face."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.analysis.landmarks import registration_of
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply, scale_of
from faceviewer.model.face_model import FaceModel, load_model
from faceviewer.model.grid import FINE_GRID, lattice_triangles
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.nonrigid import deform, plane_residuals, smooth_normals
from faceviewer.registration.result import LANDMARK_NAMES

SCHEDULE = ((3.0, 1.0), (1.5, 0.7))  # stiffness in cells, and sigma in mm
MAX_RESIDUAL_MM = 1.5  # after those steps. More is a spike, or something that stands on the skin
MAX_GAP_MM = 1.5  # a vertex further from every point is over a hole, unless the scan is coarser
MAX_HAIR_MM = 1.0  # where hair may be, a surface this far outside the fitted face is not skin
PIN_RADIUS_MM = 5.0  # so that no landmark draws another


@dataclass(frozen=True, eq=False)
class DenseMesh:
    """A face in the registered frame, on the vertices and triangles that every face has.

    Attributes
    ----------
    points_mm : ndarray of shape (F, 3)
    triangles : ndarray of shape (T, 3)
        Anticlockwise from outside.
    inferred : ndarray of bool, of shape (F,)
        The scan shows no skin there, so the vertex is the face model's guess.
    landmarks : dict
        Each landmark's vertex, counted from zero.
    """

    points_mm: np.ndarray
    triangles: np.ndarray
    inferred: np.ndarray
    landmarks: dict[str, int]

    def __repr__(self) -> str:
        return f"<DenseMesh: {len(self.points_mm):,} vertices, {self.inferred.mean():.0%} inferred>"


def dense_mesh(analysis: Analysis) -> DenseMesh:
    """Lay the face model's mesh on the measured surface.

    The fitted model says which place each vertex is. Non-rigid ICP then moves it along its
    normal, onto the scan.

    Parameters
    ----------
    analysis : Analysis
        One that the model was not fitted to raises `FaceviewerError`.

    Returns
    -------
    DenseMesh

    Examples
    --------
    >>> mesh = fv.dense_mesh(fv.analyse("scan.ply"))
    >>> bool(np.linalg.norm(mesh.points_mm[mesh.landmarks["nose_tip"]]) < 1)
    True
    """
    registration, model = registration_of(analysis), load_model(analysis.settings.model_path)
    if (fit := registration.fit) is None:
        raise FaceviewerError(
            f"The face model found no face in {analysis.scan.source or 'the scan'}, so it has no "
            "mesh. Open it in the window and click the nose tip and the eye corners."
        )
    from_model = registration.transform @ np.linalg.inv(fit.transform)
    cloud = Cloud(apply(np.linalg.inv(from_model), registration.points_mm).astype(np.float32))
    fitted = _fitted_shape(model, fit.coefficients)
    gap_mm = max(MAX_GAP_MM, registration.spacing_mm / scale_of(from_model))
    points_mm, inferred = _onto_skin(fitted, cloud, model, gap_mm)
    points_mm = apply(from_model, points_mm)
    landmarks = dict(zip(LANDMARK_NAMES, _pins(model)[0].tolist(), strict=True))
    for name, vertex in landmarks.items():
        if not inferred[vertex]:  # along its normal, it would ride out of a crease by a millimetre
            is_tip = name == "nose_tip"  # whichever tip is in force, faces must correspond
            found = registration.fitted_tip if is_tip else registration.landmarks[name].position
            points_mm[vertex] = apply(registration.transform, found)
    return DenseMesh(points_mm, lattice_triangles(FINE_GRID.index), inferred, landmarks)


def _fitted_shape(model: FaceModel, coefficients: np.ndarray) -> np.ndarray:
    """Return the model's face on `FINE_GRID`, drawn aside so that a vertex is on each landmark."""
    shape = model.fine_mean_mm + _upsampled(model.shape(coefficients) - model.mean_mm)
    vertices, falloff = _pins(model)
    return shape + falloff @ (model.landmarks(coefficients) - shape[vertices]).astype(np.float32)


@lru_cache(maxsize=2)
def _pins(model: FaceModel) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertex (L,) nearest each landmark, and how far each vertex follows it (F, L)."""
    mean = model.fine_mean_mm[:, None]
    vertices = np.linalg.norm(mean - model.landmark_mean_mm, axis=2).argmin(axis=0)
    distances_mm = np.linalg.norm(mean - model.fine_mean_mm[vertices], axis=2)
    return vertices, np.exp(-0.5 * np.minimum(distances_mm / PIN_RADIUS_MM, 6) ** 2)


def _upsampled(values: np.ndarray) -> np.ndarray:
    """Carry values (V, C) from `GRID` to `FINE_GRID`."""
    spread = np.zeros((len(FINE_GRID.directions), 1 + values.shape[1]), np.float32)
    spread[FINE_GRID.every(2)] = np.column_stack([np.full(len(values), 1e3), values])
    return FINE_GRID.blur(spread[:, 1:], spread[:, 0], 0.9)


def _onto_skin(
    fitted: np.ndarray, cloud: Cloud, model: FaceModel, gap_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the vertices (F, 3) moved onto the scan, and which of them found no skin."""
    near, normals = deform(fitted, cloud, SCHEDULE), smooth_normals(fitted)
    residuals = plane_residuals(near, normals, cloud)[0]
    smooth = np.einsum("ij,ij->i", near - fitted, normals)
    offsets = smooth + residuals
    is_hair = _upsampled(model.occlusion_prior[:, None])[:, 0] * smooth > MAX_HAIR_MM
    is_covered = cloud.nearest(fitted + normals * offsets[:, None])[0] < gap_mm
    measured = is_covered & (np.abs(residuals) < MAX_RESIDUAL_MM) & ~is_hair
    # The rest follow their measured neighbours, so that a hole's rim has no step. With such small
    # weights, that fades to nothing a few cells in.
    filled = FINE_GRID.blur(offsets[:, None], 0.02 * measured, 2)[:, 0]
    return fitted + normals * np.where(measured, offsets, filled)[:, None], ~measured
