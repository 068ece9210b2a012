"""Propose poses of the average face by voting on pairs of oriented points (Drost et al., 2010).

Nothing here trusts the sign of a normal, so winding and viewpoint do not matter.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.compute import kernel
from faceviewer.geometry import rotation_of, unit

SAMPLE_SPACING_MM = 7.0
LONGEST_PAIR_MM = 56.0  # longer pairs differ too much between people
LENGTH_BIN_MM = 7.0
SLOPE_BINS = 9
TURN_BINS = 24
KEYS = (int(LONGEST_PAIR_MM / LENGTH_BIN_MM) + 1) * SLOPE_BINS**3
COMMONEST_KEY = 300  # pairs that occur more often lie on plain skin, and say little


@dataclass(frozen=True, eq=False)
class PairTable:
    """Every pair of the average face's samples, sorted by what the pair looks like."""

    points: np.ndarray
    frames: np.ndarray
    starts: np.ndarray
    owners: np.ndarray
    turns: np.ndarray


def build_table(points: np.ndarray, normals: np.ndarray) -> PairTable:
    frames = _frames(normals)
    keys, turns = np.empty((2, len(points), len(points)), np.int32)
    for i in range(len(points)):
        _describe_pairs(points[i], frames[i], points, normals, keys[i], turns[i])
    owners, partners = np.nonzero(keys >= 0)
    keys, turns = keys[owners, partners], turns[owners, partners]
    order = np.argsort(keys.astype(np.int16), kind="stable")
    starts = np.searchsorted(keys[order], np.arange(KEYS + 1))
    return PairTable(points, frames, starts, owners[order].astype(np.int32), turns[order])


def vote(
    table: PairTable, points: np.ndarray, normals: np.ndarray, stride: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Let every `stride`-th sample of a scan propose a pose.

    Returns rotations (H, 3, 3) and shifts (H, 3) that carry the face onto the scan, and votes.
    """
    voters = points[::stride]
    frames = _frames(normals[::stride])
    best, votes = np.zeros(len(voters), np.int64), np.zeros(len(voters))
    tally = np.zeros(len(table.points) * TURN_BINS, np.float32)
    keys, turns = np.empty((2, len(points)), np.int32)
    for i, (voter, frame) in enumerate(zip(voters, frames, strict=True)):
        if _describe_pairs(voter, frame, points, normals, keys, turns) > 0:
            # The surface curls towards this normal, so it points into the head.
            frame[1:] *= -1
            _describe_pairs(voter, frame, points, normals, keys, turns)
        tally[:] = 0
        _count_votes(keys, turns, table.starts, table.owners, table.turns, tally)
        best[i] = tally.argmax()
        votes[i] = tally[best[i]]
    owners, turn_bins = np.divmod(best, TURN_BINS)
    spins = rotation_of(np.outer((turn_bins + 0.5) * 2 * np.pi / TURN_BINS, (0, 0, 1)))
    rotations = frames.transpose(0, 2, 1) @ spins @ table.frames[owners]
    return rotations, voters - np.einsum("hij,hj->hi", rotations, table.points[owners]), votes


def _frames(normals: np.ndarray) -> np.ndarray:
    """Return right-handed axes, as rows, whose third is each normal."""
    first = unit(np.cross(normals, np.eye(3)[np.abs(normals).argmin(axis=1)]))
    return np.stack([first, np.cross(normals, first), normals], axis=1).astype(np.float32)


@kernel
def _describe_pairs(
    origin: np.ndarray,
    frame: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    keys: np.ndarray,
    turns: np.ndarray,
) -> float:
    """Fill in each pair's key (-1 for none) and bearing; return the surface's rise around."""
    rise = 0.0
    for j in range(len(points)):
        keys[j] = -1
        dx, dy, dz = points[j, 0] - origin[0], points[j, 1] - origin[1], points[j, 2] - origin[2]
        squared = dx * dx + dy * dy + dz * dz
        if squared >= LONGEST_PAIR_MM**2 or squared < (2 * LENGTH_BIN_MM) ** 2:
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
        for slope in (z, twist, sign * (x * nx + y * ny + z * nz)):
            key = key * SLOPE_BINS + int((slope * 0.999 + 1) * SLOPE_BINS / 2)
        keys[j] = key
        turns[j] = int((np.arctan2(y, x) / np.pi + 1) * 512) & 1023
        rise += z
    return rise


@kernel
def _count_votes(
    keys: np.ndarray,
    turns: np.ndarray,
    starts: np.ndarray,
    owners: np.ndarray,
    table_turns: np.ndarray,
    tally: np.ndarray,
) -> None:
    for j in range(len(keys)):
        if keys[j] < 0:
            continue
        start, end = starts[keys[j]], starts[keys[j] + 1]
        if end - start > COMMONEST_KEY:
            continue
        for entry in range(start, end):
            turn = ((turns[j] - table_turns[entry]) & 1023) * TURN_BINS >> 10
            tally[owners[entry] * TURN_BINS + turn] += 1
