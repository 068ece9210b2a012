"""How the depths in one of the flower's regions vary with the person, pose and expression."""

from __future__ import annotations

from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage
from scipy.interpolate import LinearNDInterpolator

from faceviewer.features.keypoints import RAY_ANGLES_DEG, RAY_RADII_MM
from faceviewer.features.regions import disc_samples
from faceviewer.model.face_model import FaceModel
from faceviewer.registration.result import LANDMARK_NAMES, LASER_NOISE_MM

REACH_MM, MAX_KEYPOINT_MM = 58.0, 30.0  # from the tip: the model faces forward within the first
# The errors of a registration: mm along x, y and z, then radians about y, x and z.
POSE_ERRORS = np.array([1, 1, 1, 0.02, 0.045, 0.02], np.float32)
# A training copy has up to this many times a named expression, since the copies are few; and some
# have random movements too.
MAX_NAMED, RANDOM_SHARE, RANDOM_SD = 2.6, 0.6, 0.7
RANK, NOISE_MM2 = 40, 0.3
SLOPE_POWER = 1.5
STRENGTH_BY_NOISE = (LASER_NOISE_MM, 0.5), (1.0, 0.1)  # set on real frames


class RegionModel:
    """The face model, sampled on a region's square of n × n cells about its usual centre.

    Attributes
    ----------
    mean_mm : ndarray of shape (n, n)
    weights : ndarray of shape (n, n)
        Low where the skin is steep, as under the nose: there the least shift changes the depth.
    """

    def __init__(
        self, model: FaceModel, number: int, centre_mm: np.ndarray, radius_mm: float
    ) -> None:
        self._xy = (centre_mm + disc_samples(number, radius_mm)[0]).astype(np.float32)
        sampled = _sample(model, self._xy)
        self.mean_mm, self._modes = sampled[..., 2, 0], sampled[..., 1:]
        self._identities = model.identities
        named = [*model.expressions.values()] or [np.zeros(model.size)]
        self._named = np.array(named, np.float32)[:, model.identities - model.size :]
        slopes = ndimage.gaussian_filter(np.square(self._slopes(self.mean_mm)).sum(axis=0), 1)
        self.weights = (1 + slopes) ** np.float32(-SLOPE_POWER / 2)

    def completed(self, square: np.ndarray) -> np.ndarray:
        """Give each NaN cell of a square (n, n) its expected depth, given the measured cells.

        For a Gaussian model and a linear descriptor, that equals leaving those cells out.
        """
        known = np.isfinite(square)
        if known.all():
            return square
        factor = self._factor[known] * self.weights[known, None]
        deviations = ((square - self.mean_mm) * self.weights)[known]
        gram = factor.T @ factor + NOISE_MM2 * np.eye(RANK)
        expected = self.mean_mm + self._factor @ np.linalg.solve(gram, deviations @ factor)
        return np.where(known, square, expected)

    def varied(self, squares: np.ndarray, copies: int, noise_mm: np.ndarray) -> np.ndarray:
        """Return (copies, N, n, n): the squares, then copies with random poses and expressions.

        The copies vary less as the sensor's `noise_mm` (N,) grows. Discounting pose and expression
        leaves fine detail to tell people apart, and a depth camera shows little of that.
        """
        rng, shape = np.random.default_rng(0), (copies, len(squares))
        modes = self._modes[..., self._identities :]
        motions = rng.standard_normal((*shape, len(POSE_ERRORS)), np.float32) * POSE_ERRORS
        expressions = rng.standard_normal((*shape, modes.shape[-1]), np.float32)
        expressions *= RANDOM_SD * (rng.random((*shape, 1)) < RANDOM_SHARE)
        expressions += rng.choice(self._named, shape) * rng.uniform(0, MAX_NAMED, (*shape, 1))
        motions[0] = expressions[0] = 0
        moves = np.moveaxis(np.tensordot(expressions, modes, (2, 3)), -1, 0)
        posed = np.einsum("cnk,knij->cnij", motions, self._by_pose(squares))
        strength = np.interp(noise_mm, *STRENGTH_BY_NOISE).astype(np.float32)[:, None, None]
        return squares + strength * (posed + self._depth_change(squares, moves))

    @cached_property
    def _factor(self) -> np.ndarray:
        """The leading principal components (n, n, RANK) of identity, expression and pose."""
        by_shape = self._depth_change(self.mean_mm, self._modes.transpose(2, 3, 0, 1))
        by_pose = 2 * POSE_ERRORS[:, None, None] * self._by_pose(self.mean_mm)
        modes = np.concatenate([by_shape, by_pose])
        rows = modes.reshape(len(modes), -1)
        mixtures = np.linalg.eigh(rows @ rows.T)[1][:, -RANK:]
        factor = np.tensordot(modes, mixtures, (0, 0))
        return np.pad(factor, ((0, 0), (0, 0), (0, RANK - factor.shape[2])))

    def _slopes(self, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        step_mm = self._xy[0, 1, 0] - self._xy[0, 0, 0]
        down, across = np.gradient(squares, step_mm, axis=(-2, -1))
        return across, -down

    def _depth_change(self, squares: np.ndarray, moves: np.ndarray) -> np.ndarray:
        """To first order, at fixed (x, y), when the skin moves by `moves` (3, ..., n, n)."""
        by_x, by_y = self._slopes(squares)
        return moves[2] - by_x * moves[0] - by_y * moves[1]

    def _by_pose(self, z: np.ndarray) -> np.ndarray:
        """The change in depth (6, ..., n, n) for each of the motions in `POSE_ERRORS`."""
        (by_x, by_y), (x, y) = self._slopes(z), self._xy.transpose(2, 0, 1)
        turns = x + z * by_x, y + z * by_y, x * by_y - y * by_x
        return np.array([by_x, by_y, np.ones_like(z), *turns])


@lru_cache(maxsize=4)
def usual_keypoints(model: FaceModel, depth_mm: float) -> np.ndarray:
    """Return the (x, y) of the nine keypoints (9, 2) on the average face, at this contour depth."""
    angles = np.radians(RAY_ANGLES_DEG)
    radii = RAY_RADII_MM[RAY_RADII_MM <= MAX_KEYPOINT_MM][::2]
    rays = radii[:, None, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    is_past = _sample(model, rays)[..., 2, 0] < -depth_mm
    is_past[-1] = True
    return np.vstack([(0, 0), rays[is_past.argmax(axis=0), np.arange(len(angles))]])


def _sample(model: FaceModel, xy_mm: np.ndarray) -> np.ndarray:
    """Return (..., 3, 1 + K): the average face at these places, then each mode, the tip held."""
    within = REACH_MM / np.maximum(np.linalg.norm(xy_mm, axis=-1, keepdims=True), REACH_MM)
    return _interpolator(model)(xy_mm * within).astype(np.float32)


@lru_cache(maxsize=2)
def _interpolator(model: FaceModel) -> LinearNDInterpolator:
    mean = model.mean_mm
    front = (np.hypot(*mean[:, :2].T) < REACH_MM + 12) & (mean[:, 2] > -70)
    modes = model.basis_mm[front] - model.landmark_basis_mm[LANDMARK_NAMES.index("nose_tip")]
    values = np.concatenate([mean[front, :, None], modes], axis=2)
    return LinearNDInterpolator(mean[front, :2], values, fill_value=0)
