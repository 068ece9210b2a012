"""Range images: a point in each cell of a grid, joined to its neighbours."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numba import njit

from faceviewer.io.meshes import NO_MEASUREMENT, make_scan, owned
from faceviewer.io.textures import make_texture
from faceviewer.scan import Scan, Units

LONGEST_EDGE = 7.0  # in typical steps between cells; anything longer spans a jump in depth


def grid_scan(
    xyz: np.ndarray,
    valid: np.ndarray | None = None,
    *,
    units: Units | None = None,
    colours: np.ndarray | None = None,
    picture: Path | None = None,
    uv: np.ndarray | None = None,
) -> Scan:
    """Make a mesh of a range image.

    Parameters
    ----------
    xyz : ndarray of shape (3, rows, columns)
    valid : ndarray of shape (rows, columns)
        The cells that were measured. Those that hold NaN never are.
    colours : ndarray of shape (rows, columns, 3)
    picture, uv
        A picture, and each cell's place in it (2, rows, columns). Without `uv` the picture
        covers the grid cell for cell.
    """
    rows, columns = xyz.shape[1:]
    valid = np.ones((rows, columns), bool) if valid is None else owned(valid, bool)
    points, numbers = _gather(owned(xyz, np.float64), valid)
    triangles = _join(points, numbers, LONGEST_EDGE * _typical_step(points, numbers))
    texture = None
    if picture is not None:
        cells = np.flatnonzero(numbers >= 0)
        if uv is None:
            places = [(cells % columns + 0.5) / columns, 1 - (cells // columns + 0.5) / rows]
        else:
            places = list(uv.reshape(2, -1)[:, cells])
        texture = make_texture(np.stack(places, axis=1), triangles, [picture])
    colours = None if colours is None else colours[numbers >= 0]
    return make_scan(points, triangles, colours, texture, units)


def _typical_step(points: np.ndarray, numbers: np.ndarray) -> float:
    """Return the median distance between neighbours, along whichever axis has the longer."""
    every = max(round(len(points) ** 0.5 / 16), 1)
    medians = [0.0]
    for lines in (numbers[::every], numbers.T[::every]):
        first, second = lines[:, :-1], lines[:, 1:]
        both = (first >= 0) & (second >= 0)
        if both.any():
            steps = np.linalg.norm(points[first[both]] - points[second[both]], axis=1)
            medians.append(float(np.median(steps)))
    return max(medians)


@njit(cache=True, nogil=True)
def _gather(xyz: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the measured points, and each cell's index among them or -1."""
    points, numbers, count = np.empty((valid.sum(), 3)), np.empty(valid.shape, np.int32), 0
    for row in range(valid.shape[0]):
        for column in range(valid.shape[1]):
            numbers[row, column] = -1
            if valid[row, column]:
                x, y, z = xyz[0, row, column], xyz[1, row, column], xyz[2, row, column]
                if abs(x) + abs(y) + abs(z) < NO_MEASUREMENT:
                    points[count, 0], points[count, 1], points[count, 2] = x, y, z
                    numbers[row, column] = count
                    count += 1
    return points[:count], numbers


@njit(cache=True, nogil=True)
def _join(points: np.ndarray, numbers: np.ndarray, longest: float) -> np.ndarray:
    def near(i: int, j: int) -> bool:
        x, y = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
        return x * x + y * y + (points[i, 2] - points[j, 2]) ** 2 <= longest * longest

    triangles, count = np.empty((2 * len(points), 3), np.int32), 0
    for row in range(numbers.shape[0] - 1):
        for column in range(numbers.shape[1] - 1):
            a, b = numbers[row, column], numbers[row + 1, column]
            c, d = numbers[row + 1, column + 1], numbers[row, column + 1]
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
