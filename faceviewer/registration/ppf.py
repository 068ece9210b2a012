"""Propose poses of the average face by point-pair feature (PPF) voting (Drost et al., 2010).

A pair's feature is its length and three angles, quantised to a key. Unlike Drost's, it ignores
the signs of normals, so that winding and viewpoint do not matter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.compiled import kernel, vector_kernel
from faceviewer.core.geometry import rotation_of, unit

SAMPLE_SPACING_MM = 7.0
MIN_PAIR_MM, MAX_PAIR_MM = 14.0, 56.0  # longer pairs differ too much between people
LENGTH_BIN_MM = 7.0
ANGLE_BINS = 9
ALPHA_BINS = 24
KEYS = (int(MAX_PAIR_MM / LENGTH_BIN_MM) + 1) * ANGLE_BINS**3
MAX_PAIRS_PER_KEY = 300  # pairs that occur more often lie on plain skin, and say little


@dataclass(frozen=True, eq=False)
class PairTable:
    """The model's pairs, sorted by key: those of key k are ``starts[k]:starts[k + 1]``.

    Each has a reference point among `points`, and an angle about its normal, in 1024ths of a turn.
    """

    points: np.ndarray
    frames: np.ndarray
    starts: np.ndarray
    references: np.ndarray
    alphas: np.ndarray


def build_table(points: np.ndarray, normals: np.ndarray) -> PairTable:
    """Describe every pair of the model's `points` (M, 3), with outward `normals` (M, 3)."""
    frames, pairs = _local_frames(normals), _Pairs(points, normals)
    described = [np.array(pairs.about(*each)) for each in zip(points, frames, strict=True)]
    references = np.repeat(np.arange(len(points)), [each.shape[1] for each in described])
    keys, alphas = np.hstack(described).astype(np.uint16)
    telling = np.flatnonzero(np.bincount(keys)[keys] <= MAX_PAIRS_PER_KEY)
    order = telling[np.argsort(keys[telling], kind="stable")]
    starts = np.searchsorted(keys[order], np.arange(KEYS + 1)).astype(np.uint32)
    return PairTable(points, frames, starts, references[order].astype(np.uint16), alphas[order])


