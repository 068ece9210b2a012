"""Follow a fitted face from frame to frame, by ICP with projective correspondences."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.core.frames import Frame, distortion_at, pixel_of
from faceviewer.core.geometry import cross, rigid, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.gauss_newton import LOSS_SCALE, POSE_PARAMETERS, FitState
from faceviewer.registration.result import FaceFit

RIGID_SIGMAS_MM, SIGMAS_MM = (8.0, 4.0, 2.5), (1.6, 0.8)
POSE_DAMPING = (100.0, 100.0, 100.0, 0.01, 0.01, 0.01)
SIZE_SD = 0.012  # a camera stretches a face by this much as it turns
EXPRESSION_INERTIA = 3.0  # the precision of a frame's change, the prior's being one
MIN_FACING, MIN_NEAR_MM = 0.3, 50.0
INLIER_MM, INLIER_SIGMAS = 1.5, 3.0


@dataclass(frozen=True, eq=False)
class TrackedFit(FitState):
    """A fit to one frame, in the camera's coordinates.

    Attributes
    ----------
    agreement : float
        Of the skin that faces the camera, the share that the frame shows where it should be.
    coverage : float
        The share of all the skin that does.
    """

    agreement: float
    coverage: float


def state_of(fit: FaceFit) -> FitState:
    """Return a registration's fit as a start, for a frame in millimetres."""
    to_scan = np.linalg.inv(fit.transform)
    scale = float(np.linalg.norm(to_scan[:3, 0]))
    return FitState(to_scan[:3, :3] / scale, to_scan[:3, 3], scale, fit.coefficients)


def registered_transform(state: FitState, model: FaceModel) -> np.ndarray:
    """Return the (4, 4) motion from the camera's coordinates to the registered frame."""
    return rigid(state.rotation.T, state.to_scan(model.landmarks(state.coefficients)[0]))


class FaceFollower:
    """Fits the pose and expression of one known face, whose identity stays fixed."""

    def __init__(self, model: FaceModel, fit: FaceFit) -> None:
        self._identities, self._scale = model.identities, state_of(fit).scale
        self._noise_mm = fit.sensor.noise_mm
        self.vertices = np.intersect1d(GRID.every(2), np.flatnonzero(model.occlusion_prior < 0.5))
        self._neutral_mm = model.shape(model.neutralise(fit.coefficients))[self.vertices]
        basis = model.basis_mm[self.vertices, :, model.identities :]
        self._basis = basis.reshape(-1, basis.shape[2])
        self._model_mm2 = model.noise_mm[self.vertices] ** 2
        # Expression changes the normals little, so the Jacobian is worked out once.
        points, self._normals = (
            fit.shape_mm[self.vertices],
            GRID.normals(fit.shape_mm, self.vertices),
        )
        by_size, by_expression = (
            (points * self._normals).sum(axis=1),
            np.einsum("vi,vik->vk", self._normals, basis),
        )
        self._jacobian = np.ascontiguousarray(
            np.column_stack([cross(points, self._normals), self._normals, by_size, by_expression]),
            np.float32,
        )
        self._prior = np.diag(
            [*POSE_DAMPING, SIZE_SD**-2, *[1 + EXPRESSION_INERTIA] * basis.shape[2]]
        )

    def follow(self, frame: Frame, start: FitState, offsets_mm: np.ndarray) -> TrackedFit:
        """Minimise robust point-to-plane distances by Gauss-Newton, first rigidly.

        Each vertex is matched along the camera's ray through it, so no search is needed.

        Parameters
        ----------
        start : FitState
            Usually the last frame's.
        offsets_mm : ndarray of shape (N,)
            How far outside the model this person's skin lies, at `vertices`.
        """
        before, state = start.coefficients[self._identities :], start
        expression, normals = before, self._normals
        neutral = self._neutral_mm + offsets_mm[:, None] * normals
        points, pull = neutral + self._moves(expression), np.zeros(len(self._prior))
        for number, sigma_mm in enumerate((*RIGID_SIGMAS_MM, *SIGMAS_MM)):
            size = 6 if number < len(RIGID_SIGMAS_MM) else len(pull)
            variances = self._model_mm2 + max(sigma_mm, 1.5 * self._noise_mm) ** 2
            rows = np.empty((len(points), size + 1), np.float32)
            _whiten(*measure(frame, state, points, normals), variances, self._jacobian, rows)
            gram, scale = rows.T @ rows, state.scale
            if size > 6:
                pull[6] = math.log(scale / self._scale) / SIZE_SD**2
                pull[POSE_PARAMETERS:] = expression + EXPRESSION_INERTIA * (expression - before)
            step = np.linalg.solve(
                gram[:-1, :-1] + self._prior[:size, :size], gram[-1, :-1] - pull[:size]
            )
            if size > 6:
                expression, scale = expression + step[POSE_PARAMETERS:], scale * math.exp(step[6])
                points = neutral + self._moves(expression)
            translation = state.translation + state.scale * state.rotation @ step[3:6]
            state = FitState(
                state.rotation @ rotation_of(step[:3]), translation, scale, start.coefficients
            )

        residuals, facing = measure(frame, state, points, normals)
        inliers = np.abs(residuals) < INLIER_MM + INLIER_SIGMAS * self._noise_mm
        return TrackedFit(
            state.rotation,
            state.translation,
            state.scale,
            np.concatenate([start.coefficients[: self._identities], expression]),
            agreement=float(inliers.sum() / max((facing > MIN_FACING).sum(), 0.2 * len(points))),
            coverage=float(inliers.mean()),
        )

    def _moves(self, expression: np.ndarray) -> np.ndarray:
        return (self._basis @ expression.astype(np.float32)).reshape(-1, 3)


