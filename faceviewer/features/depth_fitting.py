"""Make the depth image from registered points: fit, median filter, fill holes, smooth."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from faceviewer.compute import kernel
from faceviewer.features.depth import HALF_HEIGHT_MM, HALF_WIDTH_MM, Cell, DepthImage
from faceviewer.registration.result import LASER_NOISE_MM, Registration
from faceviewer.settings import Settings

DEEPEST_MM = 100.0
MARGIN_MM = 5.0
LAYER_MM = 9.0  # points further behind the front one belong to another surface
COVER_MM = 5.0  # what stands further in front of the fitted face is not skin
WIDEST_CRACK_MM = 8.0
LEAST_REACH_MM = 1.6
# Past this blur the keypoints of real frames get no steadier.
BLUR_PER_NOISE, MAX_NOISE_BLUR_MM = 7.0, 3.5


def make_depth_image(registration: Registration, settings: Settings) -> DepthImage:
    """Fit z(x, y). The surface registration also removes what covers the face, and noise."""
    grid = DepthImage.blank(settings.pixel_mm)
    points = registration.points_mm
    x, y, z = points.T
    in_view = (np.abs(x) < HALF_WIDTH_MM + MARGIN_MM) & (np.abs(y) < HALF_HEIGHT_MM + MARGIN_MM)
    points = points.compress(in_view & (z > -DEEPEST_MM), axis=0)
    covering, smoothing_mm = np.zeros(len(points), bool), settings.smoothing_mm
    if registration.fit is not None and settings.registration == "surface":
        skin = _front(grid, registration.from_model(registration.fit.shape_mm), 4.5)
        covering = points[:, 2] > grid.sample(points[:, :2], skin) + COVER_MM
        noise_blur_mm = BLUR_PER_NOISE * (registration.fit.sensor.noise_mm - LASER_NOISE_MM)
        smoothing_mm = float(np.hypot(smoothing_mm, np.clip(noise_blur_mm, 0, MAX_NOISE_BLUR_MM)))

    reach_mm = max(0.9 * registration.spacing_mm, 0.75 * grid.pixel_mm, LEAST_REACH_MM)
    z = fit_cells(grid, points.compress(~covering, axis=0), reach_mm)
    measured = np.isfinite(z)
    cells = measured.astype(np.uint8)
    if not measured.any():
        return grid
    gaps, nearest = ndimage.distance_transform_edt(~measured, grid.pixel_mm, return_indices=True)
    surface = _close_up(gaps, grid.pixel_mm)
    cells[surface & ~measured] = Cell.FILLED
    for removed, cell in ((registration.spikes_mm, Cell.SPIKE), (points[covering], Cell.COVERED)):
        cells[np.isfinite(_front(grid, removed, 1.5 * reach_mm)) & ~measured] = cell

    z = _median_of_five(z[tuple(nearest)])
    for blur_mm in (4.0, 2.5, 1.5):
        z = np.where(measured, z, ndimage.gaussian_filter(z, blur_mm / grid.pixel_mm, truncate=2))
    z = ndimage.gaussian_filter(z, smoothing_mm / grid.pixel_mm, truncate=3)
    return DepthImage(np.where(surface, z, np.float32(np.nan)), cells, grid.pixel_mm)


def fit_cells(grid: DepthImage, points_mm: np.ndarray, reach_mm: float) -> np.ndarray:
    """Fit a plane about each cell to the front layer of points; NaN where none is in reach."""
    z = _front(grid, points_mm, reach_mm)
    sums = np.zeros((*z.shape, 9), np.float32)
    layer_mm = max(LAYER_MM, 4 * reach_mm)
    _gather(_in_pixels(grid, points_mm), 1.45 * reach_mm / grid.pixel_mm, layer_mm, z, sums)
    found = np.isfinite(z)
    weight, *totals = sums.reshape(-1, 9).compress(found.ravel(), axis=0).T.copy()
    r, c, d, rr, rc, cc, rd, cd = (total / weight for total in totals)
    ridge = 0.02 * (reach_mm / grid.pixel_mm) ** 2
    rr, rc, cc, rd, cd = rr - r * r + ridge, rc - r * c, cc - c * c + ridge, rd - r * d, cd - c * d
    z[found] += d - (r * (cc * rd - rc * cd) + c * (rr * cd - rc * rd)) / (rr * cc - rc * rc)
    return z


def _close_up(gaps_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return the measured area with its cracks and enclosed holes."""
    outside = gaps_mm > WIDEST_CRACK_MM / 2
    labels, _ = ndimage.label(np.pad(outside, 1, constant_values=True))
    outside = labels[1:-1, 1:-1] == labels[0, 0]
    rim = 2 * int(WIDEST_CRACK_MM / 2 / pixel_mm) + 1
    return (gaps_mm == 0) | ~ndimage.maximum_filter(outside, rim)


