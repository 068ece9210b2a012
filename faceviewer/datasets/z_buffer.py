"""Rasterise triangles, as a simulated sensor sees them."""

from __future__ import annotations

import math

import numpy as np

from faceviewer.core.compiled import kernel


@kernel
def z_buffer(
    pixels: np.ndarray, z: np.ndarray, triangles: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the greatest z at each pixel, NaN where there is none, and the triangle that has it.

    Parameters
    ----------
    pixels : ndarray of shape (N, 2)
        Each vertex's column and row.
    z : ndarray of shape (N,)
        Interpolated linearly across the picture, so under perspective it is one over the depth.
    triangles : ndarray of shape (T, 3)
    shape : rows, columns
    """
    nearest, seen = np.full(shape, np.nan), np.zeros(shape, np.int64)
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        ax, bx, cx = pixels[a, 0], pixels[b, 0], pixels[c, 0]
        ay, by, cy = pixels[a, 1], pixels[b, 1], pixels[c, 1]
        ux, uy, vx, vy = bx - ax, by - ay, cx - ax, cy - ay
        area = ux * vy - uy * vx
        if not abs(area) > 0:
            continue
        top, bottom = math.ceil(min(ay, by, cy)), math.floor(max(ay, by, cy))
        left, right = math.ceil(min(ax, bx, cx)), math.floor(max(ax, bx, cx))
        for row in range(max(top, 0), min(bottom + 1, shape[0])):
            for column in range(max(left, 0), min(right + 1, shape[1])):
                dx, dy = column - ax, row - ay
                s, t = dx * vy - dy * vx, dy * ux - dx * uy
                if min(s * area, t * area) < 0:  # Most pixels are spared the divisions.
                    continue
                s, t = s / area, t / area
                if s + t <= 1:
                    depth = z[a] + s * (z[b] - z[a]) + t * (z[c] - z[a])
                    if not depth < nearest[row, column]:
                        nearest[row, column], seen[row, column] = depth, triangle
    return nearest, seen