def extrapolated(earlier: FitState, last: FitState) -> FitState:
    """Return the next frame's pose, if the head keeps its speed."""
    u, _, vt = np.linalg.svd(last.rotation @ earlier.rotation.T @ last.rotation)
    return replace(last, rotation=u @ vt, translation=2 * last.translation - earlier.translation)


def measure(
    frame: Frame, state: FitState, points_mm: np.ndarray, normals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return how far outside each point the frame's surface lies, and how squarely it is seen.

    Parameters
    ----------
    points_mm, normals : ndarray of shape (N, 3)
        In the model's frame.

    Returns
    -------
    residuals_mm, facing : ndarray of shape (N,)
        Along the normal, NaN where unseen; and the cosine of the angle to the camera.
    """
    residuals, facing = np.empty((2, len(points_mm)), np.float32)
    pose = np.ascontiguousarray(state.rotation, float), state.translation.astype(float), state.scale
    depth_mm = np.require(frame.depth_mm, np.float32, ("C", "W"))
    _measure(depth_mm, frame.intrinsics.lens, *pose, points_mm, normals, residuals, facing)
    return residuals, facing


_distortion_at, _pixel_of = kernel(distortion_at), kernel(pixel_of)


@kernel
def _measure(
    depth: np.ndarray,
    lens: tuple[float, ...],
    rotation: np.ndarray,
    translation: np.ndarray,
    scale: float,
    points: np.ndarray,
    normals: np.ndarray,
    residuals: np.ndarray,
    facing: np.ndarray,
) -> None:
    for i in range(len(points)):
        x, y, z = _turned(rotation, points, i)
        x, y, z = scale * x + translation[0], scale * y + translation[1], scale * z + translation[2]
        nx, ny, nz = _turned(rotation, normals, i)
        towards = -(x * nx + y * ny + z * nz)
        facing[i], residuals[i] = towards / np.sqrt(x * x + y * y + z * z), np.nan
        if facing[i] < MIN_FACING or z > -MIN_NEAR_MM:
            continue
        x, y = -x / z, y / z
        row, column = _pixel_of(x, y, _distortion_at(x, y, lens), lens)
        if 0 <= row < depth.shape[0] - 1 and 0 <= column < depth.shape[1] - 1:
            top, left = int(row), int(column)
            down, across = row - top, column - left
            upper = depth[top, left] * (1 - across) + depth[top, left + 1] * across
            lower = depth[top + 1, left] * (1 - across) + depth[top + 1, left + 1] * across
            residuals[i] = (1 + (upper + (lower - upper) * down) / z) * towards / scale


@kernel
def _turned(rotation: np.ndarray, vectors: np.ndarray, i: int) -> tuple[float, float, float]:
    x, y, z = vectors[i, 0], vectors[i, 1], vectors[i, 2]
    return (
        rotation[0, 0] * x + rotation[0, 1] * y + rotation[0, 2] * z,
        rotation[1, 0] * x + rotation[1, 1] * y + rotation[1, 2] * z,
        rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * z,
    )


@kernel
def _whiten(
    residuals: np.ndarray,
    facing: np.ndarray,
    variances: np.ndarray,
    jacobian: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Fill `rows` with the Jacobian's first columns and the residual, robustly weighted."""
    size = rows.shape[1] - 1
    for i in range(len(rows)):
        residual = residuals[i]
        if np.isnan(residual):
            rows[i] = 0
            continue
        weight = np.sqrt(facing[i] / variances[i]) / (
            1 + residual**2 / (LOSS_SCALE**2 * variances[i])
        )
        for column in range(size):
            rows[i, column] = weight * jacobian[i, column]
        rows[i, size] = weight * residual
