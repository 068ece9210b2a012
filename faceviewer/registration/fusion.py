"""Merge tracked frames into one surface, as running means of offsets from the fitted face."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from faceviewer.core.frames import Frame
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import FINE_GRID, GRID, lattice_triangles
from faceviewer.registration.gauss_newton import FitState
from faceviewer.registration.result import FaceFit
from faceviewer.registration.tracking import FaceFollower, measure

MAX_OFFSET_MM = 4.0  # beyond the noise; further out is hair, glasses or a hand
PRIOR_WEIGHT = 1.5  # of the fitted face, in frames, for tracking
MIN_WEIGHT, FULL_WEIGHT = 0.15, 3.0  # for a vertex to be kept, and to count as covered
CALM_MM = 0.8  # a frame whose expression moves the skin by twice this counts for a fifth
PATCH_CELLS, MIN_PATCH_WEIGHT = 7, 8.0
STILL_ABOVE_MM = -12.0  # the face above here moves little with expression


@dataclass(frozen=True, eq=False)
class Measurement:
    """One frame's offsets (F,) from its fit, their weights, and its expression (E,).

    `change_mm` is the RMS of how patches of the upper face differ from the frames before.
    """

    offsets_mm: np.ndarray
    weights: np.ndarray
    expression: np.ndarray
    calmness: float
    change_mm: float


class FusedSurface:
    """One person's skin, at the F vertices of `FINE_GRID`. Its memory does not grow with frames.

    Each frame is measured against the face fitted with that frame's expression, so the offsets
    agree whatever the face does. The result has the frames' mean expression; calm ones count most.
    """

    def __init__(self, model: FaceModel, fit: FaceFit) -> None:
        self.follower, self.frames = FaceFollower(model, fit), 0
        self._model, self._max_offset_mm = model, MAX_OFFSET_MM + 3 * fit.sensor.noise_mm
        self._sums_mm, self._weights = np.zeros((2, len(model.fine_mean_mm)), np.float32)
        self._expression_sum, self._calmness = np.zeros(model.size - model.identities), 0.0
        self._neutral_mm = self.follower.shape(self._expression_sum)
        self._is_still = (model.fine_mean_mm[:, 1] > STILL_ABOVE_MM) & _is_bare(model)

    @property
    def tracked_offsets_mm(self) -> np.ndarray:
        """The mean offsets at the follower's vertices, drawn towards zero where little is known."""
        fine = FINE_GRID.every(2)[self.follower.vertices]
        return self._sums_mm[fine] / (self._weights[fine] + PRIOR_WEIGHT * self._frame_weight)

    @property
    def covered(self) -> np.ndarray:
        """For each vertex (F,), from 0 if it was never seen to 1 if it was seen well."""
        return np.minimum(self._weights / (FULL_WEIGHT * self._frame_weight), 1)

    @property
    def coverage(self) -> float:
        return float(self.covered[_is_bare(self._model)].mean())

    @property
    def _frame_weight(self) -> float:
        return self._calmness / self.frames if self.frames else 1.0

    def measure(self, frame: Frame, state: FitState) -> Measurement:
        expression = state.coefficients[self._model.identities :]
        shape = self.follower.shape(expression)
        offsets, facing = measure(frame, state, *self._fine(shape))
        seen = np.abs(offsets) < self._max_offset_mm
        offsets, weights = np.where(seen, offsets, 0), seen * facing**2
        moved_mm2 = np.square(shape - self._neutral_mm).sum() / len(shape)
        calmness = float(1 / (1 + moved_mm2 / CALM_MM**2))

        changes = offsets - self._sums_mm / (self._weights + np.float32(1e-3))
        known = weights * self._is_still * np.minimum(self._weights / self._frame_weight, 1)
        totals = np.bincount(_patches(), known)
        means = np.bincount(_patches(), known * changes) / (totals + 1e-9)
        totals *= totals > MIN_PATCH_WEIGHT
        change_mm = float(np.sqrt(totals @ means**2 / (totals.sum() + 1e-9)))
        return Measurement(offsets, weights, expression, calmness, change_mm)

    def add(self, measured: Measurement) -> None:
        """Merge a frame. No array is changed in place, so a shallow copy is a snapshot."""
        weights = measured.weights * np.float32(measured.calmness)
        self._sums_mm = self._sums_mm + weights * measured.offsets_mm
        self._weights = self._weights + weights
        self._expression_sum = self._expression_sum + measured.calmness * measured.expression
        self._calmness += measured.calmness
        self.frames += 1

    def mesh(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the measured points (N, 3), in the model's frame, and their triangles."""
        points, normals = self._fine(self.follower.shape(self._expression_sum / self._calmness))
        kept = self._weights > MIN_WEIGHT * self._frame_weight * min(self.frames, 3)
        points += (self._sums_mm / (self._weights + 1e-9))[:, None] * normals
        index = np.full(FINE_GRID.inside.shape, -1)
        index[FINE_GRID.inside] = np.where(kept, np.cumsum(kept) - 1, -1)
        return points[kept], lattice_triangles(index)

    def _fine(self, shape_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moves = shape_mm - self._model.mean_mm
        points = self._model.fine_mean_mm + _upsampled(moves)
        return points, FINE_GRID.normals(points)


def _upsampled(values: np.ndarray) -> np.ndarray:
    """Interpolate values (V, ...) on `GRID` bilinearly, to `FINE_GRID`."""
    return values.take(_corners(), axis=0).sum(axis=0) / 4


@cache
def _corners() -> np.ndarray:
    """Return the four vertices (4, F) of `GRID` about each fine one; some are the same."""
    rows, columns = np.nonzero(FINE_GRID.inside)
    corners = np.array(
        [
            GRID.index[(rows + down) // 2, (columns + across) // 2]
            for down in (0, 1)
            for across in (0, 1)
        ]
    )
    return np.where(corners < 0, corners.max(axis=0), corners)


@cache
def _patches() -> np.ndarray:
    rows, columns = np.nonzero(FINE_GRID.inside)
    return rows // PATCH_CELLS * FINE_GRID.columns + columns // PATCH_CELLS


@cache
def _is_bare(model: FaceModel) -> np.ndarray:
    return _upsampled(model.occlusion_prior) < 0.1
