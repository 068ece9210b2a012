"""Merge tracked frames into one surface, as running means of offsets from the fitted face."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from faceviewer.core.compiled import kernel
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
PATCHES_ACROSS = FINE_GRID.rows // PATCH_CELLS + 1
PATCHES = PATCHES_ACROSS**2
STILL_ABOVE_MM = -12.0  # the face above here moves little with expression


@dataclass(frozen=True, eq=False)
class Measurement:
    """One frame's offsets (F,) from its fit, their weights, and its expression (E,).

    `changes_mm` (P,) is how each patch of the upper face differs from the frames before, and
    `patch_weights` how much of it they share.
    """

    offsets_mm: np.ndarray
    weights: np.ndarray
    expression: np.ndarray
    calmness: float
    changes_mm: np.ndarray
    patch_weights: np.ndarray

    def rms(self, changes_mm: np.ndarray) -> float:
        return float(
            np.sqrt(self.patch_weights @ changes_mm**2 / (self.patch_weights.sum() + 1e-9))
        )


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
        self._neutral_mm = self._on_fine_grid(model.shape(model.neutralise(fit.coefficients)))
        self._normals = FINE_GRID.normals(self._on_fine_grid(fit.shape_mm))
        self._tracked = FINE_GRID.every(2)[self.follower.vertices]

    @property
    def tracked_offsets_mm(self) -> np.ndarray:
        """The mean offsets at the follower's vertices, drawn towards zero where little is known."""
        fine = self._tracked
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
        points, moved_mm2 = self._posed(expression)
        offsets, weights = measure(frame, state, points, self._normals)
        sums = np.zeros((2, PATCHES + 1))
        known = self._sums_mm, self._weights, self._frame_weight
        _compare(offsets, weights, self._max_offset_mm, *known, _patches(self._model), sums)
        totals, changes = sums[:, :-1] * (sums[0, :-1] > MIN_PATCH_WEIGHT)
        calmness = 1 / (1 + moved_mm2 / CALM_MM**2)
        return Measurement(
            offsets, weights, expression, calmness, changes / (totals + 1e-9), totals
        )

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
        points = self._posed(self._expression_sum / self._calmness)[0]
        kept = self._weights > MIN_WEIGHT * self._frame_weight * min(self.frames, 3)
        points += (self._sums_mm / (self._weights + 1e-9))[:, None] * self._normals
        index = np.full(FINE_GRID.inside.shape, -1)
        index[FINE_GRID.inside] = np.where(kept, np.cumsum(kept) - 1, -1)
        return points[kept], lattice_triangles(index)

    def _posed(self, expression: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the face (F, 3) with an expression, and the mean square of the skin's moves."""
        moves = _expression_basis(self._model) @ expression.astype(np.float32)
        return _plus_upsampled(self._neutral_mm, moves.reshape(-1, 3)), 3 * float(
            moves @ moves
        ) / len(moves)

    def _on_fine_grid(self, shape_mm: np.ndarray) -> np.ndarray:
        return _plus_upsampled(self._model.fine_mean_mm, shape_mm - self._model.mean_mm)


def _plus_upsampled(fine: np.ndarray, coarse: np.ndarray) -> np.ndarray:
    """Return values (F, C) plus others (V, C) on `GRID`, interpolated bilinearly."""
    total = np.array(fine, np.float32, order="C")
    _add_means(np.ascontiguousarray(coarse, np.float32), _corners(), total)
    return total


@kernel
def _add_means(values: np.ndarray, corners: np.ndarray, total: np.ndarray) -> None:
    for i in range(len(total)):
        a, b, c, d = corners[0, i], corners[1, i], corners[2, i], corners[3, i]
        for k in range(total.shape[1]):
            total[i, k] += (values[a, k] + values[b, k] + values[c, k] + values[d, k]) / 4


@kernel
def _compare(
    offsets: np.ndarray,
    facing: np.ndarray,
    max_offset: float,
    sums: np.ndarray,
    weights: np.ndarray,
    frame_weight: float,
    patches: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Turn `facing` into weights, zero the outliers, and total each patch's weight and change."""
    for i in range(len(offsets)):
        if not abs(offsets[i]) < max_offset:
            offsets[i] = facing[i] = 0
            continue
        facing[i] *= facing[i]
        known = facing[i] * min(weights[i] / frame_weight, 1)
        totals[0, patches[i]] += known
        totals[1, patches[i]] += known * (offsets[i] - sums[i] / (weights[i] + 1e-9))


@cache
def _expression_basis(model: FaceModel) -> np.ndarray:
    return model.basis_mm[..., model.identities :].reshape(-1, model.size - model.identities).copy()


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
def _patches(model: FaceModel) -> np.ndarray:
    """Return each fine vertex's patch; `PATCHES` where hair or expression may change it."""
    rows, columns = np.nonzero(FINE_GRID.inside)
    is_still = (model.fine_mean_mm[:, 1] > STILL_ABOVE_MM) & _is_bare(model)
    return np.where(
        is_still, rows // PATCH_CELLS * PATCHES_ACROSS + columns // PATCH_CELLS, PATCHES
    )


@cache
def _is_bare(model: FaceModel) -> np.ndarray:
    return (
        _plus_upsampled(np.zeros((len(model.fine_mean_mm), 1)), model.occlusion_prior[:, None])[
            :, 0
        ]
        < 0.1
    )
