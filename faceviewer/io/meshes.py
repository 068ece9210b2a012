"""Make a valid `Scan` from what a parser found: one mesh, or the several of a scene."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceviewer.core.colours import UNTEXTURED_RGB
from faceviewer.core.scan import Scan, Texture, Units
from faceviewer.io.failures import FormatError
from faceviewer.io.limits import MAX_TRIANGLES, check_count
from faceviewer.io.textures import make_texture

NO_MEASUREMENT = 1e9  # Scanners mark missing points with NaN or with numbers at least this large.
_MAX_CORNERS_AT_ORIGIN = 32  # A mesh that repeats a vertex for each face may have a real one there.


def make_scan(
    points: np.ndarray,
    triangles: np.ndarray | None = None,
    colours: np.ndarray | None = None,
    texture: Texture | None = None,
    units: Units | None = None,
) -> Scan:
    """Check the indices, drop missing points with their triangles, and convert the array types."""
    check_count(len(points))
    if triangles is None or len(triangles) == 0:
        triangles, texture = np.empty((0, 3), np.int32), None
    check_indices(triangles, len(points))
    check_count(len(triangles), "triangles", MAX_TRIANGLES)
    points = as_contiguous(points, np.float64)
    triangles = as_contiguous(triangles, np.int32)
    colours = None if colours is None or len(colours) != len(points) else to_rgb8(colours)

    if (measured := _measured(points, is_mesh=len(triangles) > 0)) is not None:
        whole = measured[triangles].all(axis=1)
        points, colours = points[measured], None if colours is None else colours[measured]
        triangles = (np.cumsum(measured, dtype=np.int32) - 1)[triangles[whole]]
        if texture:
            numbers = texture.picture_numbers[whole]
            texture = replace(texture, corners=texture.corners[whole], picture_numbers=numbers)
    if len(points) == 0:
        raise FormatError("it holds no points")
    return Scan(points, triangles, colours, units, texture=texture)


def _measured(points: np.ndarray, is_mesh: bool) -> np.ndarray | None:
    """Mark the points that were measured; None if all were. Cameras fill gaps with (0, 0, 0)."""
    at_origin = np.flatnonzero(points[:, 2] == 0)
    at_origin = at_origin[~points[at_origin].any(axis=1)]
    has_filler = len(at_origin) > (_MAX_CORNERS_AT_ORIGIN if is_mesh else 1)
    in_range = points.min(initial=0) > -NO_MEASUREMENT and points.max(initial=0) < NO_MEASUREMENT
    if in_range and not has_filler:
        return None
    measured = (np.abs(points) < NO_MEASUREMENT).all(axis=1)
    measured[at_origin] = not has_filler
    return measured


def as_contiguous(array: np.ndarray, dtype: type) -> np.ndarray:
    """Return a plain, contiguous, writeable array, so that numba compiles for one kind only."""
    return np.require(array, dtype, ("C", "A", "W", "E"))


def check_indices(indices: np.ndarray, count: int) -> None:
    if indices.size == 0:
        return
    if indices.dtype.kind == "i" and indices.itemsize >= 4:  # Unsigned, a negative one is huge.
        indices = indices.view(indices.dtype.str.replace("i", "u"))
    if not (indices.max() < count and (indices.dtype.kind == "u" or indices.min() >= 0)):
        raise FormatError(f"a face uses a vertex that is not among its {count:,}")


def to_rgb8(colours: np.ndarray) -> np.ndarray:
    """Turn colours that run to 1, 255 or 65535, or a little over, into 8-bit RGB."""
    if colours.dtype != np.uint8:
        colours = np.nan_to_num(colours[:, :3].astype(float)).clip(0, 65535)
        top = colours.max(initial=0)
        runs_to_one = top < 2 or (colours.mean() <= 1 and (colours % 1).any())
        colours = np.rint(colours * (255 if runs_to_one else 1 if top < 512 else 1 / 257))
        colours = colours.clip(0, 255)
    return np.ascontiguousarray(colours[:, :3], np.uint8)


def ragged_arange(sizes: np.ndarray) -> np.ndarray:
    """Count from 0 within each run: sizes 2 and 3 give 0 1 0 1 2."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def guess_colours(extra: np.ndarray) -> np.ndarray | None:
    """Pick colours from the unnamed columns (N, K) after x, y and z. Normals go below zero."""
    if extra.shape[1] == 4 and (extra[:, 3] == extra[:1, 3]).all():
        extra = extra[:, :3]  # The last is opacity. Otherwise the first is intensity.
    for start in (0, 3) if extra.shape[1] >= 6 else (extra.shape[1] - 3,):
        three = extra[:, start : start + 3]
        if start >= 0 and three.size and three.min() >= 0:
            return three
    return None


@dataclass(frozen=True, eq=False)
class Submesh:
    """One mesh of a scene. Those that hold the same `points` object share those points.

    `uv_corners` indexes `uv` as `triangles` indexes `points`, and is `triangles` if left out.
    """

    points: np.ndarray
    triangles: np.ndarray
    colours: np.ndarray | None = None
    uv: np.ndarray | None = None
    uv_corners: np.ndarray | None = None
    picture: Path | bytes | None = None


def merge_submeshes(found: Iterable[Submesh]) -> Scan:
    """Merge a scene's meshes, stopping as soon as they pass a limit."""
    parts, owners, starts = [], [], {}
    point_count = triangle_count = 0
    for part in found:
        check_indices(part.triangles, len(part.points))
        parts.append(part)
        if id(part.points) not in starts:
            starts[id(part.points)] = point_count
            owners.append(part)
            point_count += len(part.points)
        triangle_count += len(part.triangles)
        check_count(point_count)
        check_count(triangle_count, "triangles", MAX_TRIANGLES)
    if not parts:
        raise FormatError("it holds no mesh and no points")
    return make_scan(
        np.concatenate([part.points for part in owners], dtype=float),
        np.concatenate([p.triangles.astype(np.int32) + starts[id(p.points)] for p in parts]),
        _merged_colours(owners),
        _merged_texture(parts),
    )


def _merged_colours(parts: list[Submesh]) -> np.ndarray | None:
    def colours_of(part: Submesh) -> np.ndarray:
        if part.colours is None or len(part.colours) != len(part.points):
            return np.full((len(part.points), 3), UNTEXTURED_RGB, np.uint8)
        return to_rgb8(part.colours)

    has_colours = any(part.colours is not None for part in parts)
    return np.concatenate(list(map(colours_of, parts))) if has_colours else None


def _merged_texture(parts: list[Submesh]) -> Texture | None:
    tables = {id(part.uv): part.uv for part in parts if part.uv is not None and part.picture}
    if not tables:
        return None
    sizes = [len(table) for table in tables.values()]
    starts = dict(zip(tables, np.cumsum(sizes) - sizes, strict=True))
    corners = []
    for part in parts:
        own = part.triangles if part.uv_corners is None else part.uv_corners
        if id(part.uv) in starts and own.shape == part.triangles.shape:
            corners.append(own + starts[id(part.uv)])
        else:
            corners.append(np.full(part.triangles.shape, -1))
    return make_texture(
        np.concatenate(list(tables.values())),
        np.concatenate(corners),
        [part.picture for part in parts],
        np.repeat(np.arange(len(parts)), [len(part.triangles) for part in parts]),
    )