def vote(
    table: PairTable, points: np.ndarray, normals: np.ndarray, stride: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find, for each reference point of a scan, the peak of a Hough vote on (model point, alpha).

    Parameters
    ----------
    points, normals : ndarray of shape (N, 3)
        The scan, sampled every `SAMPLE_SPACING_MM`. Every `stride`-th is a reference point.

    Returns
    -------
    rotations, translations, votes : ndarray of shapes (H, 3, 3), (H, 3) and (H,)
        Poses that carry the model onto the scan.
    """
    origins = points[::stride]
    frames = _local_frames(normals[::stride])
    best, votes = np.zeros(len(origins), np.int64), np.zeros(len(origins))
    accumulator = np.empty(len(table.points) * ALPHA_BINS, np.uint16)
    pairs, model = _Pairs(points, normals), (table.starts, table.references, table.alphas)
    for i, (origin, frame) in enumerate(zip(origins, frames, strict=True)):
        keys, alphas = pairs.about(origin, frame, may_flip=True)
        accumulator.fill(0)
        _count_votes(keys, alphas, *model, accumulator)
        best[i] = peak = accumulator.argmax()
        votes[i] = accumulator[peak]
    references, alpha_bins = np.divmod(best, ALPHA_BINS)
    rolls = rotation_of(np.outer((alpha_bins + 0.5) * 2 * np.pi / ALPHA_BINS, (0, 0, 1)))
    rotations = frames.transpose(0, 2, 1) @ rolls @ table.frames[references]
    return rotations, origins - np.einsum("hij,hj->hi", rotations, table.points[references]), votes


def _local_frames(normals: np.ndarray) -> np.ndarray:
    """Return right-handed axes, as rows, whose third is each normal."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first), normals], axis=1).astype(np.float32)


class _Pairs:
    """Describes the pairs that points (N, 3) with `normals` form with one reference at a time."""

    def __init__(self, points: np.ndarray, normals: np.ndarray) -> None:
        self._oriented = np.ascontiguousarray(np.hstack([points, normals]).T, np.float32)
        self._partners = np.empty_like(self._oriented)
        self._keys, self._alphas, self._scratch = np.empty((3, len(points)), np.uint32)

    def about(
        self, origin: np.ndarray, frame: np.ndarray, may_flip: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair's key and alpha. With `may_flip`, `frame` is turned to face outwards."""
        count = _gather(origin, self._oriented, self._scratch, self._partners)
        keys, alphas = self._keys[:count], self._alphas[:count]
        if _describe(frame, self._partners, keys, alphas) > 0 and may_flip:
            frame[1:] *= -1  # the surface curls towards this normal, so it points into the head
            _describe(frame, self._partners, keys, alphas)
        return keys, alphas


@vector_kernel
def _gather(
    origin: np.ndarray, oriented: np.ndarray, chosen: np.ndarray, partners: np.ndarray
) -> int:
    """Copy the columns of `oriented` (6, N) that are at a pair's distance, relative to `origin`."""
    x, y, z, count = origin[0], origin[1], origin[2], np.uint32(0)
    for j in range(len(chosen)):
        dx, dy, dz = oriented[0, j] - x, oriented[1, j] - y, oriented[2, j] - z
        squared = dx * dx + dy * dy + dz * dz
        chosen[j] = (squared >= np.float32(MIN_PAIR_MM**2)) & (squared < np.float32(MAX_PAIR_MM**2))
    for j in range(len(chosen)):
        if chosen[j]:
            chosen[count], count = j, np.uint32(count + 1)
    for row in range(6):
        offset = origin[row] if row < 3 else np.float32(0)
        for k in range(count):
            partners[row, k] = oriented[row, chosen[k]] - offset
    return int(count)


@vector_kernel
def _describe(
    frame: np.ndarray, partners: np.ndarray, keys: np.ndarray, alphas: np.ndarray
) -> float:
    """Fill in each pair's key and alpha; return the surface's concavity."""
    ax, ay, az, bx, by, bz = (
        frame[0, 0],
        frame[0, 1],
        frame[0, 2],
        frame[1, 0],
        frame[1, 1],
        frame[1, 2],
    )
    cx, cy, cz, concavity = frame[2, 0], frame[2, 1], frame[2, 2], np.float32(0)
    for j in range(len(keys)):
        dx, dy, dz = partners[0, j], partners[1, j], partners[2, j]
        u, v, w = partners[3, j], partners[4, j], partners[5, j]
        length = np.sqrt(dx * dx + dy * dy + dz * dz)
        x, nx = (ax * dx + ay * dy + az * dz) / length, ax * u + ay * v + az * w
        y, ny = (bx * dx + by * dy + bz * dz) / length, bx * u + by * v + bz * w
        z, nz = (cx * dx + cy * dy + cz * dz) / length, cx * u + cy * v + cz * w
        sign = np.float32(1 if nz > 0 else -1)
        twist = sign * (x * ny - y * nx) / np.sqrt(x * x + y * y + np.float32(1e-9))
        key = np.int32(length / np.float32(LENGTH_BIN_MM)) * ANGLE_BINS + _bin(z)
        key = key * ANGLE_BINS + _bin(twist)
        keys[j] = key * ANGLE_BINS + _bin(sign * (x * nx + y * ny + z * nz))
        alphas[j] = _alpha(x, y)
        concavity += z
    return float(concavity)


@vector_kernel
def _bin(cosine: np.float32) -> np.int32:
    return np.int32(cosine * np.float32(0.4995 * ANGLE_BINS) + np.float32(ANGLE_BINS / 2))


@vector_kernel
def _alpha(x: np.float32, y: np.float32) -> np.int32:
    """Return `arctan2(y, x)` in 1024ths of a turn, by a polynomial, which can be vectorised."""
    ratio = (abs(y) - abs(x)) / (abs(y) + abs(x) + np.float32(1e-20))  # tan(angle - 45°)
    square = ratio * ratio
    series = np.float32(162.22) + square * (np.float32(-47.05) + square * np.float32(12.93))
    angle = np.float32(128) + ratio * series
    angle = np.float32(512) - angle if x < 0 else angle
    return np.int32(np.float32(512) + (-angle if y < 0 else angle)) & 1023


@kernel
def _count_votes(
    keys: np.ndarray,
    alphas: np.ndarray,
    starts: np.ndarray,
    references: np.ndarray,
    model_alphas: np.ndarray,
    accumulator: np.ndarray,
) -> None:
    for j in range(len(keys)):
        turned = np.int64(alphas[j])
        for entry in range(starts[keys[j]], starts[keys[j] + 1]):
            alpha = ((turned - np.int64(model_alphas[entry])) & 1023) * ALPHA_BINS >> 10
            accumulator[np.uint32(references[entry] * ALPHA_BINS + alpha)] += np.uint16(1)
