"""VTK's legacy format, in text or binary. VTK's own reader can crash on a damaged file."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent, cut_short, not_a
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import fan, make_scan, sizes_between, unstrip
from faceviewer.io.number_runs import leading_numbers
from faceviewer.io.ragged_rows import read_polygons
from faceviewer.scan import Scan

_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*# vtk DataFile[^\n]*\n[^\n]*\n\s*(ASCII|BINARY)\s+DATASET\s+(\w+)", re.I
)
_LINE = re.compile(rb"\s*+([^\n]{0,1000})[^\n]*\n?")
_METADATA = re.compile(rb"\s*METADATA[ \r]*\n(?:[^\r\n][^\n]*\n)*+")
_TYPES = {
    "char": "i1", "signed_char": "i1", "unsigned_char": "u1", "short": "i2", "unsigned_short": "u2",
    "int": "i4", "unsigned_int": "u4", "long": "i8", "unsigned_long": "u8", "vtkidtype": "i4",
    "vtktypeint32": "i4", "vtktypeint64": "i8", "vtktypeuint64": "u8",
    "float": "f4", "double": "f8",
}  # fmt: skip
_CELL_SECTIONS = ("vertices", "lines", "polygons", "triangle_strips", "cells")
_FACE_TYPES, _STRIP_TYPE = (5, 7, 9), 6
_MOST_SECTIONS = 10_000


class _Stream:
    """Lines of keywords, each followed by its numbers."""

    def __init__(self, data: bytes, position: int, is_text: bool) -> None:
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self.position, self.is_text = position, is_text

    def words(self) -> list[str]:
        if metadata := _METADATA.match(self.data, self.position):
            self.position = metadata.end()
        line = _LINE.match(self.data, self.position)
        assert line
        self.position = line.end()
        return line[1].decode(errors="replace").lower().split()

    def numbers(self, count: int, kind: str) -> np.ndarray:
        check_count(count, "values", 4 * MAX_TRIANGLES)
        dtype = np.dtype(">" + _TYPES[kind])
        if self.is_text:
            values, self.position = leading_numbers(self.data, self.position, count)
            if len(values) < count:
                raise cut_short()
            return values.astype(np.uint8) if kind == "unsigned_char" else values
        start, self.position = self.position, self.position + count * dtype.itemsize
        if self.position > len(self.data):
            raise cut_short()
        return np.frombuffer(self.data, dtype, count, start)

    def cells(self, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return corners and sizes, from the layout of version 5 or the one before."""
        check_count(count, "faces", MAX_TRIANGLES + 1)
        if not self.data[self.position : self.position + 20].lstrip().startswith(b"OFFSETS"):
            return read_polygons(self.numbers(size, "int"), count)
        offsets = self.numbers(count, self.words()[1])
        corners = self.numbers(size, self.words()[1])
        return corners, sizes_between(offsets, size)


def read(path: Path) -> Scan:
    data = read_bytes(path)
    header = _HEADER.match(data)
    if not header:
        raise not_a("a VTK file")
    if header[2].upper() not in (b"POLYDATA", b"UNSTRUCTURED_GRID", b"STRUCTURED_GRID"):
        raise BadContent("it holds a volume, not a surface", "Extract the surface first.")
    stream = _Stream(data, header.end(), header[1].upper() == b"ASCII")
    arrays: dict[str, np.ndarray] = {}
    cells: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    try:
        _read_sections(stream, arrays, cells)
    except (LookupError, ValueError):
        raise BadContent("it is cut short, or one of its sections is damaged") from None
    if "points" not in arrays:
        raise BadContent("it holds no points")
    points, shape = arrays["points"], [int(n) for n in arrays.get("dimensions", ()) if n > 1]
    if len(shape) == 2 and shape[0] * shape[1] == len(points):
        return grid_scan(points.T.reshape(3, shape[1], shape[0]))
    return make_scan(points, _triangles(cells, arrays.get("cell_types")), arrays.get("colours"))


def _read_sections(
    stream: _Stream, arrays: dict[str, np.ndarray], cells: dict[str, tuple[np.ndarray, np.ndarray]]
) -> None:
    rows, of_points = 0, False
    for _ in range(_MOST_SECTIONS):
        values = None
        match stream.words():
            case []:
                return
            case ["points", count, kind]:
                check_count(int(count))
                arrays["points"] = stream.numbers(3 * int(count), kind).reshape(-1, 3)
            case [section, count, size] if section in _CELL_SECTIONS:
                cells[section] = stream.cells(int(count), int(size))
            case ["cell_types", count]:
                arrays["cell_types"] = stream.numbers(int(count), "int")
            case ["dimensions", *sizes]:
                arrays["dimensions"] = np.array([float(size) for size in sizes]).clip(0, 2**31)
            case ["point_data" | "cell_data" as section, count]:
                rows, of_points = int(count), section == "point_data"
            case ["field", _, _]:
                pass
            case ["color_scalars", _, width]:
                kind = "float" if stream.is_text else "unsigned_char"
                values = stream.numbers(rows * int(width), kind)
            case ["normals" | "vectors", _, kind]:
                stream.numbers(3 * rows, kind)
            case ["texture_coordinates", _, width, kind]:
                stream.numbers(rows * int(width), kind)
            case ["scalars", _, kind, *widths] if kind in _TYPES:
                stream.words()
                stream.numbers(rows * int(widths[0] if widths else 1), kind)
            case [_, width, count, kind] if kind in _TYPES:
                field = stream.numbers(int(width) * int(count), kind)
                values = field if kind == "unsigned_char" else None
            case [_, _, count, "string" | "utf8_string"] if not rows:
                _skip_strings(stream, int(count))
            case _ if rows:
                return  # The shape is whole; this is an attribute that cannot be stepped over.
            case _:
                raise ValueError
        if values is not None and of_points and rows and len(values) in (3 * rows, 4 * rows):
            arrays["colours"] = values.reshape(rows, -1)
            return
    raise ValueError


def _skip_strings(stream: _Stream, count: int) -> None:
    """A string is a line in text; in binary, a length whose top two bits give its own size."""
    check_count(count, "strings", _MOST_SECTIONS)
    for _ in range(count):
        data, start = stream.data, stream.position
        if stream.is_text:
            stream.position = data.index(b"\n", start) + 1
        else:
            size = 8 >> (data[start] >> 6)
            length = int.from_bytes(data[start : start + size]) & (1 << 8 * size - 2) - 1
            stream.position += size + length


def _triangles(
    cells: dict[str, tuple[np.ndarray, np.ndarray]], types: np.ndarray | None
) -> np.ndarray | None:
    if "cells" in cells:
        corners, sizes = cells["cells"]
        if types is None or len(types) != len(sizes):
            raise cut_short()
        for name, wanted in (("polygons", _FACE_TYPES), ("triangle_strips", _STRIP_TYPE)):
            if (chosen := np.isin(types, wanted)).any():
                cells[name] = corners[np.repeat(chosen, sizes)], sizes[chosen]
    cutters = {"polygons": fan, "triangle_strips": unstrip}
    found = [cut(*cells[name]) for name, cut in cutters.items() if name in cells]
    return np.concatenate(found) if len(found) > 1 else next(iter(found), None)
