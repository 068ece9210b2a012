"""Where two faces agree and differ: maps of point-to-plane residuals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.analysis.face import Face
from faceviewer.core.geometry import apply, unit
from faceviewer.matching.surfaces import in_oval, mirror_filled, rigid_jacobian, surface_at
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.result import LASER_NOISE_MM

# Ellipses (x, y, half width, half height) in the registered frame; left is the subject's.
AREAS_MM = {
    "Forehead": (0, 62, 48, 14),
    "Right eye": (-32, 34, 20, 14),
    "Left eye": (32, 34, 20, 14),
    "Nose": (0, 10, 18, 26),
    "Right cheek": (-42, -6, 19, 24),
    "Left cheek": (42, -6, 19, 24),
    "Mouth": (0, -35, 28, 15),
    "Chin": (0, -64, 28, 14),
}
MIN_AREA_MM2 = 100
EXPRESSION_MODES = 40  # of the model's, those that may still differ between neutralised faces
EXPRESSION_PRECISION = 3.0  # of the prior on each
BLUR_CELLS_PER_NOISE = 3.0  # so that a camera's correlated noise does not show as differences


@dataclass(frozen=True, eq=False)
class Explanation:
    """How far the probe's skin lies outside the enrolled face's.

    `difference_mm` is an image on the grid of the probe's depth image, NaN where nothing was
    compared. `regions_mm` is its root mean square in each part of the face that was.
    """

    difference_mm: np.ndarray
    regions_mm: dict[str, float]


def explanation_of(
    probe: Face, difference_mm: np.ndarray, areas: dict[str, tuple[float, ...]] | None = None
) -> Explanation:
    """Summarise one difference for each pixel of the probe; a value that is not finite is none."""
    image = difference_mm.reshape(probe.depth.z_mm.shape)
    image = np.where(probe.depth.measured & np.isfinite(image), image, np.nan)
    x, y = np.meshgrid(probe.depth.x_mm, probe.depth.y_mm)
    regions = {}
    for name, (x0, y0, width, height) in (areas or AREAS_MM).items():
        values = image[((x - x0) / width) ** 2 + ((y - y0) / height) ** 2 < 1]
        values = values[np.isfinite(values)]
        if len(values) * probe.depth.pixel_mm**2 >= MIN_AREA_MM2:
            regions[name] = float(np.sqrt(np.mean(values**2)))
    return Explanation(image, regions)


def point_to_plane(probe: Face, enrolled: Face) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the probe's pixels (C, 2), their residuals (C,) in mm, and the `rigid_jacobian`."""
    xy = probe.depth.points_mm[..., :2].reshape(-1, 2)
    surface = surface_at(probe.depth, xy)
    jacobian, normal_z = rigid_jacobian(xy, surface)
    enrolled_z = enrolled.depth.sample(xy, mirror_filled(enrolled.depth))
    return xy, (surface[0] - enrolled_z) * normal_z, jacobian


def realigned(residuals_mm: np.ndarray, jacobian: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Return the residuals `where`, after one step of point-to-plane ICP; NaN elsewhere."""
    used = where & np.isfinite(residuals_mm)
    motion = np.linalg.lstsq(jacobian[used], residuals_mm[used])[0]
    remaining = np.full(len(residuals_mm), np.nan)
    remaining[used] = residuals_mm[used] - jacobian[used] @ motion
    return remaining


def explain_rigidly(probe: Face, enrolled: Face) -> Explanation:
    """Compare the depth images after a rigid alignment."""
    xy, residuals, jacobian = point_to_plane(probe, enrolled)
    return explanation_of(probe, realigned(residuals, jacobian, in_oval(xy)))


def _neutral_surface(face: Face, model: FaceModel) -> np.ndarray:
    """Return the measured points without expression, NaN where unseen, and normals: (2, V, 3)."""
    shape = model.shape(model.neutralise(face.coefficients))
    normals, seen = GRID.normals(shape), np.isfinite(face.offsets_mm)
    cells = 1 + BLUR_CELLS_PER_NOISE * max(face.sensor.noise_mm - LASER_NOISE_MM, 0)
    offsets = GRID.blur_known(face.offsets_mm, cells)
    return np.array([np.where(seen[:, None], shape + offsets * normals, np.nan), normals], "f4")


def _nonrigid_residuals(
    probe: np.ndarray, enrolled: np.ndarray, basis: np.ndarray, noise_mm: np.ndarray
) -> np.ndarray:
    """Return the point-to-plane residuals (V,) that no similarity or expression explains.

    The faces are `_neutral_surface`s and `basis` is (V, 3, K). Two steps of iteratively reweighted
    least squares, with Cauchy weights, fit the 7 + K parameters.
    """
    points, normals = probe[0], unit(probe[1] + enrolled[1]) / noise_mm[:, None]
    distances = np.einsum("vi,vi->v", normals, points - enrolled[0])
    scaling, expression = np.einsum("vi,vi->v", normals, points), (normals[:, None] @ basis)[:, 0]
    jacobian = np.column_stack([np.cross(points, normals), normals, scaling, expression])
    prior = np.diag(np.r_[np.full(7, 1e-3), np.full(basis.shape[2], EXPRESSION_PRECISION)])
    residuals = np.zeros_like(distances)
    for _ in range(2):
        weighted = jacobian.T / (1 + residuals**2 / 6)
        step = np.linalg.solve(weighted @ jacobian + prior, weighted @ distances)
        residuals = distances - jacobian @ step.astype(np.float32)
    return residuals * noise_mm


def explain_neutralised(probe: Face, enrolled: Face, model: FaceModel) -> Explanation:
    """Compare the surfaces vertex by vertex, with the fitted expressions taken out."""
    ours, theirs = _neutral_surface(probe, model), _neutral_surface(enrolled, model)
    theirs = np.where(np.isnan(theirs[0]), theirs[:, GRID.mirrored] * (-1, 1, 1), theirs)
    both = np.isfinite(ours[0, :, 0] + theirs[0, :, 0])
    image = np.full(probe.depth.z_mm.shape, np.nan)
    if both.sum() > 4:
        basis = model.basis_mm[both, :, model.identities :][..., :EXPRESSION_MODES]
        residuals = _nonrigid_residuals(ours[:, both], theirs[:, both], basis, model.noise_mm[both])
        vertices = apply(probe.from_model, model.shape(probe.coefficients)[both])
        distances, nearest = KDTree(vertices).query(probe.depth.points_mm[probe.depth.measured], 6)
        weights = np.exp(-0.5 * (distances / 2.5) ** 2) + 1e-12
        blended = (weights * residuals[nearest]).sum(axis=1) / weights.sum(axis=1)
        image[probe.depth.measured] = np.where(distances[:, 0] < 5, blended, np.nan)
    return explanation_of(probe, image)
