"""Make a scan of a grid of depths, whether it came from a picture, an array or a table."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent, Notice
from faceviewer.io.intrinsics import Intrinsics, intrinsics_files, read_intrinsics
from faceviewer.io.limits import check_count
from faceviewer.scan import Scan

MIN_SIDE = 100  # Without intrinsics, a smaller array or table in a folder is not taken for depths.
_DISTANCES_MM = (20, 100_000)  # the medians that a depth camera can report
_MAX_OFF_CENTRE = 0.15  # of the picture's size; a real lens is within a few hundredths


def depth_scan(values: np.ndarray, path: Path) -> Scan:
    """Unproject the values (rows, columns) of the file `path`, with its intrinsics."""
    from faceviewer.io.grids import grid_scan  # Loads numba, which a search for scans does without.

    check_count(values.size)
    intrinsics = read_intrinsics(path)
    _check_size(intrinsics, *values.shape)
    depth = np.array(values, float)
    depth[~(depth > 0) | np.isinf(depth) | (depth == 65535)] = np.nan  # 65535 is saturation.
    depth *= _unit_mm(intrinsics, depth)
    return grid_scan(intrinsics.camera.unproject(depth), units="mm" if intrinsics.unit_mm else None)


def unit_notices(path: Path) -> list[Notice]:
    if not intrinsics_files(path) or read_intrinsics(path).unit_mm:
        return []
    return [Notice("No depth unit is stated.", "Add depth_unit_mm to the intrinsics.")]


def _unit_mm(intrinsics: Intrinsics, depth: np.ndarray) -> float:
    sample = depth.ravel()[:: depth.size // 5000 + 1]
    if np.isnan(sample).all():
        return intrinsics.unit_mm or 1
    median, (nearest, farthest) = np.nanmedian(sample), _DISTANCES_MM
    unit_mm = intrinsics.unit_mm or (1000 if median < nearest else 1)
    if intrinsics.unit_mm and not nearest <= median * unit_mm <= farthest:
        raise BadContent(
            f"its depth unit of {unit_mm:g} mm puts the scene {median * unit_mm:,.1f} mm away",
            "State depth_unit_mm in its intrinsics: 1 for millimetres, 1000 for metres.",
        )
    return unit_mm


def _check_size(intrinsics: Intrinsics, rows: int, columns: int) -> None:
    """Refuse intrinsics that were made for this picture at another size, or on its side."""
    advice = "State those of the depth camera at this size, with its width and height."
    if intrinsics.shape is not None:
        if intrinsics.shape != (rows, columns):
            height, width = intrinsics.shape
            raise BadContent(
                f"the intrinsics are for a picture of {width} × {height} pixels", advice
            )
        return
    cx, cy = intrinsics.camera.cx, intrinsics.camera.cy
    offsets = np.array([cx / columns, cy / rows]) - 0.5
    turned_offsets = np.array([cx / rows, cy / columns]) - 0.5
    is_scaled = np.abs(offsets).min() > _MAX_OFF_CENTRE and np.ptp(offsets) < 0.03
    is_turned = np.abs(offsets).max() > _MAX_OFF_CENTRE and np.abs(turned_offsets).max() < 0.03
    if not np.abs(offsets).max() <= 0.5 or is_scaled or is_turned:
        where = "far from the middle of" if np.abs(offsets).max() <= 0.5 else "outside"
        cause = f"cx, cy = {cx:g}, {cy:g} lie {where} its {columns} × {rows} pixels"
        raise BadContent(cause, advice)
