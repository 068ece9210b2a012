"""Make the depth image from registered points: fit, median filter, fill holes, smooth."""

from __future__ import annotations

import numpy as np
from scipy import ndimage

from faceviewer.core.compiled import kernel, vector_kernel
from faceviewer.core.settings import Settings
from faceviewer.features.depth import HALF_HEIGHT_MM, HALF_WIDTH_MM, Cell, DepthImage
from faceviewer.features.image_loops import blurred, filled_from_nearest
from faceviewer.registration.result import LASER_NOISE_MM, Registration

MAX_DEPTH_MM = 100.0
MARGIN_MM = 5.0
LAYER_MM = 9.0  # points further behind the front one belong to another surface
MIN_OCCLUSION_MM = 5.0  # what stands further in front of the fitted face is not skin
MAX_CRACK_MM = 8.0
NOSE_BOX_MM = (-28, -12), (28, 36)  # on the average face
NOSTRIL_MM = 2.5  # what lies further under the fitted nose was seen through a nostril
MIN_RADIUS_MM = 1.6
# Past this blur the keypoints of real frames get no steadier.
BLUR_PER_NOISE, MAX_NOISE_BLUR_MM = 7.0, 3.5


def make_depth_image(registration: Registration, settings: Settings) -> DepthImage:
    """Resample the registered points as z(x, y), on cells of `settings.pixel_mm`.

    Under the surface registration, points well in front of the fitted face are dropped as
    occlusions. There, and for `steady_keypoints`, the smoothing grows with the sensor's noise.
    Holes are filled by diffusion.
    """
    grid = DepthImage.blank(settings.pixel_mm)
    points = registration.points_mm
    x, y, z = points.T
    in_view = (np.abs(x) < HALF_WIDTH_MM + MARGIN_MM) & (np.abs(y) < HALF_HEIGHT_MM + MARGIN_MM)
    points = points.compress(in_view & (z > -MAX_DEPTH_MM), axis=0)
    if settings.repairs("measured_cells"):
        points = points.compress(~_inside_nose(grid, points, registration), axis=0)
    occluding, smoothing_mm = np.zeros(len(points), bool), settings.smoothing_mm
    is_cleared = settings.registration == "surface" or settings.repairs("measured_cells")
    if registration.fit is not None and is_cleared:
        skin = _z_buffer(grid, registration.from_model(registration.fit.shape_mm), 4.5)
        occluding = points[:, 2] > grid.sample(points[:, :2], skin) + MIN_OCCLUSION_MM
    is_steadied = settings.registration == "surface" or settings.repairs("steady_keypoints")
    if registration.fit is not None and is_steadied:
        noise_blur_mm = BLUR_PER_NOISE * (registration.fit.sensor.noise_mm - LASER_NOISE_MM)
        smoothing_mm = float(np.hypot(smoothing_mm, np.clip(noise_blur_mm, 0, MAX_NOISE_BLUR_MM)))

    radius_mm = max(0.9 * registration.spacing_mm, 0.75 * grid.pixel_mm, MIN_RADIUS_MM)
    z = fit_cells(grid, points.compress(~occluding, axis=0), radius_mm)
    measured = np.isfinite(z)
    cells = measured.astype(np.uint8)
    if not measured.any():
        return grid
    z, gaps = filled_from_nearest(z)
    surface = _close_holes(gaps * grid.pixel_mm, grid.pixel_mm)
    cells[surface & ~measured] = Cell.FILLED
    for removed, cell in ((registration.spikes_mm, Cell.SPIKE), (points[occluding], Cell.COVERED)):
        if len(removed):
            cells[np.isfinite(_z_buffer(grid, removed, 1.5 * radius_mm)) & ~measured] = cell

    z = _median_of_five(z)
    for blur_mm in (4.0, 2.5, 1.5):
        z = np.where(measured, z, blurred(z, blur_mm / grid.pixel_mm, truncate=2))
    z = blurred(z, smoothing_mm / grid.pixel_mm, truncate=3)
    return DepthImage(np.where(surface, z, np.float32(np.nan)), cells, grid.pixel_mm)


def fit_cells(grid: DepthImage, points_mm: np.ndarray, radius_mm: float) -> np.ndarray:
    """Fit a plane about each cell to the front layer of points, by moving least squares.

    Parameters
    ----------
    points_mm : ndarray of shape (N, 3)
        In the registered frame. Their weights are triweight, out to 1.45 `radius_mm`.

    Returns
    -------
    ndarray shaped like `grid.z_mm`
        NaN where no point is within `radius_mm`.
    """
    z, layer_mm = _z_buffer(grid, points_mm, radius_mm), max(LAYER_MM, 4 * radius_mm)
    sums, radius = np.zeros((z.size, 9), np.float32), radius_mm / grid.pixel_mm
    _accumulate_moments(_in_pixels(grid, points_mm), 1.45 * radius, layer_mm, z, sums)
    _add_intercepts(sums, 0.02 * radius**2, z.reshape(-1))
    return z


