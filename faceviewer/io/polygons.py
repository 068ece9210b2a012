"""Read the polygon lists of PLY, OFF, VTK and VRML, and triangulate them."""

from __future__ import annotations

import numpy as np
from mapbox_earcut import triangulate_float64

from faceviewer.io.failures import FormatError, too_long, truncated
from faceviewer.io.limits import MAX_TRIANGLES, check_count
from faceviewer.io.meshes import as_contiguous, check_indices, ragged_arange


def triangulate(
    points: np.ndarray, corners: np.ndarray, sizes: np.ndarray, values: np.ndarray | None = None
) -> np.ndarray:
    """Cut polygons into triangles that wind as they do: as fans, or else by ear clipping.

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

    from faceviewer.io.mesh_loops import fill_fans  # spares triangle meshes numba

    check_indices(corners, len(points))
    points = as_contiguous(points, float)
    corners, sizes = as_contiguous(corners, np.int32), as_contiguous(sizes, np.int32)
    values = corners if values is None else as_contiguous(values, np.int32)
    count = int(triangle_counts(sizes).sum())
    check_count(count, "triangles", MAX_TRIANGLES)
    triangles = np.empty((count, 3), np.int32)
    for start, size, row in fill_fans(points, corners, sizes, values, triangles).tolist():
        local = _clip_ears(points[corners[start : start + size]])
        triangles[row : row + size - 2] = values[start + local]
    return triangles


def _clip_ears(outline: np.ndarray) -> np.ndarray:
    """Triangulate one polygon (n, 3) by ear clipping, as seen along its normal."""
    outline = outline - outline[0]
    normal = np.cross(outline[:-1], outline[1:]).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    flat = np.ascontiguousarray(outline[:, [(axis + 1) % 3, (axis + 2) % 3]])
    ears = triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3)
    a, b, c = outline[ears.T]
    if np.cross(b - a, c - a).sum(axis=0) @ normal < 0:
        ears = ears[:, ::-1]
    local = np.zeros((len(outline) - 2, 3), np.int64)  # Corners in line leave empty triangles.
    local[: len(ears)] = ears[: len(local)]
    return local


def unstripify(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Cut strips, given as `triangulate` takes polygons, into triangles (M, 3) that wind alike."""
    counts = triangle_counts(sizes)
    check_count(int(counts.sum()), "triangles", MAX_TRIANGLES)
    local = ragged_arange(counts)
    first, odd = np.repeat(np.cumsum(sizes) - sizes, counts) + local, local % 2
    a, b, c = corners[first + odd], corners[first + 1 - odd], corners[first + 2]
    return np.stack([a, b, c], axis=1)[(a != b) & (b != c) & (a != c)]  # Repeats join strips.


def triangle_counts(sizes: np.ndarray) -> np.ndarray:
    return np.maximum(sizes.astype(np.int64) - 2, 0)


def split_at_negatives(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the corners and sizes of runs that are each closed by -1, but perhaps the last."""
    indices = np.fmin(indices, 2**31 - 1, dtype=float).clip(-1).astype(np.int32)
    sizes = np.diff(np.flatnonzero(indices < 0), prepend=-1, append=len(indices)) - 1
    return indices[indices >= 0], sizes[sizes > 0]


def sizes_from_offsets(offsets: np.ndarray, total: int) -> np.ndarray:
    """Turn the P + 1 offsets of polygons among `total` corners into their P sizes."""
    sizes = np.subtract(offsets[1:], offsets[:-1], dtype=np.int64, casting="unsafe")
    if sizes.view(np.uint64).max(initial=0) > total or sizes.sum() != total:
        raise FormatError("its faces do not add up to its corners")
    return sizes


def walk_rows(
    data: np.ndarray, start: int, rows: int, layout: list[tuple[int, int]], big_endian: bool = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Step through rows that hold lists of varying length.

    Parameters
    ----------
    data : ndarray
        Bytes, or numbers already parsed. All offsets and sizes count its items.
    layout
        For each of a row's P fields, the size of its count (0 if not a list) and of one value.

    Returns
    -------
    Where each field's values start (P, rows), how many there are (P, rows), and the end.
    """
    from faceviewer.io.mesh_loops import fill_row_offsets  # spares triangle meshes numba

    if rows * len(layout) > len(data) - start:
        raise truncated()
    runs = np.empty((2, len(layout), rows), np.int64)
    end = fill_row_offsets(data, start, np.array(layout, np.int64), big_endian, runs)
    if end < 0:
        raise truncated()
    return runs[0], runs[1], end


def read_polygons(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Split `count` rows of "size, corners" into corners and sizes."""
    if len(numbers) == 4 * count and (numbers[::4] == 3).all():
        return numbers.reshape(count, 4)[:, 1:].ravel(), np.full(count, 3)
    starts, sizes, end = walk_rows(numbers.astype(float), 0, count, [(1, 1)])
    if end < len(numbers):
        raise too_long()
    return numbers[np.repeat(starts[0], sizes[0]) + ragged_arange(sizes[0])], sizes[0]
