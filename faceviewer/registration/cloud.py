"""Turn any mesh or point cloud into evenly spaced points without strays."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.compute import kernel

FINEST_SPACING_MM = 1.3
LONGEST_BARE_EDGE_MM = 3.2
NEEDLE_RATIO = 4.0  # a triangle this long and this thin leads to a spike, or bridges a gap
MOST_ADDED_POINTS = 600_000
LARGEST_STRAY_CLUSTER = 4
FEWEST_POINTS = 50
FARTHEST_MM = 1e5  # scanners write huge numbers for missing points
_AXIS_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points of shape (N, 3), float32, in millimetres."""

    points: np.ndarray

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(np.ascontiguousarray(self.points, np.float32))

    @cached_property
    def spacing_mm(self) -> float:
        """The side of the patch of surface that a point stands for, where points are sparser."""
        sample = self.points[:: max(1, len(self.points) // 300)]
        reach = np.sort(self.nearest(sample, 10)[0][:, -1])[len(sample) * 2 // 3]
        return max(float(reach * np.sqrt(np.pi / 9)), 0.5)

    def nearest(self, points: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return distances and indices, of shape (M, count), or (M,) for one neighbour."""
        queries = np.ascontiguousarray(points, np.float32)
        return self._tree.query(queries, min(count, len(self.points)))

    def normals_at(self, points: np.ndarray, count: int = 12) -> np.ndarray:
        """Return the surface's unit normal, of either sign, near each of `points`."""
        around = self.points[self.nearest(points, count)[1]]
        around = around - around.mean(axis=1, keepdims=True)
        return np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][..., 0]

    def within(self, centres: np.ndarray, radius_mm: float) -> Cloud:
        """Keep the points near any of `centres`; all, if those are too few to be a surface."""
        near = np.zeros(len(self.points), bool)
        for centre in np.unique(np.reshape(centres, (-1, 3)).astype(np.float32), axis=0):
            spokes = self.points - centre
            near |= np.einsum("ij,ij->i", spokes, spokes) < radius_mm**2
        return Cloud(self.points.compress(near, axis=0)) if near.sum() >= FEWEST_POINTS else self

    def thinned(self, spacing_mm: float) -> Cloud:
        """Average the points in each cube of this size."""
        return Cloud(_average_cells(self.points, spacing_mm))

    def without_strays(self) -> tuple[Cloud, np.ndarray]:
        """Split off the specks that stand apart from every surface."""
        stray = _isolated(self.points, 2 * self.spacing_mm)
        return Cloud(self.points[~stray]), self.points[stray]


def resample(
    points: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray | float = 0,
    mm_per_unit: float = 1,
) -> Cloud:
    """Add points inside large triangles, and merge points that crowd together."""
    points = np.clip((points - origin) * mm_per_unit, -FARTHEST_MM, FARTHEST_MM)
    points = np.ascontiguousarray(points, np.float32)
    wanted = _points_wanted(points, triangles)
    large = np.flatnonzero(wanted)
    if len(large):
        counts = np.ceil(wanted[large] * min(1, MOST_ADDED_POINTS / wanted.sum())).astype(int)
        a, b, c = points[np.repeat(triangles[large], counts, axis=0)].transpose(1, 0, 2)
        # A low-discrepancy sequence covers each triangle evenly, and the same way every time.
        uv = (np.arange(len(a))[:, None] * (0.7548776662, 0.5698402910)) % 1
        uv = np.where(uv.sum(axis=1, keepdims=True) > 1, 1 - uv, uv).astype(np.float32)
        points = np.concatenate([points, a + uv[:, :1] * (b - a) + uv[:, 1:] * (c - a)])
    return Cloud(points).thinned(FINEST_SPACING_MM)


def _points_wanted(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    wanted = np.zeros(len(triangles), np.float32)
    if len(triangles):
        sample = points[triangles[:: 1 + len(triangles) // 500]]
        usual_mm = float(np.median(np.linalg.norm(sample - np.roll(sample, 1, axis=1), axis=2)))
        _size_up(points, np.require(triangles, np.int32, "CW"), NEEDLE_RATIO * usual_mm, wanted)
    return wanted


@kernel
def _size_up(
    points: np.ndarray, triangles: np.ndarray, needle_mm: float, wanted: np.ndarray
) -> None:
    for t in range(len(triangles)):
        uu = vv = uv = 0.0
        for axis in range(3):
            u = points[triangles[t, 1], axis] - points[triangles[t, 0], axis]
            v = points[triangles[t, 2], axis] - points[triangles[t, 0], axis]
            uu, vv, uv = uu + u * u, vv + v * v, uv + u * v
        longest = np.sqrt(max(uu, vv, uu + vv - 2 * uv))
        if longest > LONGEST_BARE_EDGE_MM:
            area = 0.5 * np.sqrt(abs(uu * vv - uv * uv))
            if longest < needle_mm or longest * longest < 2 * NEEDLE_RATIO * area:
                wanted[t] = 2 * area / FINEST_SPACING_MM**2 + 0.2 * longest


def _cells(points: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a hash table of the occupied cubes, their keys, and each point's cube."""
    table = np.full(1 << (2 * len(points)).bit_length(), -1, np.int32)
    keys, members = np.empty(len(points), np.int64), np.empty(len(points), np.int32)
    count = _hash_cells(np.require(points, np.float32, "CW"), 1 / size, table, keys, members)
    return table, keys[:count], members


def _average_cells(points: np.ndarray, size: float) -> np.ndarray:
    members = _cells(points, size)[2].astype(np.intp)
    counts = np.bincount(members)
    means = np.empty((len(counts), 3), np.float32)
    for axis in range(3):
        means[:, axis] = np.bincount(members, points[:, axis]) / counts
    return means


def _isolated(points: np.ndarray, size: float) -> np.ndarray:
    table, keys, members = _cells(points, size)
    alone = np.zeros(len(keys), bool)
    _mark_lonely_cells(table, keys, np.bincount(members), alone)
    return alone[members]


@kernel
def _slot(table: np.ndarray, keys: np.ndarray, key: int) -> int:
    slot = ((key * 0x2545F4914F6CDD1D) >> 36) & (len(table) - 1)
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _hash_cells(
    points: np.ndarray, per_mm: float, table: np.ndarray, keys: np.ndarray, members: np.ndarray
) -> int:
    count = 0
    for i in range(len(points)):
        key = 0
        for axis in range(3):
            key = key * _AXIS_CELLS + int(points[i, axis] * per_mm + _AXIS_CELLS / 2) % _AXIS_CELLS
        slot = _slot(table, keys, key)
        if table[slot] < 0:
            table[slot], keys[count] = count, key
            count += 1
        members[i] = table[slot]
    return count


@kernel
def _mark_lonely_cells(
    table: np.ndarray, keys: np.ndarray, counts: np.ndarray, alone: np.ndarray
) -> None:
    for cell in range(len(keys)):
        company = 0
        for step in range(13, 40):  # from the cube itself through its 26 neighbours
            x, y, z = step // 9 % 3 - 1, step // 3 % 3 - 1, step % 3 - 1
            other = table[_slot(table, keys, keys[cell] + (x * _AXIS_CELLS + y) * _AXIS_CELLS + z)]
            if other >= 0:
                company += counts[other]
            if company > LARGEST_STRAY_CLUSTER:
                break
        alone[cell] = company <= LARGEST_STRAY_CLUSTER
