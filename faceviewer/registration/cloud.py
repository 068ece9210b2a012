"""Turn any mesh or point cloud into evenly spaced points without outliers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.registration.cell_list import CellList
from faceviewer.registration.voxel_grid import voxelise

MIN_SPACING_MM = 1.3
MAX_EDGE_MM = 3.2
SLIVER_RATIO = 4.0  # a triangle this long and this thin leads to a spike, or bridges a gap
MAX_ADDED_POINTS = 600_000
MIN_POINTS = 50
NEIGHBOUR_SLACK = 1.4
MAX_MM = 1e5  # scanners write huge numbers for missing points


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points of shape (N, 3), float32, in millimetres."""

    points: np.ndarray
    known_spacing_mm: float | None = None

    @cached_property
    def _cells(self) -> CellList:
        return CellList(self.points)

    @cached_property
    def spacing_mm(self) -> float:
        """The side of the patch of surface that a point stands for, where points are sparser."""
        if self.known_spacing_mm:
            return self.known_spacing_mm
        sample = self.points[:: max(1, len(self.points) // 300)]
        radius = np.sort(self.nearest(sample, 10)[0][:, -1])[len(sample) * 2 // 3]
        return max(float(radius * np.sqrt(np.pi / 9)), 0.5)

    def nearest(self, points: np.ndarray, count: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return distances and indices, of shape (M, count), or (M,) for one neighbour."""
        squares, indices = self._cells.nearest(points, min(count, len(self.points)))
        wanted = 0 if squares.shape[1] == 1 else slice(None)
        return np.sqrt(squares[:, wanted]), indices[:, wanted]

    def approximate_nearest(
        self, points: np.ndarray, radius_mm: float, count: int = 1
    ) -> np.ndarray:
        """Return neighbours (..., count, 3); arbitrary points where none is within the radius."""
        indices = self._cells.nearest(points.reshape(-1, 3), count, radius_mm, NEIGHBOUR_SLACK)[1]
        return self.points.take(indices, axis=0).reshape(*points.shape[:-1], count, 3)

    def normals_at(self, points: np.ndarray, count: int = 12) -> np.ndarray:
        """Return unit normals (M, 3), of either sign, by PCA of the `count` nearest points."""
        neighbours = self.nearest(points, count)[1]
        normals = np.empty((len(points), 3), np.float32)
        _fit_planes(np.require(self.points, np.float32, ("C", "W")), neighbours, normals)
        return normals

    def cropped(self, centres: np.ndarray, radius_mm: float) -> Cloud:
        """Keep the points near any of `centres`; all, if those are too few to be a surface."""
        near = within(self.points, centres, radius_mm)
        return self._subset(near) if near.sum() >= MIN_POINTS else self

    def downsampled(self, spacing_mm: float) -> Cloud:
        """Average the points in each voxel of this size."""
        return Cloud(voxelise(self.points, spacing_mm).centroids())

    def without_outliers(self) -> tuple[Cloud, np.ndarray]:
        """Split off the isolated points (M, 3), which stand apart from every surface."""
        outlier = voxelise(self.points, 2 * self.spacing_mm).isolated()
        return self._subset(~outlier), self.points.compress(outlier, axis=0)

    def _subset(self, kept: np.ndarray) -> Cloud:
        return self if kept.all() else Cloud(self.points.compress(kept, axis=0), self.spacing_mm)


def within(points: np.ndarray, centres: np.ndarray, radius: float) -> np.ndarray:
    """Tell which `points` (N, 3) lie within `radius` of any of `centres` (..., 3)."""
    points, near = np.require(points, requirements=("C", "W")), np.zeros(len(points), bool)
    for x, y, z in np.reshape(centres, (-1, 3)).tolist():
        _mark_within(points, x, y, z, float(radius), near)
    return near


@kernel
def _mark_within(
    points: np.ndarray, x: float, y: float, z: float, radius: float, near: np.ndarray
) -> None:
    for i in range(len(points)):
        dx, dy, dz = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
        near[i] |= dx * dx + dy * dy + dz * dz < radius * radius


def resample(
    points: np.ndarray,
    triangles: np.ndarray,
    origin: np.ndarray | float = 0,
    mm_per_unit: float = 1,
) -> Cloud:
    """Sample large triangles uniformly, then downsample everything on a voxel grid.

    Parameters
    ----------
    points, triangles : ndarray of shapes (N, 3) and (T, 3)
        T may be zero. The result is in millimetres: ``(points - origin) * mm_per_unit``.
    """
    points = in_millimetres(points, origin, mm_per_unit)
    if len(triangles):
        added = _points_inside(points, np.require(triangles, np.int32, ("C", "W")).view(np.uint32))
        points = np.concatenate([points, added])
    return Cloud(points).downsampled(MIN_SPACING_MM)


def in_millimetres(
    points: np.ndarray, origin: np.ndarray | float, mm_per_unit: float
) -> np.ndarray:
    """Return ``(points - origin) * mm_per_unit`` as float32, with no coordinate beyond `MAX_MM`."""
    points, moved = np.require(points, requirements=("C", "W")), np.empty(points.shape, np.float32)
    _move(points, np.zeros(3) + origin, float(mm_per_unit), moved)
    return moved


@kernel
def _move(points: np.ndarray, origin: np.ndarray, factor: float, moved: np.ndarray) -> None:
    for i in range(len(points)):
        for axis in range(3):
            moved[i, axis] = min(max((points[i, axis] - origin[axis]) * factor, -MAX_MM), MAX_MM)


def _points_inside(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    sample = points[triangles[:: 1 + len(triangles) // 500]]
    median_edge_mm = float(np.median(np.linalg.norm(sample - np.roll(sample, 1, axis=1), axis=2)))
    wanted = np.zeros(len(triangles), np.float32)
    _count_samples(points, triangles, SLIVER_RATIO * median_edge_mm, wanted)
    large = np.flatnonzero(wanted)
    counts = np.ceil(wanted[large] * min(1, MAX_ADDED_POINTS / (1 + wanted.sum()))).astype(int)
    owners = np.repeat(large, counts)
    added = np.empty((len(owners), 3), np.float32)
    _sample_triangles(points, triangles, owners, added)
    return added


@kernel
def _count_samples(
    points: np.ndarray, triangles: np.ndarray, sliver_mm: float, wanted: np.ndarray
) -> None:
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        uu = vv = uv = 0.0
        for axis in range(3):
            u, v = points[b, axis] - points[a, axis], points[c, axis] - points[a, axis]
            uu, vv, uv = uu + u * u, vv + v * v, uv + u * v
        squared = max(uu, vv, uu + vv - 2 * uv)
        if squared > MAX_EDGE_MM**2:
            longest = np.sqrt(squared)
            area = 0.5 * np.sqrt(abs(uu * vv - uv * uv))
            if longest < sliver_mm or longest * longest < 2 * SLIVER_RATIO * area:
                wanted[t] = 2 * area / MIN_SPACING_MM**2 + 0.2 * longest


@kernel
def _sample_triangles(
    points: np.ndarray, triangles: np.ndarray, owners: np.ndarray, added: np.ndarray
) -> None:
    # The R2 low-discrepancy sequence covers each triangle evenly, and the same way every time.
    u = v = 0.0
    for i in range(len(owners)):
        u, v = u + 0.7548776662, v + 0.5698402910
        u, v = u - int(u), v - int(v)
        s, t = (1 - u, 1 - v) if u + v > 1 else (u, v)
        a, b, c = triangles[owners[i], 0], triangles[owners[i], 1], triangles[owners[i], 2]
        for axis in range(3):
            added[i, axis] = (
                (1 - s - t) * points[a, axis] + s * points[b, axis] + t * points[c, axis]
            )


@kernel
def _fit_planes(points: np.ndarray, neighbours: np.ndarray, normals: np.ndarray) -> None:
    count = neighbours.shape[1]
    for i in range(len(neighbours)):
        sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0
        for k in range(1, count):
            j, first = neighbours[i, k], neighbours[i, 0]
            x = points[j, 0] - points[first, 0]
            y = points[j, 1] - points[first, 1]
            z = points[j, 2] - points[first, 2]
            sx, sy, sz, xx, yy, zz = sx + x, sy + y, sz + z, xx + x * x, yy + y * y, zz + z * z
            xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
        xx, yy, zz = xx - sx * sx / count, yy - sy * sy / count, zz - sz * sz / count
        xy, xz, yz = xy - sx * sy / count, xz - sx * sz / count, yz - sy * sz / count
        normals[i, 0], normals[i, 1], normals[i, 2] = smallest_eigenvector(xx, yy, zz, xy, xz, yz)


@kernel
def smallest_eigenvector(
    xx: float, yy: float, zz: float, xy: float, xz: float, yz: float
) -> tuple[float, float, float]:
    """Return a scatter matrix's axis of least variance, by power iteration on its adjugate."""
    xx, yy, zz = xx + 1e-3, yy + 2e-3, zz + 3e-3  # points in a line still get a normal
    a, b, c = yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy
    ab, ac, bc = xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - yz * xx
    u, v, w = (a, ab, ac) if a >= b and a >= c else (ab, b, bc) if b >= c else (ac, bc, c)
    for _ in range(5):
        u, v, w = a * u + ab * v + ac * w, ab * u + b * v + bc * w, ac * u + bc * v + c * w
    length = np.sqrt(u * u + v * v + w * w)
    return u / length, v / length, w / length
