"""Rigid ICP of points onto a depth image, compiled."""

from __future__ import annotations

import numpy as np

from faceviewer.core.compiled import kernel

MAX_ITERATIONS = 25
SIGMA_MM = 2.0  # a smaller one takes more iterations, and ranks no better
CONVERGED_MM = 0.1  # a step that moves the face less than this is the last
FACE_RADIUS_MM = 50.0
DAMPING = 1e-3  # keeps a step finite where the overlap is flat or empty


@kernel
def aligned_residuals(points_mm: np.ndarray, z_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Align by point-to-plane ICP with projective data association.

    Minimises ``sum(log(1 + (r / sigma)**2))``, the Cauchy loss, by reweighted Gauss-Newton. Each
    point is paired with the surface at its own (x, y), so nothing is searched for.

    Parameters
    ----------
    points_mm : ndarray of shape (N, 3)
        Roughly aligned already.
    z_mm : ndarray of shape (rows, columns)
        NaN where unknown. Its middle is at the origin, and y grows with the row.

    Returns
    -------
    ndarray of shape (M,)
        The distance `r` along the normal, for each point that ends over the surface.
    """
    points, rows = points_mm.copy(), np.zeros((len(points_mm), 8))
    count = _linearise(points, z_mm, pixel_mm, rows)
    for _ in range(MAX_ITERATIONS):
        step = _solve(_normal_equations(rows[:count]))
        moved_mm = _move(points, step)
        count = _linearise(points, z_mm, pixel_mm, rows)
        if moved_mm < CONVERGED_MM:
            break
    return rows[:count, 6]


@kernel
def _linearise(points: np.ndarray, z_mm: np.ndarray, pixel_mm: float, rows: np.ndarray) -> int:
    """Fill a row with ``[p × n, n, r, weight]`` for each paired point, and return their count."""
    (height, width), per_mm, count = z_mm.shape, 1 / pixel_mm, 0
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        u, v = x * per_mm + width // 2, y * per_mm + height // 2
        if not (0 <= u < width - 1 and 0 <= v < height - 1):
            continue
        column, row = int(u), int(v)
        u, v = u - column, v - row
        a, b = z_mm[row, column], z_mm[row, column + 1]
        c, d = z_mm[row + 1, column], z_mm[row + 1, column + 1]
        below, above = a + (b - a) * u, c + (d - c) * u
        gap = below + (above - below) * v - z
        if np.isnan(gap):
            continue
        dx, dy = ((b - a) * (1 - v) + (d - c) * v) * per_mm, (above - below) * per_mm
        nz = 1 / np.sqrt(1 + dx * dx + dy * dy)
        nx, ny, r = -dx * nz, -dy * nz, gap * nz
        weight = SIGMA_MM**2 / (SIGMA_MM**2 + r * r)
        values = y * nz - z * ny, z * nx - x * nz, x * ny - y * nx, nx, ny, nz, r, weight
        for k in range(8):
            rows[count, k] = values[k]
        count += 1
    return count


@kernel
def _normal_equations(rows: np.ndarray) -> np.ndarray:
    """Return ``J'WJ`` beside ``J'Wr``. An eighth column comes free, and lets the loop vectorise."""
    system = np.zeros((6, 8))
    for i in range(len(rows)):
        for j in range(6):
            weighted = rows[i, 7] * rows[i, j]
            for k in range(8):
                system[j, k] += weighted * rows[i, k]
    return system


@kernel
def _solve(system: np.ndarray) -> np.ndarray:
    """Gauss-Jordan elimination. `np.linalg.solve` would take seconds to compile."""
    for j in range(6):
        pivot = system[j, j] + DAMPING
        for k in range(7):
            system[j, k] /= pivot
        for i in range(6):
            factor = system[i, j] * (i != j)
            for k in range(j + 1, 7):
                system[i, k] -= factor * system[j, k]
    return system[:, 6]


@kernel
def _move(points: np.ndarray, step: np.ndarray) -> float:
    """Turn the points by the Cayley transform of ``step[:3]``, shift them, and return how far."""
    a, b, c, tx, ty, tz = step[0] / 2, step[1] / 2, step[2] / 2, step[3], step[4], step[5]
    turn = a * a + b * b + c * c
    scale = 2 / (1 + turn)
    for i in range(len(points)):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        p, q, r = b * z - c * y, c * x - a * z, a * y - b * x
        points[i, 0] = x + scale * (p + b * r - c * q) + tx
        points[i, 1] = y + scale * (q + c * p - a * r) + ty
        points[i, 2] = z + scale * (r + a * q - b * p) + tz
    return np.sqrt(4 * FACE_RADIUS_MM**2 * turn + tx * tx + ty * ty + tz * tz)
