"""Triangulate range images, and grids of depths from a picture, an array or a table."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from faceviewer.core.frames import Frame, Intrinsics
from faceviewer.core.scan import Scan, Units
from faceviewer.io.failures import FormatError, Notice
from faceviewer.io.intrinsics import intrinsics_files, read_intrinsics
from faceviewer.io.limits import check_count
from faceviewer.io.meshes import as_contiguous, make_scan
from faceviewer.io.textures import make_texture

_MAX_EDGE = 7.0  # in typical steps between cells; anything longer spans a jump in depth
MIN_SIDE = 100  # Without intrinsics, a smaller array or table in a folder is not taken for depths.
_DISTANCES_MM = (20, 100_000)  # the medians that a depth camera can report
_MAX_OFF_CENTRE = 0.15  # of the picture's size; a real lens is within a few hundredths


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
    from faceviewer.io.mesh_loops import grid_triangles, grid_vertices  # spares finding scans numba

    rows, columns = xyz.shape[1:]
    valid = np.ones((rows, columns), bool) if valid is None else as_contiguous(valid, bool)
    points, indices = grid_vertices(as_contiguous(xyz, np.float64), valid)
    triangles = grid_triangles(points, indices, _MAX_EDGE * _median_spacing(points, indices))
    texture = None
    if picture is not None:
        cells = np.flatnonzero(indices >= 0)
        if uv is None:
            cell_uv = [(cells % columns + 0.5) / columns, 1 - (cells // columns + 0.5) / rows]
        else:
            cell_uv = list(uv.reshape(2, -1)[:, cells])
        texture = make_texture(np.stack(cell_uv, axis=1), triangles, [picture])
    colours = None if colours is None else colours[indices >= 0]
    return make_scan(points, triangles, colours, texture, units)


def _median_spacing(points: np.ndarray, indices: np.ndarray) -> float:
    """Return the median distance between neighbours, along whichever axis has the longer."""
    every = max(round(len(points) ** 0.5 / 16), 1)
    medians = [0.0]
    for lines in (indices[::every], indices.T[::every]):
        first, second = lines[:, :-1], lines[:, 1:]
        both = (first >= 0) & (second >= 0)
        if both.any():
            steps = np.linalg.norm(points[first[both]] - points[second[both]], axis=1)
            medians.append(float(np.median(steps)))
    return max(medians)


def depth_scan(values: np.ndarray, path: Path, picture: Path | None = None) -> Scan:
    """Unproject the values (rows, columns) of the file `path`, with its intrinsics."""
    check_count(values.size)
    intrinsics = read_intrinsics(path)
    depth = depth_in_mm(values, intrinsics)
    units: Units | None = "mm" if intrinsics.unit_mm else None
    return grid_scan(intrinsics.unproject(depth), units=units, picture=picture)


def frame_scan(frame: Frame) -> Scan:
    """Make a mesh of a frame, in the camera's coordinates."""
    return grid_scan(frame.intrinsics.unproject(frame.depth_mm), units="mm")


def depth_in_mm(values: np.ndarray, intrinsics: Intrinsics, dtype: type = float) -> np.ndarray:
    """Return a picture's values (rows, columns) as depths, NaN where unmeasured."""
    _check_size(intrinsics, *values.shape)
    depth = measured_depths(values, dtype)
    depth *= _unit_mm(intrinsics, depth)
    return depth


def measured_depths(values: np.ndarray, dtype: type) -> np.ndarray:
    """Copy a picture's values, in its own unit, with NaN where nothing was measured."""
    depth: np.ndarray = np.array(values, dtype, order="C")
    is_missing = (values <= 0) | (values == 65535)  # 65535 is saturation.
    depth[is_missing | np.isinf(depth) if values.dtype.kind == "f" else is_missing] = np.nan
    return depth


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
        cause = f"its depth unit of {unit_mm:g} mm puts the scene {median * unit_mm:,.1f} mm away"
        advice = "State depth_unit_mm in its intrinsics: 1 for millimetres, 1000 for metres."
        raise FormatError(cause, advice)
    return unit_mm


def _check_size(intrinsics: Intrinsics, rows: int, columns: int) -> None:
    """Refuse intrinsics that were made for this picture at another size, or on its side."""
    advice = "State those of the depth camera at this size, with its width and height."
    if intrinsics.shape is not None:
        if intrinsics.shape != (rows, columns):
            height, width = intrinsics.shape
            cause = f"the intrinsics are for a picture of {width} × {height} pixels"
            raise FormatError(cause, advice)
        return
    cx, cy = intrinsics.cx, intrinsics.cy
    offsets = np.array([cx / columns, cy / rows]) - 0.5
    turned_offsets = np.array([cx / rows, cy / columns]) - 0.5
    is_scaled = np.abs(offsets).min() > _MAX_OFF_CENTRE and np.ptp(offsets) < 0.03
    is_turned = np.abs(offsets).max() > _MAX_OFF_CENTRE and np.abs(turned_offsets).max() < 0.03
    if not np.abs(offsets).max() <= 0.5 or is_scaled or is_turned:
        where = "far from the middle of" if np.abs(offsets).max() <= 0.5 else "outside"
        cause = f"cx, cy = {cx:g}, {cy:g} lie {where} its {columns} × {rows} pixels"
        raise FormatError(cause, advice)
