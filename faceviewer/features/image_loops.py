"""Compiled filters for depth images, each several times as fast as `scipy.ndimage`'s."""

from __future__ import annotations

import numpy as np

from faceviewer.core.compiled import kernel, vector_kernel


def blurred(image: np.ndarray, sigma: float, truncate: float) -> np.ndarray:
    """Return `ndimage.gaussian_filter` of a float32 image; `sigma` is in cells."""
    reach = int(truncate * sigma + 0.5)
    if not reach:
        return image
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    for _ in range(2):
        rows = np.arange(-reach, len(image) + reach) % (2 * len(image))
        mirrored = np.minimum(rows, 2 * len(image) - 1 - rows)
        across = np.zeros(image.shape, np.float32)
        _blur_columns(image, mirrored, (weights / weights.sum()).astype(np.float32), across)
        image = across.T.copy()
    return image


def filled_from_nearest(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each NaN cell the nearest value. Also return how far that is, in cells."""
    filled, squares = np.empty_like(image), np.empty(image.shape, np.int32)
    _fill(image, np.empty((2, *image.shape), np.int32), filled, squares)
    return filled, np.sqrt(squares, dtype=np.float32)


@vector_kernel
def _blur_columns(
    image: np.ndarray, rows: np.ndarray, weights: np.ndarray, blurred: np.ndarray
) -> None:
    for row in range(len(blurred)):
        for k in range(len(weights)):
            weight, source = weights[k], np.uint32(rows[row + k])
            for column in range(image.shape[1]):
                blurred[row, column] += weight * image[source, column]


@kernel
def _fill(image: np.ndarray, scratch: np.ndarray, filled: np.ndarray, squares: np.ndarray) -> None:
    """Exact, in two passes: the nearest known cell of each column, then the best column."""
    (height, width), far = image.shape, 1 << 14
    for column in range(width):
        known = -far
        for row in range(height):
            known = known if np.isnan(image[row, column]) else row
            scratch[0, row, column] = known
        for row in range(height - 1, -1, -1):
            above = scratch[0, row, column]
            known = row if above == row else known if known >= row else above
            nearest = above if row - above <= abs(known - row) else known
            scratch[0, row, column], scratch[1, row, column] = nearest, (nearest - row) ** 2
    for row in range(height):
        for column in range(width):
            best, source, step = scratch[1, row, column], column, 1
            while step * step < best and step < width:
                for other in (max(column - step, 0), min(column + step, width - 1)):
                    square = scratch[1, row, np.uint32(other)] + step * step
                    if square < best:
                        best, source = square, other
                step += 1
            filled[row, column] = image[max(scratch[0, row, source], 0), source]
            squares[row, column] = best
