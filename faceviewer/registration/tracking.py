"""Follow a fitted face from frame to frame, by ICP with projective correspondences."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from faceviewer.core.frames import Frame
from faceviewer.core.geometry import cross, rigid, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.gauss_newton import LOSS_SCALE, POSE_PARAMETERS, FitState
from faceviewer.registration.result import FaceFit

RIGID_SIGMAS_MM, SIGMAS_MM = (8.0, 4.0, 2.5), (2.0, 1.2, 0.7)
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
        self._model, self._scale = model, state_of(fit).scale
        self._noise_mm = fit.sensor.noise_mm
        self.vertices = np.intersect1d(GRID.every(2), np.flatnonzero(model.occlusion_prior < 0.5))
        self._neutral_mm = model.shape(model.neutralise(fit.coefficients))
        self._basis = np.ascontiguousarray(model.basis_mm[..., model.identities :])
        self._own_basis = self._basis[self.vertices]
        self._model_mm2 = model.noise_mm[self.vertices] ** 2

    def shape(self, expression: np.ndarray) -> np.ndarray:
        """Return this face (V, 3) with an expression (E,)."""
        moves = self._basis.reshape(-1, len(expression)) @ expression.astype(np.float32)
        return self._neutral_mm + moves.reshape(-1, 3)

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
        identity, before = np.split(start.coefficients, [self._model.identities])
        shape, expression, state = self.shape(before), before.copy(), start
        normals = GRID.normals(shape, self.vertices)
        points = shape.take(self.vertices, axis=0) + offsets_mm[:, None] * normals
        jacobian = np.empty((len(points), POSE_PARAMETERS + len(before)), np.float32)
        jacobian[:, :3], jacobian[:, 3:6] = cross(points, normals), normals
        jacobian[:, 6] = np.einsum("vi,vi->v", points, normals)
        np.matmul(normals[:, None], self._own_basis, out=jacobian[:, None, POSE_PARAMETERS:])
        prior = np.r_[POSE_DAMPING, SIZE_SD**-2, np.full(len(before), 1 + EXPRESSION_INERTIA)]

        for number, sigma_mm in enumerate((*RIGID_SIGMAS_MM, *SIGMAS_MM)):
            size = 6 if number < len(RIGID_SIGMAS_MM) else len(prior)
            residuals, facing = measure(frame, state, points, normals)
            seen = np.flatnonzero(np.isfinite(residuals))
            residuals = residuals[seen]
            variances = self._model_mm2[seen] + max(sigma_mm, 1.5 * self._noise_mm) ** 2
            weights = facing[seen] / (1 + residuals**2 / (LOSS_SCALE**2 * variances)) ** 2
            rows = jacobian[seen, :size]
            weighted = rows.T * (weights / variances).astype(np.float32)
            pull = expression + EXPRESSION_INERTIA * (expression - before)
            away = np.r_[np.zeros(6), np.log(state.scale / self._scale) / SIZE_SD**2, pull]
            step = np.zeros(len(prior))
            step[:size] = np.linalg.solve(
                weighted @ rows + np.diag(prior[:size]), weighted @ residuals - away[:size]
            )
            state = replace(
                state,
                rotation=state.rotation @ rotation_of(step[:3]),
                translation=state.translation + state.scale * state.rotation @ step[3:6],
                scale=state.scale * float(np.exp(step[6])),
            )
            if size > 6:
                expression += step[POSE_PARAMETERS:]
                moves = self._own_basis.reshape(-1, len(before)) @ step[POSE_PARAMETERS:].astype(
                    "f4"
                )
                points = points + moves.reshape(-1, 3)

        residuals, facing = measure(frame, state, points, normals)
        inliers = np.abs(residuals) < INLIER_MM + INLIER_SIGMAS * self._noise_mm
        return TrackedFit(
            state.rotation,
            state.translation,
            state.scale,
            np.concatenate([identity, expression]),
            agreement=float(inliers.sum() / max((facing > MIN_FACING).sum(), 0.2 * len(points))),
            coverage=float(inliers.mean()),
        )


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
    turned = state.rotation.astype(np.float32)
    posed = (state.scale * turned @ points_mm.T + state.translation[:, None]).astype(np.float32)
    posed[2] = np.minimum(posed[2], -MIN_NEAR_MM)
    towards_mm = -np.einsum("iv,iv->v", posed, turned @ normals.T)
    facing = towards_mm / np.sqrt(np.einsum("iv,iv->v", posed, posed))
    depth_mm = _bilinear(frame.depth_mm, *frame.intrinsics.project(posed.T))
    residuals = (1 + depth_mm / posed[2]) * towards_mm / np.float32(state.scale)
    residuals[facing < MIN_FACING] = np.nan
    return residuals, facing


def _bilinear(image: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    height, width = image.shape
    outside = ~((rows >= 0) & (rows < height - 1) & (columns >= 0) & (columns < width - 1))
    rows[outside] = columns[outside] = 0
    top, left = np.floor(rows), np.floor(columns)
    first, down, across = top.astype(int) * width + left.astype(int), rows - top, columns - left
    a, b, c, d = (image.take(first + step, mode="clip") for step in (0, 1, width, width + 1))
    upper = a + (b - a) * across
    values = upper + (c + (d - c) * across - upper) * down
    values[outside] = np.nan
    return values
