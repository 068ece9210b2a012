"""The compiled loops that make triangles of range images, and of polygon lists."""

from __future__ import annotations

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.io.meshes import NO_MEASUREMENT


@kernel
def grid_vertices(xyz: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the measured points, and each cell's index among them or -1."""
    points, indices, count = np.empty((valid.sum(), 3)), np.empty(valid.shape, np.int32), 0
    for row in range(valid.shape[0]):
        for column in range(valid.shape[1]):
            indices[row, column] = -1
            if valid[row, column]:
                x, y, z = xyz[0, row, column], xyz[1, row, column], xyz[2, row, column]
                if abs(x) + abs(y) + abs(z) < NO_MEASUREMENT:
                    points[count, 0], points[count, 1], points[count, 2] = x, y, z
                    indices[row, column] = count
                    count += 1
    return points[:count], indices


@kernel
def grid_triangles(points: np.ndarray, indices: np.ndarray, max_edge: float) -> np.ndarray:
    """Return two triangles (M, 3) for each square of cells, but none with too long an edge."""

    def near(i: int, j: int) -> bool:
        x, y = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
        return x * x + y * y + (points[i, 2] - points[j, 2]) ** 2 <= max_edge * max_edge

    triangles, count = np.empty((2 * len(points), 3), np.int32), 0
    for row in range(indices.shape[0] - 1):
        for column in range(indices.shape[1] - 1):
            a, b = indices[row, column], indices[row + 1, column]
            c, d = indices[row + 1, column + 1], indices[row, column + 1]
            if a < 0 or c < 0:  # Cut along the other diagonal, to keep the triangle that is left.
                a, b, c, d = b, c, d, a
            if a < 0 or c < 0 or not near(a, c):
                continue
            if b >= 0 and near(a, b) and near(b, c):
                triangles[count, 0], triangles[count, 1], triangles[count, 2] = a, b, c
                count += 1
            if d >= 0 and near(a, d) and near(d, c):
                triangles[count, 0], triangles[count, 1], triangles[count, 2] = a, c, d
                count += 1
    return triangles[:count]


@kernel
def fill_fans(
    points: np.ndarray, corners: np.ndarray, sizes: np.ndarray, values: np.ndarray, out: np.ndarray
) -> np.ndarray:
    """Fill `out` (M, 3) with the `values` of a fan for each polygon.

    Returns the first corner, size and first triangle (K, 3) of each polygon whose fan folds over.
    """

    def edge(i: int, j: int) -> tuple[float, float, float]:
        a, b = np.uint32(corners[i]), np.uint32(corners[j])
        return points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]

    def normal(start: int, size: int, apex: int, k: int) -> tuple[float, float, float]:
        a = edge(start + apex, start + k)
        b = edge(start + apex, start + (k + 1 if k + 1 < size else 0))
        return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]

    def folds(start: int, size: int, apex: int) -> bool:
        """Tell whether a triangle of the fan about `apex` faces against the polygon as a whole."""
        x = y = z = 0.0
        for k in range(apex + 1, apex + size - 1):
            n = normal(start, size, apex, k)
            x, y, z = x + n[0], y + n[1], z + n[2]
        for k in range(apex + 1, apex + size - 1):
            n = normal(start, size, apex, k)
            if x * n[0] + y * n[1] + z * n[2] < 0:
                return True
        return False

    concave = np.empty((len(sizes), 3), np.int64)
    start = row = count = 0
    for size in sizes:
        apex = 0
        if size > 3 and folds(start, size, 0):
            if size == 4:
                apex = 0 if folds(start, size, 1) else 1
            else:
                concave[count, 0], concave[count, 1], concave[count, 2] = start, size, row
                count += 1
        for k in range(apex + 1, apex + size - 1):
            out[row, 0], out[row, 1] = values[start + apex], values[start + k]
            out[row, 2] = values[start + (k + 1 if k + 1 < size else 0)]
            row += 1
        start += size
    return concave[:count]


@kernel
def fill_row_offsets(
    data: np.ndarray, i: int, layout: np.ndarray, big_endian: bool, out: np.ndarray
) -> int:
    """Fill `out` (2, P, rows) as `polygons.walk_rows` describes; return the end, or -1."""
    for row in range(out.shape[2]):
        for field in range(len(layout)):
            count_size, value_size = layout[field, 0], layout[field, 1]
            if i + count_size > len(data):
                return -1
            count = 0.0 if count_size else 1.0
            for k in range(count_size):
                count = count * 256 + data[i + (k if big_endian else count_size - 1 - k)]
            if not 0 <= count <= len(data):
                return -1
            out[0, field, row], out[1, field, row] = i + count_size, int(count)
            i += count_size + int(count) * value_size
    return i if i <= len(data) else -1