def _inside_nose(grid: DepthImage, points_mm: np.ndarray, registration: Registration) -> np.ndarray:
    """Tell which points line the nostrils. Seen from below, they show through gaps in the ridge."""
    inside = np.zeros(len(points_mm), bool)
    if registration.fit is None:
        return inside
    shape_mm = registration.fit.shape_mm
    from_tip = shape_mm[:, :2] - shape_mm[shape_mm[:, 2].argmax(), :2]
    is_nose = ((from_tip > NOSE_BOX_MM[0]) & (from_tip < NOSE_BOX_MM[1])).all(axis=1)
    skin = _z_buffer(grid, registration.from_model(shape_mm[is_nose]), 2.5)
    lowest = ndimage.minimum_filter(np.nan_to_num(skin, nan=-1e3), 2 * round(3 / grid.pixel_mm) + 1)
    near = np.flatnonzero(np.maximum(*np.abs(points_mm.T[:2])) < np.max(NOSE_BOX_MM))
    inside[near] = points_mm[near, 2] < grid.sample(points_mm[near, :2], lowest) - NOSTRIL_MM
    return inside


def _close_holes(gaps_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return the measured area with its cracks and enclosed holes."""
    outside = gaps_mm > MAX_CRACK_MM / 2
    labels, _ = ndimage.label(np.pad(outside, 1, constant_values=True))
    outside = labels[1:-1, 1:-1] == labels[0, 0]
    rim = 2 * int(MAX_CRACK_MM / 2 / pixel_mm) + 1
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


def _z_buffer(grid: DepthImage, points_mm: np.ndarray, radius_mm: float) -> np.ndarray:
    """Splat each point as a disc, and return each cell's greatest z; NaN where there is none."""
    front = np.full_like(grid.z_mm, -np.inf)
    _splat(_in_pixels(grid, points_mm), radius_mm / grid.pixel_mm, front)
    return np.where(np.isinf(front), np.float32(np.nan), front)


@kernel
def _span(middle: float, radius: float, size: int) -> tuple[np.uint32, np.uint32]:
    first, end = int(middle - radius + 1), int(middle + radius + 1)
    return np.uint32(max(0, first)), np.uint32(max(0, min(size, end)))


@kernel
def _splat(points: np.ndarray, radius: float, front: np.ndarray) -> None:
    for i in range(len(points)):
        y, x, z = np.float64(points[i, 0]), np.float64(points[i, 1]), points[i, 2]
        for row in range(*_span(y, radius, front.shape[0])):
            half_chord = np.sqrt(max(radius * radius - (y - row) * (y - row), 0.0))
            for column in range(*_span(x, half_chord, front.shape[1])):
                front[row, column] = max(front[row, column], z)


@vector_kernel
def _accumulate_moments(
    points: np.ndarray, radius: float, layer_mm: float, front: np.ndarray, sums: np.ndarray
) -> None:
    (height, width), flat, fronts = front.shape, sums.reshape(-1), front.reshape(-1)
    per_square, layer = np.float32(1 / (radius * radius)), np.float32(layer_mm)
    for i in range(len(points)):
        y, x, z = points[i, 0], points[i, 1], points[i, 2]
        for row in range(*_span(y, radius, height)):
            r = y - np.float32(row)
            for column in range(*_span(x, np.sqrt(max(radius * radius - r * r, 0.0)), width)):
                cell = np.uint32(row * width + column)
                c, d = x - np.float32(column), z - fronts[cell]
                if abs(d) < layer:
                    nearness = max(np.float32(1) - (r * r + c * c) * per_square, np.float32(0))
                    w, at = nearness * nearness * nearness, np.uint32(9 * cell)
                    wr, wc = w * r, w * c
                    flat[at] += w
                    flat[at + 1] += wr
                    flat[at + 2] += wc
                    flat[at + 3] += w * d
                    flat[at + 4] += wr * r
                    flat[at + 5] += wr * c
                    flat[at + 6] += wc * c
                    flat[at + 7] += wr * d
                    flat[at + 8] += wc * d


@vector_kernel
def _add_intercepts(sums: np.ndarray, ridge: float, z: np.ndarray) -> None:
    """Solve each cell's regression of depth d on row r and column c, from its moments."""
    for i in range(len(z)):
        if not np.isnan(z[i]):
            per_weight = 1 / sums[i, 0]
            r, c, d = sums[i, 1] * per_weight, sums[i, 2] * per_weight, sums[i, 3] * per_weight
            rr, rd = sums[i, 4] * per_weight - r * r + ridge, sums[i, 7] * per_weight - r * d
            cc, cd = sums[i, 6] * per_weight - c * c + ridge, sums[i, 8] * per_weight - c * d
            rc = sums[i, 5] * per_weight - r * c
            z[i] += d - (r * (cc * rd - rc * cd) + c * (rr * cd - rc * rd)) / (rr * cc - rc * rc)
