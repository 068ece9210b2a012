"""Wavefront OBJ, with vertex colours or with the pictures that its MTL files name."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, Notice, unsupported
from faceviewer.io.limits import (
    MAX_POINTS,
    MAX_SIDE_FILE_BYTES,
    MAX_TRIANGLES,
    check_count,
    read_bytes,
    read_head,
)
from faceviewer.io.meshes import make_scan
from faceviewer.io.polygons import triangulate
from faceviewer.io.text import as_text, line_at
from faceviewer.io.textures import find_beside, make_texture, missing_file_notices

_MAX_MATERIAL_LINES = 1_000_000
_MAX_LIBRARIES = 100
_STATEMENT = re.compile(rb"(usemtl|mtllib)[ \t]+([^\r\n]*)")
_LIBRARY = re.compile(rb"(?m)^[ \t]*mtllib[ \t]+([^\r\n]+)")
_UNSUPPORTED = re.compile(rb"(call|cstype|bsp|bzp|cdp)[ \t]")
_MAP_OPTION = re.compile(r"^(?:-[a-zA-Z]+(?:\s+(?:[-+.\d]+|on|off)(?=\s))+\s+)*")


def read(path: Path) -> Scan:
    from faceviewer.io.text_loops import fill_obj  # spares `notices` numba

    text = as_text(read_bytes(path))
    # Room for the most that a file of this size can hold; pages never written cost no memory.
    max_rows = len(text) // 8 + 1
    points = np.empty((min(max_rows, MAX_POINTS + 1), 3))
    colours = np.empty(points.shape, np.float32)
    uv = np.empty((min(2 * max_rows, 3 * MAX_TRIANGLES), 2), np.float32)
    corners = np.empty(min(4 * max_rows, 4 * MAX_TRIANGLES), np.int32)
    uv_corners = np.empty_like(corners)
    sizes = np.empty(min(2 * max_rows, MAX_TRIANGLES + 1), np.int32)
    others = np.empty((min(2 * max_rows, _MAX_MATERIAL_LINES), 2), np.int64)
    filled: tuple[np.ndarray, ...] = points, colours, uv, corners, uv_corners, sizes, others
    *used, bad = fill_obj(np.frombuffer(text, np.uint8), filled)
    for array, rows in zip(filled, used, strict=True):
        array.resize((rows, *array.shape[1:]), refcheck=False)
    check_count(len(points))
    check_count(len(sizes), "faces", MAX_TRIANGLES)
    if bad >= 0:
        raise FormatError(f"{line_at(text, bad)} is not a whole OBJ statement")
    for offset in others[:, 0].tolist():
        if statement := _UNSUPPORTED.match(text, offset):
            what = "another file" if statement[1] == b"call" else "free-form geometry"
            raise unsupported(f"{what} in {line_at(text, offset)}")
    triangles, texture = triangulate(points, corners, sizes), None
    if len(uv):
        uv_corners = triangulate(points, corners, sizes, uv_corners)
        texture = make_texture(uv, uv_corners, *_pictures(path, text, others, len(triangles)))
    return make_scan(points, triangles, colours, texture)


def notices(path: Path) -> list[Notice]:
    found = []
    for name in map(_name, _LIBRARY.findall(as_text(read_head(path)))[:_MAX_LIBRARIES]):
        libraries = _find_libraries(path.parent, [name])
        found += [] if libraries else missing_file_notices(path.parent, [name])
        for library in libraries:
            found += missing_file_notices(library.parent, _read_library(library).values())
    return found


def _pictures(
    path: Path, text: bytes, statements: np.ndarray, triangle_count: int
) -> tuple[list[Path | None], np.ndarray]:
    """Return the picture of each run of triangles, and each triangle's run."""
    libraries, materials, starts = [], [""], [0]
    for offset, triangles_so_far in statements.tolist():
        if statement := _STATEMENT.match(text, offset):
            name = _name(statement[2])
            if statement[1] == b"mtllib":
                libraries.append(name)
            else:
                materials.append(name)
                starts.append(triangles_so_far)
    picture_of: dict[str, Path | None] = {}
    for library in _find_libraries(path.parent, libraries):
        names = _read_library(library)
        picture_of |= {key: find_beside(library.parent, name) for key, name in names.items()}
    if len(materials) == 1:
        picture_of[""] = next(iter(picture_of.values()), None)
    runs = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff([*starts, triangle_count]))
    return [picture_of.get(name) for name in materials], runs


def _find_libraries(folder: Path, statements: list[str]) -> list[Path]:
    """A statement names several libraries, or one with blanks in its name."""
    names = dict.fromkeys(name for whole in statements for name in (whole, *whole.split()))
    return list(filter(None, (find_beside(folder, n) for n in list(names)[:_MAX_LIBRARIES])))


def _read_library(path: Path) -> dict[str, str]:
    """Return the name of each material's picture."""
    try:
        text = as_text(read_bytes(path, MAX_SIDE_FILE_BYTES))
    except (OSError, FormatError):
        return {}  # The shape is still worth showing.
    picture_of, material = {}, ""
    for keyword, value in re.findall(rb"(?im)^[ \t]*(newmtl|map_Kd)[ \t]+([^\r\n]+)", text):
        if keyword.lower() == b"newmtl":
            material = _name(value)
        else:
            picture_of[material] = _MAP_OPTION.sub("", _name(value))
    return picture_of


def _name(written: bytes) -> str:
    return written.strip().decode(errors="surrogateescape")
