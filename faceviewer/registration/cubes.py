"""Sort points into the cubes of a grid, through a hash table of those that are occupied."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.compute import kernel

LARGEST_STRAY_CLUSTER = 4
_AXIS_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Cubes:
    """`members` is each point's cube, and `sums` (C, 4) each cube's total x, y, z and count."""

    table: np.ndarray
    keys: np.ndarray
    members: np.ndarray
    sums: np.ndarray

    def means(self) -> np.ndarray:
        return (self.sums[:, :3] / self.sums[:, 3:]).astype(np.float32)

    def isolated(self) -> np.ndarray:
        """Tell which points have hardly any others in their cube and the 26 around it."""
        alone = np.zeros(len(self.keys), bool)
        _mark_lonely_cubes(self.table, self.keys, self.sums, alone)
        return alone.take(self.members)

    def pooled(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Sum `values` (C, K) over each of the cubes `at` (A,) and the 26 around it."""
        totals = np.zeros((len(at), values.shape[1]))
        _pool(self.table, self.keys, np.ascontiguousarray(values, float), at, totals)
        return totals


def cubes_of(points: np.ndarray, size_mm: float) -> Cubes:
    table = np.full(1 << (2 * len(points)).bit_length(), -1, np.int32)
    keys, members = np.empty(len(points), np.int64), np.empty(len(points), np.int32)
    sums = np.empty((len(points), 4))
    count = _fill(
        np.require(points, np.float32, ("C", "W")), 1 / size_mm, table, keys, members, sums
    )
    return Cubes(table, keys[:count], members, sums[:count])


@kernel
def _slot(table: np.ndarray, keys: np.ndarray, key: int) -> int:
    slot = ((key * 0x2545F4914F6CDD1D) >> 36) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _fill(
    points: np.ndarray,
    per_mm: float,
    table: np.ndarray,
    keys: np.ndarray,
    members: np.ndarray,
    sums: np.ndarray,
) -> int:
    count = 0
    for i in range(len(points)):
        key = 0
        for axis in range(3):
            place = int(points[i, axis] * per_mm + _AXIS_CELLS / 2)
            key = key * _AXIS_CELLS + (place & (_AXIS_CELLS - 1))
        slot = _slot(table, keys, key)
        if table[slot] < 0:
            table[slot], keys[count] = count, key
            sums[count, 0] = sums[count, 1] = sums[count, 2] = sums[count, 3] = 0
            count += 1
        members[i] = cube = table[slot]
        sums[cube, 3] += 1
        for axis in range(3):
            sums[cube, axis] += points[i, axis]
    return count


@kernel
def _beside(table: np.ndarray, keys: np.ndarray, cube: int, step: int) -> int:
    """Return neighbour number `step` of a cube, or -1. Steps 13 to 39 begin with itself."""
    x, y, z = step // 9 % 3 - 1, step // 3 % 3 - 1, step % 3 - 1
    return table[_slot(table, keys, keys[cube] + (x * _AXIS_CELLS + y) * _AXIS_CELLS + z)]


@kernel
def _pool(
    table: np.ndarray, keys: np.ndarray, values: np.ndarray, at: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(at)):
        for step in range(13, 40):
            other = _beside(table, keys, at[i], step)
            if other >= 0:
                for k in range(values.shape[1]):
                    totals[i, k] += values[other, k]


@kernel
def _mark_lonely_cubes(
    table: np.ndarray, keys: np.ndarray, sums: np.ndarray, alone: np.ndarray
) -> None:
    for cube in range(len(keys)):
        company = 0.0
        for step in range(13, 40):
            other = _beside(table, keys, cube, step)
            if other >= 0:
                company += sums[other, 3]
            if company > LARGEST_STRAY_CLUSTER:
                break
        alone[cube] = company <= LARGEST_STRAY_CLUSTER
