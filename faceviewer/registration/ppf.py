"""Propose poses of the average face by point-pair feature (PPF) voting (Drost et al., 2010).

A pair's feature is its length and three angles, quantised to a key. Unlike Drost's, it ignores
the signs of normals, so that winding and viewpoint do not matter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.core.geometry import rotation_of, unit

SAMPLE_SPACING_MM = 7.0
MAX_PAIR_MM = 56.0  # longer pairs differ too much between people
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
    frames = _local_frames(normals)
    keys, alphas = np.empty((2, len(points), len(points)), np.int32)
    for i in range(len(points)):
        _pair_features(points[i], frames[i], points, normals, keys[i], alphas[i])
    references, partners = np.nonzero(keys >= 0)
    keys, alphas = keys[references, partners], alphas[references, partners]
    order = np.argsort(keys.astype(np.int16), kind="stable")
    starts = np.searchsorted(keys[order], np.arange(KEYS + 1))
    return PairTable(points, frames, starts, references[order].astype(np.int32), alphas[order])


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
    accumulator = np.zeros(len(table.points) * ALPHA_BINS, np.float32)
    keys, alphas = np.empty((2, len(points)), np.int32)
    for i, (origin, frame) in enumerate(zip(origins, frames, strict=True)):
        if _pair_features(origin, frame, points, normals, keys, alphas) > 0:
            # The surface curls towards this normal, so it points into the head.
            frame[1:] *= -1
            _pair_features(origin, frame, points, normals, keys, alphas)
        accumulator[:] = 0
        _count_votes(keys, alphas, table.starts, table.references, table.alphas, accumulator)
        best[i] = accumulator.argmax()
        votes[i] = accumulator[best[i]]
    references, alpha_bins = np.divmod(best, ALPHA_BINS)
    rolls = rotation_of(np.outer((alpha_bins + 0.5) * 2 * np.pi / ALPHA_BINS, (0, 0, 1)))
    rotations = frames.transpose(0, 2, 1) @ rolls @ table.frames[references]
    return rotations, origins - np.einsum("hij,hj->hi", rotations, table.points[references]), votes


def _local_frames(normals: np.ndarray) -> np.ndarray:
    """Return right-handed axes, as rows, whose third is each normal."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first), normals], axis=1).astype(np.float32)


@kernel
def _pair_features(
    origin: np.ndarray,
    frame: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    keys: np.ndarray,
    alphas: np.ndarray,
) -> float:
    """Fill in each pair's key (-1 for none) and alpha; return the surface's concavity."""
    concavity = 0.0
    for j in range(len(points)):
        keys[j] = -1
        dx, dy, dz = points[j, 0] - origin[0], points[j, 1] - origin[1], points[j, 2] - origin[2]
        squared = dx * dx + dy * dy + dz * dz
        if squared >= MAX_PAIR_MM**2 or squared < (2 * LENGTH_BIN_MM) ** 2:
            continue
        length = np.sqrt(np.float64(squared))
        x = (frame[0, 0] * dx + frame[0, 1] * dy + frame[0, 2] * dz) / length
        y = (frame[1, 0] * dx + frame[1, 1] * dy + frame[1, 2] * dz) / length
        z = (frame[2, 0] * dx + frame[2, 1] * dy + frame[2, 2] * dz) / length
        nx = frame[0, 0] * normals[j, 0] + frame[0, 1] * normals[j, 1] + frame[0, 2] * normals[j, 2]
        ny = frame[1, 0] * normals[j, 0] + frame[1, 1] * normals[j, 1] + frame[1, 2] * normals[j, 2]
        nz = frame[2, 0] * normals[j, 0] + frame[2, 1] * normals[j, 1] + frame[2, 2] * normals[j, 2]
        sign = 1.0 if nz > 0 else -1.0
        twist = sign * (x * ny - y * nx) / np.sqrt(x * x + y * y + 1e-9)
        key = int(length / LENGTH_BIN_MM)
        for cosine in (z, twist, sign * (x * nx + y * ny + z * nz)):
            key = key * ANGLE_BINS + int((cosine * 0.999 + 1) * ANGLE_BINS / 2)
        keys[j] = key
        alphas[j] = int((np.arctan2(y, x) / np.pi + 1) * 512) & 1023
        concavity += z
    return concavity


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
        if keys[j] < 0:
            continue
        start, end = starts[keys[j]], starts[keys[j] + 1]
        if end - start > MAX_PAIRS_PER_KEY:
            continue
        for entry in range(start, end):
            alpha = ((alphas[j] - model_alphas[entry]) & 1023) * ALPHA_BINS >> 10
            accumulator[references[entry] * ALPHA_BINS + alpha] += 1
