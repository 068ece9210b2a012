"""NumPy arrays: point lists, range images, depth pictures, and meshes in .npz. Never pickles."""

from __future__ import annotations

import zipfile
from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent, not_a
from faceviewer.io.intrinsics import find_intrinsics, unproject
from faceviewer.io.limits import check_count, check_unpacked
from faceviewer.io.meshes import colours_among, fan, make_scan
from faceviewer.io.point_layout import FEWEST_POINTS
from faceviewer.scan import Scan

_POINT_KEYS = ("points", "vertices", "verts", "xyz", "v")
_FACE_KEYS = ("triangles", "faces", "f")
_COLOUR_KEYS = ("colours", "colors", "rgb")
_ADVICE = "Save numbers of shape (N, 3) or (rows, columns, 3); in an .npz, under the name points."


def is_scan(path: Path) -> bool:
    points = _load(path)["points"]
    if points.ndim == 2 and min(points.shape) > 9:
        return find_intrinsics(path) is not None
    is_grid = points.ndim == 3 and points.shape[2] == 3 and points.dtype.kind == "f"
    return points.size >= 3 * FEWEST_POINTS and (points.ndim == 2 or is_grid)


def read(path: Path) -> Scan:
    from faceviewer.io.grids import grid_scan  # Loads numba, which `is_scan` does without.

    arrays = _load(path)
    points = arrays["points"]
    if points.ndim == 3 and 3 in (points.shape[0], points.shape[2]):
        check_count(points.size // 3)
        planes = np.moveaxis(points, 2, 0) if points.shape[2] == 3 else points
        return grid_scan(np.array(planes, float), np.any(planes != 0, axis=0))
    if points.ndim != 2 or min(points.shape) < 3:
        raise BadContent(f"its array has the shape {points.shape}", _ADVICE)
    if min(points.shape) > 9:
        check_count(points.size)
        return grid_scan(unproject(points.astype(float), path), units="mm")
    points = points.T if points.shape[1] > 9 else points
    check_count(len(points))
    faces, colours = arrays.get("faces"), arrays.get("colours", colours_among(points[:, 3:]))
    if faces is not None:
        if faces.ndim != 2:
            raise BadContent(f"its faces have the shape {faces.shape}", "Save them as (M, 3).")
        faces = fan(faces.ravel(), np.full(len(faces), faces.shape[1]))
    if colours is not None and (colours.ndim != 2 or colours.shape[1] < 3):
        colours = None
    return make_scan(np.array(points[:, :3], float), faces, colours)


def _load(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        magic = file.read(6)
    if not magic.startswith((b"\x93NUMPY", b"PK")):
        raise not_a("a NumPy file")
    try:
        # Mapping an .npy checks its size against its header without allocating.
        arrays = _load_archive(path) if magic[:2] == b"PK" else {"points": np.load(path, "r")}
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise BadContent("it is cut short, or holds objects and not numbers", _ADVICE) from None
    points = arrays.get("points")
    if points is not None and set("xyz") <= set(points.dtype.names or ()):
        check_count(points.size)
        arrays["points"] = np.stack([points[axis] for axis in "xyz"], axis=-1)
    if points is None or any(array.dtype.kind not in "fiu" for array in arrays.values()):
        raise BadContent("it holds no array of points", _ADVICE)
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
