"""Rotations and 4 × 4 transforms."""

from __future__ import annotations

import numpy as np

_IDENTITY = np.eye(3)
_SKEW = np.cross(_IDENTITY, _IDENTITY[:, None]).reshape(3, 9)


def rotation_of(vectors: np.ndarray) -> np.ndarray:
    """Turn rotation vectors (..., 3), in radians, into matrices (..., 3, 3): Rodrigues' formula."""
    # Written out because importing scipy.spatial would cost every launch a third of a second.
    vectors = np.asarray(vectors, float)
    angle = np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None, None]
    skew = (vectors @ _SKEW).reshape(*vectors.shape, 3) / angle
    return _IDENTITY + np.sin(angle) * skew + (1 - np.cos(angle)) * (skew @ skew)


def turn(yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> np.ndarray:
    """Return the rotation by yaw, then pitch, then roll, about the fixed axes.

    Positive yaw turns +z towards +x, pitch turns +z towards +y, and roll turns +x towards +y.
    """
    yaw, pitch, roll = rotation_of(
        np.radians([[0, yaw_deg, 0], [-pitch_deg, 0, 0], [0, 0, roll_deg]])
    )
    return roll @ pitch @ yaw


def angles_of(rotation: np.ndarray) -> tuple[float, float, float]:
    """Return the yaw, pitch and roll that `turn` makes `rotation` from."""
    yaw = np.arctan2(-rotation[2, 0], rotation[2, 2])
    rest = rotation @ turn(-np.degrees(yaw))
    pitch, roll = np.arctan2(-rest[2, 1], rest[2, 2]), np.arctan2(rest[1, 0], rest[0, 0])
    return float(np.degrees(yaw)), float(np.degrees(pitch)), float(np.degrees(roll))


def rigid(linear: np.ndarray, origin: np.ndarray | None = None) -> np.ndarray:
    """Return the transform that moves `origin` to zero and then applies the 3 × 3 `linear`."""
    transform = np.eye(4)
    transform[:3, :3] = linear
    if origin is not None:
        transform[:3, 3] = -linear @ origin
    return transform


def apply(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a 4 × 4 transform to points of shape (..., 3)."""
    return points @ transform[:3, :3].T + transform[:3, 3]


def scale_of(transform: np.ndarray) -> float:
    return float(np.linalg.norm(transform[:3, 0]))


def rotation_in(transform: np.ndarray) -> np.ndarray:
    return transform[:3, :3] / scale_of(transform)


def angle_between_deg(first: np.ndarray, second: np.ndarray) -> float:
    """Return the angle of the rotation between two rotations or transforms."""
    cosine = (np.trace(rotation_in(first) @ rotation_in(second).T) - 1) / 2
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def superimpose(
    source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Align corresponding points by the Kabsch algorithm, without scaling or reflection.

    Parameters
    ----------
    source, target : ndarray of shape (N, 3)
    weights : ndarray of shape (N,), optional

    Returns
    -------
    ndarray of shape (4, 4)
        The rigid ``T`` that minimises ``sum(weights * |T(source) - target|**2)``.
    """
    weights = np.ones(len(source)) if weights is None else weights
    source_centre, target_centre = (weights @ p / weights.sum() for p in (source, target))
    u, _, vt = np.linalg.svd((target - target_centre).T * weights @ (source - source_centre))
    u[:, 2] *= np.sign(np.linalg.det(u @ vt))
    transform = rigid(u @ vt, source_centre)
    transform[:3, 3] += target_centre
    return transform


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return `numpy.cross` of two (N, 3) arrays, without its overhead on small ones."""
    (a, b, c), (x, y, z) = first.T, second.T
    return np.array([b * z - c * y, c * x - a * z, a * y - b * x]).T


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors (..., 3) to length one; zero vectors stay zero."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None]


def depth_normals(z: np.ndarray, pixel: float) -> np.ndarray:
    """Return a depth image's unit normals (rows, columns, 3); NaN beside a cell with no depth."""
    down, across = np.gradient(z, pixel)
    return unit(np.dstack([-across, down, np.ones_like(down)]))
