"""Rows that hold lists of varying length, as the polygons of PLY, OFF and VTK do."""

from __future__ import annotations

import numpy as np

from faceviewer.io.failures import cut_short, too_long
from faceviewer.io.meshes import places_within
from faceviewer.io.tokens import compiled


def walk_rows(
    data: np.ndarray, start: int, rows: int, layout: list[tuple[int, int]], big_endian: bool = False
) -> tuple[np.ndarray, np.ndarray, int]:
    """Step through rows that hold lists of varying length.

    Parameters
    ----------
    data : ndarray
        Bytes, or numbers already parsed. All places and sizes count its items.
    layout
        For each of a row's P fields, the size of its count (0 if not a list) and of one value.

    Returns
    -------
    Where each field's values start (P, rows), how many there are (P, rows), and the end.
    """
    if rows * len(layout) > len(data) - start:
        raise cut_short()
    starts, counts = np.empty((2, len(layout), rows), np.int64)
    end = _walk(data, start, np.array(layout, np.int64), big_endian, starts, counts)
    if end < 0:
        raise cut_short()
    return starts, counts, end


def read_polygons(numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Split `count` rows of "size, corners" into corners and sizes."""
    if len(numbers) == 4 * count and (numbers[::4] == 3).all():
        return numbers.reshape(count, 4)[:, 1:].ravel(), np.full(count, 3)
    starts, sizes, end = walk_rows(numbers.astype(float), 0, count, [(1, 1)])
    if end < len(numbers):
        raise too_long()
    return numbers[np.repeat(starts[0], sizes[0]) + places_within(sizes[0])], sizes[0]


@compiled
def _walk(
    data: np.ndarray,
    i: int,
    layout: np.ndarray,
    big_endian: bool,
    starts: np.ndarray,
    counts: np.ndarray,
) -> int:
    for row in range(starts.shape[1]):
        for field in range(len(layout)):
            count_size, value_size = layout[field, 0], layout[field, 1]
            if i + count_size > len(data):
                return -1
            count = 0.0 if count_size else 1.0
            for k in range(count_size):
                count = count * 256 + data[i + (k if big_endian else count_size - 1 - k)]
            if not 0 <= count <= len(data):
                return -1
            starts[field, row], counts[field, row] = i + count_size, int(count)
            i += count_size + int(count) * value_size
    return i if i <= len(data) else -1
