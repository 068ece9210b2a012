"""A face as the height of its skin over the average face, which is what `fused` compares."""

from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np

from faceviewer.face import Face
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID

PLACES = GRID.every(2)
TWINS = np.searchsorted(PLACES, GRID.mirrored[PLACES])
OFFSET_BLUR_CELLS = 0.85  # so that the vertices between the places count too
# On a calm face, the fitted expression is partly the person's own shape, so some of it is kept.
KEPT_EXPRESSION, MAX_CALM_MM = 0.7, 1.5


class ReliefFrame:
    """The average face at the C `PLACES`, and how the model and the pose move it.

    Attributes
    ----------
    points_mm, normals : ndarray of shape (C, 3)
    identity_mm, expression_mm : ndarray of shapes (C, I) and (C, E)
        The model's basis, along the normals.
    stretches : ndarray of shape (C, 9)
        The heights made by each entry of a linear map.
    similarity : ndarray of shape (C, 7)
        The same for a turn, a shift and a change of size; each moves the skin about 1 mm.
    """

    def __init__(self, model: FaceModel) -> None:
        self.model = model
        self.points_mm, self.normals = model.mean_mm[PLACES], GRID.normals(model.mean_mm, PLACES)
        basis = np.einsum("vi,vik->vk", self.normals, model.basis_mm[PLACES])
        self.identity_mm, self.expression_mm = np.split(basis, [model.identities], axis=1)
        spokes = self.points_mm - self.points_mm.mean(axis=0)
        self.stretches = (self.normals[:, :, None] * spokes[:, None]).reshape(-1, 9)
        turns, growth = np.cross(spokes, self.normals), (spokes * self.normals).sum(axis=1)
        self.similarity = np.column_stack([turns / 50, self.normals, growth / 50])

    def relief(self, face: Face) -> np.ndarray:
        """Return the heights (C,) in millimetres with expression taken out; NaN where unseen."""
        identity, expression = np.split(face.coefficients, [self.model.identities])
        seen = np.isfinite(face.offsets_mm)
        offsets = GRID.blur(np.nan_to_num(face.offsets_mm)[:, None], seen, OFFSET_BLUR_CELLS)
        kept = KEPT_EXPRESSION * np.clip(MAX_CALM_MM - self.movement_mm(face), 0, 1)
        fitted = self.identity_mm @ identity + kept * self.expression_mm @ expression
        return np.where(seen[PLACES], fitted + offsets[PLACES, 0], np.nan)

    def movement_mm(self, face: Face) -> float:
        """Return the root mean square of the heights that the fitted expression makes."""
        heights = self.expression_mm @ face.coefficients[self.model.identities :]
        return float(np.sqrt(np.mean(heights**2)))

    def kernel(self, length_mm: float) -> np.ndarray:
        """Return the covariance (C, C) of a smooth field of unit variance: a Gaussian kernel."""
        # The floor keeps clear of denormal numbers, which make products many times slower.
        return np.exp(np.maximum(self._apart_mm2 / np.float32(-2 * length_mm**2), -16))

    @cached_property
    def _apart_mm2(self) -> np.ndarray:
        return np.sum([(axis[:, None] - axis) ** 2 for axis in self.points_mm.T], axis=0)


@lru_cache(maxsize=2)
def relief_frame(model: FaceModel) -> ReliefFrame:
    return ReliefFrame(model)