def _median_of_five(z: np.ndarray) -> np.ndarray:
    """Of each cell and its four neighbours; ten times as fast as `ndimage.median_filter`."""
    z = np.pad(z, 1, mode="edge")
    rows, columns = (z[:-2, 1:-1], z[2:, 1:-1]), (z[1:-1, :-2], z[1:-1, 2:])
    a = np.maximum(np.minimum(*rows), np.minimum(*columns))
    b = np.minimum(np.maximum(*rows), np.maximum(*columns))
    return np.clip(z[1:-1, 1:-1], np.minimum(a, b), np.maximum(a, b))


def _in_pixels(grid: DepthImage, points_mm: np.ndarray) -> np.ndarray:
    return np.column_stack([*grid.to_pixels(points_mm), points_mm[:, 2]]).astype(np.float32)


def _front(grid: DepthImage, points_mm: np.ndarray, reach_mm: float) -> np.ndarray:
    front = np.full_like(grid.z_mm, -np.inf)
    _raise_front(_in_pixels(grid, points_mm), reach_mm / grid.pixel_mm, front)
    return np.where(np.isinf(front), np.float32(np.nan), front)


@kernel
def _span(middle: float, reach: float, size: int) -> tuple[int, int]:
    return max(0, int(middle - reach + 1)), min(size, int(middle + reach + 1))


@kernel
def _raise_front(points: np.ndarray, reach: float, front: np.ndarray) -> None:
    for i in range(len(points)):
        y, x, z = np.float64(points[i, 0]), np.float64(points[i, 1]), points[i, 2]
        for row in range(*_span(y, reach, front.shape[0])):
            half_chord = np.sqrt(max(reach * reach - (y - row) * (y - row), 0.0))
            for column in range(*_span(x, half_chord, front.shape[1])):
                front[row, column] = max(front[row, column], z)


@kernel
def _gather(
    points: np.ndarray, reach: float, layer_mm: float, front: np.ndarray, sums: np.ndarray
) -> None:
    per_square = 1 / (reach * reach)
    for i in range(len(points)):
        y, x, z = np.float64(points[i, 0]), np.float64(points[i, 1]), np.float64(points[i, 2])
        first, last = _span(x, reach, front.shape[1])
        for row in range(*_span(y, reach, front.shape[0])):
            for column in range(first, last):
                r, c, d = y - row, x - column, z - front[row, column]
                nearness = 1 - (r * r + c * c) * per_square
                if nearness > 0 and abs(d) < layer_mm:
                    w = nearness * nearness * nearness
                    wr, wc = w * r, w * c
                    sums[row, column, 0] += w
                    sums[row, column, 1] += wr
                    sums[row, column, 2] += wc
                    sums[row, column, 3] += w * d
                    sums[row, column, 4] += wr * r
                    sums[row, column, 5] += wr * c
                    sums[row, column, 6] += wc * c
                    sums[row, column, 7] += wr * d
                    sums[row, column, 8] += wc * d
