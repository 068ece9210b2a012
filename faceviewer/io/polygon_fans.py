"""The compiled loop that cuts polygons into fans, and notices where a fan would spill out."""

from __future__ import annotations

import numpy as np

from faceviewer.io.tokens import compiled, inlined

Vector = tuple[float, float, float]


@compiled
def fill_fans(
    points: np.ndarray,
    corners: np.ndarray,
    sizes: np.ndarray,
    values: np.ndarray,
    triangles: np.ndarray,
    concave: np.ndarray,
) -> int:
    """Fill `triangles` with `values`, and return how many rows of `concave` were filled.

    Those are the first corner, size and first triangle of each polygon that no fan was found for.
    """
    start = row = concave_count = 0
    for size in sizes:
        apex = 0
        if size > 3 and _fan_folds(points, corners, start, size, 0):
            if size == 4:
                apex = 0 if _fan_folds(points, corners, start, size, 1) else 1
            else:
                concave[concave_count, 0], concave[concave_count, 1] = start, size
                concave[concave_count, 2] = row
                concave_count += 1
        for k in range(apex + 1, apex + size - 1):
            triangles[row, 0], triangles[row, 1] = values[start + apex], values[start + k]
            triangles[row, 2] = values[start + (k + 1 if k + 1 < size else 0)]
            row += 1
        start += size
    return concave_count


@inlined
def _fan_folds(points: np.ndarray, corners: np.ndarray, start: int, size: int, apex: int) -> bool:
    """Tell whether a triangle of the fan about `apex` faces against the polygon as a whole."""
    x = y = z = 0.0
    for k in range(apex + 1, apex + size - 1):
        normal = _normal(points, corners, start, size, apex, k)
        x, y, z = x + normal[0], y + normal[1], z + normal[2]
    for k in range(apex + 1, apex + size - 1):
        normal = _normal(points, corners, start, size, apex, k)
        if x * normal[0] + y * normal[1] + z * normal[2] < 0:
            return True
    return False


@inlined
def _normal(
    points: np.ndarray, corners: np.ndarray, start: int, size: int, apex: int, k: int
) -> Vector:
    origin = np.uint32(corners[start + apex])
    a = _edge(points, origin, np.uint32(corners[start + k]))
    b = _edge(points, origin, np.uint32(corners[start + (k + 1 if k + 1 < size else 0)]))
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inlined
def _edge(points: np.ndarray, i: int, j: int) -> Vector:
    return points[j, 0] - points[i, 0], points[j, 1] - points[i, 1], points[j, 2] - points[i, 2]
