"""Nearest neighbours on a surface, by a cell list.

Registration asks for neighbours of points that lie close to an evenly sampled surface. There a
uniform grid is built and searched several times faster than a k-d tree.
"""

from __future__ import annotations

import numpy as np

from faceviewer.core.compiled import kernel, vector_kernel

POINTS_PER_CELL = 10
MAX_CELLS = (512, 512, 32)  # cells along z are searched as one run, so they may be coarse
BOX_SAMPLES, BOX_MARGIN = 256, 3


class CellList:
    """Points (N, 3), sorted into the cells of a box. Strays count as in the box's outer cells."""

    def __init__(self, points: np.ndarray) -> None:
        points = np.require(points, np.float32, ("C", "W"))
        sample = np.sort(points[:: 1 + len(points) // BOX_SAMPLES], axis=0).astype(float)
        margin = BOX_MARGIN if len(points) > BOX_SAMPLES else 0
        extents = sample[-1 - margin] - sample[margin] + 1e-6
        side = np.sqrt(np.sort(extents)[1:].prod() * POINTS_PER_CELL / len(points))
        self._shape = np.minimum(extents // side + 1, MAX_CELLS).astype(np.int64)
        self._box = np.array([sample[margin], self._shape / extents], np.float32)
        self._starts = np.zeros(self._shape.prod() + 2, np.uint32)
        self._sorted = np.empty_like(points)
        self._order, cells = np.empty((2, len(points)), np.uint32)
        _sort(points, self._box, self._shape, cells, self._starts, self._order, self._sorted)

    def nearest(
        self, queries: np.ndarray, count: int, radius: float = np.inf, slack: float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return squared distances and indices (M, count), nearest first, of `queries` (M, 3).

        Where no more lie within `radius`, the distance is that and the index 0. A neighbour may be
        up to `slack` times further than the true one.
        """
        queries = np.require(queries, np.float32, ("C", "W"))
        squares = np.full((len(queries), count), radius**2, np.float32)
        indices = np.zeros((len(queries), count), np.uint32)
        grid = self._box, self._shape, self._starts, self._order, self._sorted
        _search(queries, *grid, np.float32(slack**-2), squares, indices)
        return squares, indices


@kernel
def _place(value: np.float32, low: np.float32, per_unit: np.float32, cells: int) -> np.float32:
    """Return a coordinate in cells, held within the box."""
    place, top = (value - low) * per_unit, np.float32(cells - 0.001)
    return top if place > top else place if place > 0 else np.float32(0)


@kernel
def _sort(
    points: np.ndarray,
    box: np.ndarray,
    shape: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    ordered: np.ndarray,
) -> None:
    """Counting sort. Cell c then holds ``starts[c]:starts[c + 1]``."""
    for i in range(len(points)):
        cell = 0
        for axis in range(3):
            place = _place(points[i, axis], box[0, axis], box[1, axis], shape[axis])
            cell = cell * shape[axis] + int(place)
        cells[i] = cell
        starts[cells[i] + 2] += 1
    total = 0
    for cell in range(len(starts)):
        total += starts[cell]
        starts[cell] = total
    for i in range(len(points)):
        at = starts[cells[i] + 1]
        starts[cells[i] + 1], order[at] = at + 1, i
        for axis in range(3):
            ordered[at, axis] = points[i, axis]


@kernel
def _outwards(place: np.float32, step: int) -> tuple[int, np.float32]:
    """Return the `step`-th nearest cell along an axis, and the gap to it, in cells."""
    own = int(place)
    within = place - np.float32(own)
    if step == 0:
        return own, np.float32(0)
    away = (step + 1) >> 1
    if (within < 0.5) == (step & 1 == 1):
        return own - away, np.float32(away - 1) + within
    return own + away, np.float32(away) - within


@vector_kernel
def _search(
    queries: np.ndarray,
    box: np.ndarray,
    shape: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    points: np.ndarray,
    share: np.float32,
    squares: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Visit columns of cells outwards from each query, while one could hold a nearer point."""
    nx, ny, nz, last = shape[0], shape[1], shape[2], np.uint32(squares.shape[1] - 1)
    width, height, per_depth = np.float32(1 / box[1, 0]), np.float32(1 / box[1, 1]), box[1, 2]
    for q in range(len(queries)):
        x, y, z, worst = queries[q, 0], queries[q, 1], queries[q, 2], squares[q, last]
        at_x, at_y = _place(x, box[0, 0], box[1, 0], nx), _place(y, box[0, 1], box[1, 1], ny)
        for step_x in range(2 * nx):
            i, gap_x = _outwards(at_x, step_x)
            across = (gap_x * width) * (gap_x * width)
            if across >= share * worst:
                break
            for step_y in range(2 * ny if 0 <= i < nx else 0):
                j, gap_y = _outwards(at_y, step_y)
                left = share * worst - across - (gap_y * height) * (gap_y * height)
                if left <= 0:
                    break
                if not 0 <= j < ny:
                    continue
                column, reach = (i * ny + j) * nz, np.sqrt(left)
                first = column + int(_place(z - reach, box[0, 2], per_depth, nz))
                end = column + int(_place(z + reach, box[0, 2], per_depth, nz)) + 1
                for p in range(starts[np.uint32(first)], starts[np.uint32(end)]):
                    dx, dy, dz = points[p, 0] - x, points[p, 1] - y, points[p, 2] - z
                    square = dx * dx + dy * dy + dz * dz
                    if square < worst:
                        k = last
                        while k > 0 and squares[q, np.uint32(k - 1)] > square:
                            squares[q, k] = squares[q, np.uint32(k - 1)]
                            indices[q, k] = indices[q, np.uint32(k - 1)]
                            k = np.uint32(k - 1)
                        squares[q, k], indices[q, k] = square, order[p]
                        worst = squares[q, last]
