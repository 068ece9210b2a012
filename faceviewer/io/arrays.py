"""NumPy arrays: point lists, range images, depth pictures, and meshes in .npz. Never pickles."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, Notice, not_a
from faceviewer.io.grids import MIN_SIDE, depth_scan, grid_scan, unit_notices
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.limits import check_count, check_unpacked
from faceviewer.io.meshes import guess_colours, make_scan
from faceviewer.io.point_list import MIN_POINTS
from faceviewer.io.polygons import triangulate

_POINT_KEYS = ("points", "vertices", "verts", "xyz", "v", "depth")
_FACE_KEYS = ("triangles", "faces", "f")
_COLOUR_KEYS = ("colours", "colors", "rgb")
_ADVICE = "Save numbers of shape (N, 3) or (rows, columns, 3); in an .npz, under the name points."


class _NoPoints(FormatError):
    """The file is valid, and holds something else."""


def is_scan(path: Path) -> bool:
    try:
        points = _load(path)["points"]
    except _NoPoints:
        return False
    if _is_depth(points):
        return min(points.shape) >= MIN_SIDE or bool(intrinsics_files(path))
    is_grid = points.ndim == 3 and points.shape[2] == 3 and points.dtype.kind == "f"
    return points.size >= 3 * MIN_POINTS and (points.ndim == 2 or is_grid)


def notices(path: Path) -> list[Notice]:
    return unit_notices(path) if intrinsics_files(path) and _is_depth(_load(path)["points"]) else []


def read_samples(path: Path) -> np.ndarray:
    """Return a depth picture's values (rows, columns) as they are stored."""
    samples = _load(path)["points"]
    if not _is_depth(samples):
        raise FormatError(f"its array has the shape {samples.shape}", "Save it as (rows, columns).")
    check_count(samples.size)
    return samples


def _is_depth(array: np.ndarray) -> bool:
    return array.ndim == 2 and min(array.shape) > 9


def read(path: Path) -> Scan:
    arrays = _load(path)
    points = arrays["points"]
    if points.ndim == 3 and 3 in (points.shape[0], points.shape[2]):
        check_count(points.size // 3)
        planes = np.moveaxis(points, 2, 0) if points.shape[2] == 3 else points
        return grid_scan(np.array(planes, float), np.any(planes != 0, axis=0))
    if points.ndim != 2 or min(points.shape) < 3:
        raise FormatError(f"its array has the shape {points.shape}", _ADVICE)
    if _is_depth(points):
        return depth_scan(points, path)
    points = points.T if points.shape[1] > 9 else points
    check_count(len(points))
    faces, colours = arrays.get("faces"), arrays.get("colours", guess_colours(points[:, 3:]))
    points = np.array(points[:, :3], float)
    if faces is not None:
        faces = _polygons(faces)
        faces = triangulate(points, faces.ravel(), np.full(len(faces), faces.shape[1]))
    if colours is not None and (colours.ndim != 2 or colours.shape[1] < 3):
        colours = None
    return make_scan(points, faces, colours)


def _polygons(faces: np.ndarray) -> np.ndarray:
    """Return a row of corners for each face, from that, its transpose, or VTK's counted rows."""
    if faces.ndim != 2:
        raise FormatError(f"its faces have the shape {faces.shape}", "Save them as (M, 3).")
    if len(faces) in (3, 4) and faces.shape[1] > 9:
        return faces.T
    is_counted = len(faces) > 9 and faces.shape[1] > 3 and (faces[:, 0] == faces.shape[1] - 1).all()
    return faces[:, 1:] if is_counted else faces


def _load(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        magic = file.read(6)
    if not magic.startswith((b"\x93NUMPY", b"PK")):
        raise not_a("a NumPy file")
    try:
        # Mapping an .npy checks its size against its header without allocating.
        arrays = _load_archive(path) if magic[:2] == b"PK" else {"points": np.load(path, "r")}
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        if "object" in str(error).lower():
            raise _NoPoints("it holds objects and not numbers", _ADVICE) from None
        raise FormatError("it is cut short or damaged", "Copy or save it again.") from None
    points = arrays.get("points")
    if points is not None and set("xyz") <= set(points.dtype.names or ()):
        check_count(points.size)
        arrays["points"] = np.stack([points[axis] for axis in "xyz"], axis=-1)
    if points is None or any(array.dtype.kind not in "fiu" for array in arrays.values()):
        raise _NoPoints("it holds no array of points", _ADVICE)
    if points.ndim == 3 and points.shape[2] == 1 and _is_depth(points[..., 0]):
        arrays["points"] = points[..., 0]
    return arrays


def _load_archive(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file, np.load(file) as archive:
        check_unpacked(sum(member.file_size for member in archive.zip.infolist()))
        stored = {name.casefold(): name for name in archive.files}
        if len(stored) == 1:
            return {"points": archive[archive.files[0]]}
        wanted = {"points": _POINT_KEYS, "faces": _FACE_KEYS, "colours": _COLOUR_KEYS}
        return {
            role: archive[stored[names[0]]]
            for role, keys in wanted.items()
            if (names := [key for key in keys if key in stored])
        }
