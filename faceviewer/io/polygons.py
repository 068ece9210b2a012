"""Cut polygons and strips into triangles."""

from __future__ import annotations

import numpy as np

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import MAX_TRIANGLES, check_count
from faceviewer.io.meshes import check_indices, owned, places_within


def triangulate(
    points: np.ndarray, corners: np.ndarray, sizes: np.ndarray, values: np.ndarray | None = None
) -> np.ndarray:
    """Cut polygons, convex or not, into triangles that wind as they do.

    Parameters
    ----------
    points : ndarray of shape (N, 3)
    corners : ndarray of shape (C,)
        Indices into `points`, polygon after polygon.
    sizes : ndarray of shape (P,)
        How many corners each polygon has. One of n gives n - 2 triangles, or none.
    values : ndarray of shape (C,)
        Integers to return in place of `corners`, such as indices of texture coordinates.

    Returns
    -------
    ndarray of shape (M, 3)
    """
    if (sizes == 3).all():
        return (corners if values is None else values).reshape(-1, 3)
    from faceviewer.io.polygon_fans import fill_fans  # Loads numba, which triangles do without.

    check_indices(corners, len(points))
    points, corners, sizes = owned(points, float), owned(corners, np.int32), owned(sizes, np.int32)
    values = corners if values is None else owned(values, np.int32)
    count = int(triangle_counts(sizes).sum())
    check_count(count, "triangles", MAX_TRIANGLES)
    triangles, concave = np.empty((count, 3), np.int32), np.empty((len(sizes), 3), np.int64)
    concave_count = fill_fans(points, corners, sizes, values, triangles, concave)
    for start, size, row in concave[:concave_count].tolist():
        places = _clip_ears(points[corners[start : start + size]])
        triangles[row : row + size - 2] = values[start + places]
    return triangles


def _clip_ears(outline: np.ndarray) -> np.ndarray:
    """Triangulate one polygon (n, 3) by ear clipping, as seen along its normal."""
    from mapbox_earcut import triangulate_float64

    outline = outline - outline[0]
    normal = np.cross(outline[:-1], outline[1:]).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    flat = np.ascontiguousarray(outline[:, [(axis + 1) % 3, (axis + 2) % 3]])
    ears = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears.T]
    if np.cross(b - a, c - a).sum(axis=0) @ normal < 0:
        ears = ears[:, ::-1]
    places = np.zeros((len(outline) - 2, 3), np.int64)  # Corners in line leave empty triangles.
    places[: len(ears)] = ears[: len(places)]
    return places


def unstrip(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Cut strips, given as `triangulate` takes polygons, into triangles that wind alike."""
    counts = triangle_counts(sizes)
    check_count(int(counts.sum()), "triangles", MAX_TRIANGLES)
    places = places_within(counts)
    first, odd = np.repeat(np.cumsum(sizes) - sizes, counts) + places, places % 2
    a, b, c = corners[first + odd], corners[first + 1 - odd], corners[first + 2]
    return np.stack([a, b, c], axis=1)[(a != b) & (b != c) & (a != c)]  # Repeats join strips.


def triangle_counts(sizes: np.ndarray) -> np.ndarray:
    return np.maximum(sizes.astype(np.int64) - 2, 0)


def split_at_negatives(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners and sizes of runs that are each closed by -1, but perhaps the last."""
    indices = np.fmin(indices, 2**31 - 1, dtype=float).clip(-1).astype(np.int32)
    sizes = np.diff(np.flatnonzero(indices < 0), prepend=-1, append=len(indices)) - 1
    return indices[indices >= 0], sizes[sizes > 0]


def sizes_between(offsets: np.ndarray, total: int) -> np.ndarray:
    """Turn the P + 1 offsets of polygons among `total` corners into their P sizes."""
    sizes = np.subtract(offsets[1:], offsets[:-1], dtype=np.int64, casting="unsafe")
    if sizes.view(np.uint64).max(initial=0) > total or sizes.sum() != total:
        raise BadContent("its faces do not add up to its corners")
    return sizes
