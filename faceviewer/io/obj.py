"""Wavefront OBJ, with vertex colours or with the pictures that its MTL files name."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import (
    MAX_POINTS,
    MAX_SIDE_FILE_BYTES,
    MAX_TRIANGLES,
    check_count,
    read_bytes,
)
from faceviewer.io.meshes import make_scan
from faceviewer.io.obj_syntax import obj_statements
from faceviewer.io.text import as_text, line_at
from faceviewer.io.textures import find_beside, make_texture
from faceviewer.scan import Scan

_MAX_MATERIAL_LINES = 1_000_000
_MAX_LIBRARIES = 100
_STATEMENT = re.compile(rb"(usemtl|mtllib)[ \t]+([^\r\n]*)")
_MAP_OPTION = re.compile(r"^(?:-[a-zA-Z]+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+\s+)*")


def read(path: Path) -> Scan:
    text = as_text(read_bytes(path))
    # Room for the most that a file of this size can hold; pages never written cost no memory.
    most = len(text) // 8 + 1
    points = np.empty((min(most, MAX_POINTS + 1), 3))
    colours = np.empty(points.shape, np.float32)
    uv = np.empty((min(2 * most, 3 * MAX_TRIANGLES), 2), np.float32)
    triangles = np.empty((min(4 * most, MAX_TRIANGLES + 1), 3), np.int32)
    uv_corners = np.empty_like(triangles)
    materials = np.empty((min(most, _MAX_MATERIAL_LINES), 2), np.int64)
    *used, bad = obj_statements(
        np.frombuffer(text, np.uint8), points, colours, uv, triangles, uv_corners, materials
    )
    filled: list[np.ndarray] = [points, colours, uv, triangles, materials]
    for array, rows in zip(filled, used, strict=True):
        array.resize((rows, array.shape[1]), refcheck=False)
    uv_corners.resize(triangles.shape, refcheck=False)
    check_count(len(points))
    check_count(len(triangles), "triangles", MAX_TRIANGLES)
    if bad >= 0:
        raise BadContent(f"{line_at(text, bad)} is not a whole OBJ statement")
    texture = None
    if len(uv):
        texture = make_texture(uv, uv_corners, *_pictures(path, text, materials, len(triangles)))
    return make_scan(points, triangles, colours, texture)


def _pictures(
    path: Path, text: bytes, statements: np.ndarray, triangle_count: int
) -> tuple[list[Path | None], np.ndarray]:
    """Return the picture of each run of triangles, and each triangle's run."""
    libraries, materials, starts = {}, [""], [0]
    for place, triangles_so_far in statements.tolist():
        if statement := _STATEMENT.match(text, place):
            name = _name(statement[2])
            if statement[1] == b"mtllib":
                libraries.update(dict.fromkeys([name, *name.split()]))
            else:
                materials.append(name)
                starts.append(triangles_so_far)
    picture_of: dict[str, Path | None] = {}
    for name in list(libraries)[:_MAX_LIBRARIES]:
        if library := find_beside(path.parent, name):
            picture_of |= _read_library(library)
    if len(materials) == 1:
        picture_of[""] = next(iter(picture_of.values()), None)
    runs = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff([*starts, triangle_count]))
    return [picture_of.get(name) for name in materials], runs


def _read_library(path: Path) -> dict[str, Path | None]:
    try:
        text = as_text(read_bytes(path, MAX_SIDE_FILE_BYTES))
    except (OSError, BadContent):
        return {}  # The shape is still worth showing.
    picture_of, material = {}, ""
    for keyword, value in re.findall(rb"(?im)^[ \t]*(newmtl|map_Kd)[ \t]+([^\r\n]+)", text):
        if keyword.lower() == b"newmtl":
            material = _name(value)
        else:
            picture_of[material] = find_beside(path.parent, _MAP_OPTION.sub("", _name(value)))
    return picture_of


def _name(written: bytes) -> str:
    return written.strip().decode(errors="surrogateescape")
