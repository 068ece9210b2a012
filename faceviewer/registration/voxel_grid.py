"""A sparse voxel grid: the occupied voxels, in a hash table with linear probing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.compiled import kernel

MAX_OUTLIER_CLUSTER = 4
_AXIS_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class VoxelGrid:
    """`voxel_of` is each point's voxel, and `sums` (M, 4) each voxel's total x, y, z and count."""

    table: np.ndarray
    keys: np.ndarray
    voxel_of: np.ndarray
    sums: np.ndarray

    def centroids(self) -> np.ndarray:
        centroids = np.empty((len(self.sums), 3), np.float32)
        _divide(self.sums, centroids)
        return centroids

    def isolated(self) -> np.ndarray:
        """Tell which points have hardly any others in their voxel and the 26 around it."""
        isolated = np.zeros(len(self.keys), bool)
        _mark_isolated(self.table, self.keys, self.sums, isolated)
        return isolated.take(self.voxel_of)

    def neighbourhood_sums(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Sum `values` (M, K) over each of the voxels `at` (A,) and the 26 around it."""
        totals = np.zeros((len(at), values.shape[1]))
        _sum_neighbourhoods(self.table, self.keys, np.ascontiguousarray(values, float), at, totals)
        return totals


def voxelise(points: np.ndarray, size_mm: float) -> VoxelGrid:
    """Sort points (N, 3) into voxels of this side, in O(N)."""
    table = np.full(1 << (3 * len(points) // 2).bit_length(), -1, np.int32)
    keys, voxel_of = np.empty(len(points), np.int64), np.empty(len(points), np.int32)
    sums = np.empty((len(points), 4))
    points = np.require(points, np.float32, ("C", "W"))
    count = _insert(points, 1 / size_mm, table, keys, voxel_of, sums)
    return VoxelGrid(table, keys[:count], voxel_of, sums[:count])


@kernel
def _slot(table: np.ndarray, keys: np.ndarray, key: int) -> np.uint32:
    slot = np.uint32(((key * 0x2545F4914F6CDD1D) >> 36) & (len(table) - 1))
    while table[slot] >= 0 and keys[np.uint32(table[slot])] != key:
        slot = np.uint32((slot + 1) & (len(table) - 1))
    return slot


@kernel
def _insert(
    points: np.ndarray,
    per_mm: float,
    table: np.ndarray,
    keys: np.ndarray,
    voxel_of: np.ndarray,
    sums: np.ndarray,
) -> int:
    count, last_key, voxel = 0, -1, np.uint32(0)
    for i in range(len(points)):
        key = 0
        for axis in range(3):
            cell = int(points[i, axis] * per_mm + _AXIS_CELLS / 2)
            key = key * _AXIS_CELLS + (cell & (_AXIS_CELLS - 1))
        if key != last_key:  # a scan's next point is often in the same voxel
            slot, last_key = _slot(table, keys, key), key
            if table[slot] < 0:
                table[slot], keys[count] = count, key
                sums[count, 0] = sums[count, 1] = sums[count, 2] = sums[count, 3] = 0
                count += 1
            voxel = np.uint32(table[slot])
        voxel_of[i] = voxel
        sums[voxel, 3] += 1
        for axis in range(3):
            sums[voxel, axis] += points[i, axis]
    return count


@kernel
def _divide(sums: np.ndarray, centroids: np.ndarray) -> None:
    for voxel in range(len(sums)):
        for axis in range(3):
            centroids[voxel, axis] = sums[voxel, axis] / sums[voxel, 3]


@kernel
def _neighbour(table: np.ndarray, keys: np.ndarray, voxel: int, step: int) -> int:
    """Return neighbour number `step` of a voxel, or -1. Steps 13 to 39 begin with itself."""
    x, y, z = step // 9 % 3 - 1, step // 3 % 3 - 1, step % 3 - 1
    return table[_slot(table, keys, keys[voxel] + (x * _AXIS_CELLS + y) * _AXIS_CELLS + z)]


@kernel
def _sum_neighbourhoods(
    table: np.ndarray, keys: np.ndarray, values: np.ndarray, at: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(at)):
        for step in range(13, 40):
            other = _neighbour(table, keys, at[i], step)
            if other >= 0:
                for k in range(values.shape[1]):
                    totals[i, k] += values[other, k]


@kernel
def _mark_isolated(
    table: np.ndarray, keys: np.ndarray, sums: np.ndarray, isolated: np.ndarray
) -> None:
    for voxel in range(len(keys)):
        count = 0.0
        for step in range(13, 40):
            other = _neighbour(table, keys, voxel, step)
            if other >= 0:
                count += sums[other, 3]
            if count > MAX_OUTLIER_CLUSTER:
                break
        isolated[voxel] = count <= MAX_OUTLIER_CLUSTER
