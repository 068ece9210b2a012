"""VTK's legacy format, in text or binary. VTK's own reader can crash on a damaged file."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, not_a, truncated, unsupported
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import make_scan
from faceviewer.io.polygons import read_polygons, sizes_from_offsets, triangulate, unstripify
from faceviewer.io.text import leading_numbers

_HEADER = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*# vtk DataFile[^\n]*\n[^\n]*\n\s*(ASCII|BINARY)\s+DATASET\s+(\w+)", re.I
)
_WORD = re.compile(rb"\s*+(\S{0,1000})")
_LINE = re.compile(rb"[^\n]*\n?")
_METADATA = re.compile(rb"\s*+METADATA[ \r]*\n(COMPONENT_NAMES[ \r]*\n)?")
_FILLED_LINES = re.compile(rb"(?:[^\r\n][^\n]*\n)*+")
_TYPES = {
    "char": "i1", "signed_char": "i1", "unsigned_char": "u1", "short": "i2", "unsigned_short": "u2",
    "int": "i4", "unsigned_int": "u4", "long": "i8", "unsigned_long": "u8", "vtkidtype": "i4",
    "vtktypeint32": "i4", "vtktypeint64": "i8", "vtktypeuint32": "u4", "vtktypeuint64": "u8",
    "float": "f4", "double": "f8",
}  # fmt: skip
_CELL_SECTIONS = ("vertices", "lines", "polygons", "triangle_strips", "cells")
_VERTEX_AND_LINE_TYPES, _FACE_TYPES, _STRIP_TYPE, _PIXEL_TYPE = (0, 1, 2, 3, 4), (5, 7, 8, 9), 6, 8
_REFUSED_TYPES = {
    10: "tetrahedra", 11: "voxels", 12: "hexahedra", 13: "wedges", 14: "pyramids",
    22: "quadratic triangles", 23: "quadratic quads",
}  # fmt: skip
_HIDDEN_POINT = 2  # a bit of vtkGhostType
_MAX_SECTIONS = 10_000
_Cells = dict[str, tuple[np.ndarray, np.ndarray]]  # corners and sizes, by section


class _VtkStream:
    """Keywords and their arguments, each followed by its numbers. Text may break lines anywhere."""

    def __init__(self, data: bytes, position: int, is_text: bool) -> None:
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self.position, self.is_text = position, is_text

    def word(self) -> str:
        word = _WORD.match(self.data, self.position)
        assert word
        self.position = word.end()
        return word[1].decode(errors="replace").lower()

    def skip(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        if found := pattern.match(self.data, self.position):
            self.position = found.end()
        return found

    def array(self, rows: int, width: int, kind: str) -> np.ndarray:
        values = self.numbers(rows * width, kind)
        self.skip_metadata(width)
        return values.reshape(rows, width)

    def skip_metadata(self, width: int) -> None:
        """It ends at an empty line, but a component with no name is an empty line too."""
        if metadata := self.skip(_METADATA):
            for _ in range(min(width, _MAX_SECTIONS) if metadata[1] else 0):
                self.skip(_LINE)
            self.skip(_FILLED_LINES)

    def numbers(self, count: int, kind: str) -> np.ndarray:
        check_count(count, "values", 4 * MAX_TRIANGLES)
        dtype = np.dtype(">" + _TYPES[kind])
        if self.is_text:
            values, self.position = leading_numbers(self.data, self.position, count)
            if len(values) < count:
                raise truncated()
            return values.astype(np.uint8) if kind == "unsigned_char" else values
        self.skip(_LINE)
        start, self.position = self.position, self.position + count * dtype.itemsize
        if self.position > len(self.data):
            raise truncated()
        return np.frombuffer(self.data, dtype, count, start)

    def cells(self, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return corners and sizes, from the layout of version 5 or the one before."""
        check_count(count, "faces", MAX_TRIANGLES + 1)
        start = self.position
        if self.word() != "offsets":
            self.position = start
            return read_polygons(self.numbers(size, "int"), count)
        offsets = self.array(count, 1, self.word()).ravel()
        self.word()  # CONNECTIVITY
        return self.array(size, 1, self.word()).ravel(), sizes_from_offsets(offsets, size)


def read(path: Path) -> Scan:
    data = read_bytes(path)
    header = _HEADER.match(data)
    if not header:
        raise not_a("a VTK file")
    if header[2].upper() not in (b"POLYDATA", b"UNSTRUCTURED_GRID", b"STRUCTURED_GRID"):
        raise unsupported(f"the dataset type {header[2][:40].decode()}")
    stream = _VtkStream(data, header.end(), header[1].upper() == b"ASCII")
    try:
        arrays, cells = _read_sections(stream)
    except (LookupError, ValueError):
        raise FormatError("it is cut short, or one of its sections is damaged") from None
    if "points" not in arrays:
        raise FormatError("it holds no points")
    points, shape = arrays["points"], [int(n) for n in arrays.get("dimensions", ()) if n > 1]
    if len(shape) > 2:
        raise FormatError("it holds a volume, not a surface", "Extract the surface first.")
    colours = arrays.get("colours")
    if len(shape) == 2 and shape[0] * shape[1] == len(points):
        ghosts = arrays.get("ghosts", np.zeros(len(points), np.uint8))
        shown = (ghosts & _HIDDEN_POINT == 0).reshape(shape[::-1])
        colours = None if colours is None else colours.reshape(*shown.shape, -1)
        return grid_scan(points.T.reshape(3, *shown.shape), shown, colours=colours)
    return make_scan(points, _triangles(points, cells, arrays.get("cell_types")), colours)


def _read_sections(stream: _VtkStream) -> tuple[dict[str, np.ndarray], _Cells]:
    arrays: dict[str, np.ndarray] = {}
    cells: _Cells = {}
    rows, of_points, field_arrays = 0, False, 0
    for _ in range(_MAX_SECTIONS):
        values, keyword = None, stream.word()
        match keyword:
            case "":
                return arrays, cells
            case _ if field_arrays > 0:
                field_arrays -= 1
                try:
                    values = None if keyword == "null_array" else _field_array(stream)
                except KeyError:
                    if not rows:
                        raise
                    return arrays, cells
            case "points":
                check_count(count := int(stream.word()))
                arrays["points"] = stream.array(count, 3, stream.word())
            case _ if keyword in _CELL_SECTIONS:
                cells[keyword] = stream.cells(int(stream.word()), int(stream.word()))
            case "cell_types":
                arrays["cell_types"] = stream.numbers(int(stream.word()), "int")
            case "dimensions":
                arrays[keyword] = np.array([float(stream.word()) for _ in "xyz"]).clip(0, 2**31)
            case "point_data" | "cell_data":
                rows, of_points = int(stream.word()), keyword == "point_data"
            case "field":
                _, field_arrays = stream.word(), int(stream.word())
            case _ if rows:
                try:
                    values = _attribute(stream, keyword, rows)
                except KeyError:
                    return arrays, cells  # An unknown attribute cannot be stepped over.
            case _:
                raise ValueError
        if values is not None and of_points and len(values) == len(arrays["points"]):
            if values.shape[1] in (3, 4):
                arrays.setdefault("colours", values)
            elif keyword == "vtkghosttype":
                arrays["ghosts"] = values[:, 0]
            if "colours" in arrays and "dimensions" not in arrays:
                return arrays, cells
    raise ValueError


def _attribute(stream: _VtkStream, keyword: str, rows: int) -> np.ndarray | None:
    """Step over an attribute, and return its values if they are colours."""
    stream.word()  # its name
    if keyword == "color_scalars":
        kind = "float" if stream.is_text else "unsigned_char"
        return stream.array(rows, int(stream.word()), kind)
    if keyword == "scalars":
        kind, word = stream.word(), stream.word()
        width = int(word) if word.isdecimal() else 1
        if (stream.word() if word.isdecimal() else word) != "lookup_table":
            raise KeyError(keyword)
        stream.word()
    elif keyword == "texture_coordinates":
        width, kind = int(stream.word()), stream.word()
    else:
        width, kind = {"normals": 3, "vectors": 3, "tensors": 9}[keyword], stream.word()
    stream.array(rows, width, kind)
    return None


def _field_array(stream: _VtkStream) -> np.ndarray | None:
    """Step over an array of a field, and return its values if they are bytes."""
    width, rows, kind = int(stream.word()), int(stream.word()), stream.word()
    if kind in ("string", "utf8_string"):
        stream.skip(_LINE)
        _skip_strings(stream, rows * width)
        stream.skip_metadata(width)
        return None
    values = stream.array(rows, width, kind)
    return values if kind == "unsigned_char" else None


def _skip_strings(stream: _VtkStream, count: int) -> None:
    """A string is a line in text; in binary, a length whose top two bits give its own size."""
    if count > _MAX_SECTIONS:
        raise KeyError(count)
    for _ in range(count):
        data, start = stream.data, stream.position
        if stream.is_text:
            stream.position = data.index(b"\n", start) + 1
        else:
            size = 8 >> (data[start] >> 6)
            length = int.from_bytes(data[start : start + size]) & (1 << 8 * size - 2) - 1
            stream.position += size + length


def _triangles(points: np.ndarray, cells: _Cells, types: np.ndarray | None) -> np.ndarray | None:
    if "cells" in cells:
        cells = _surface_cells(*cells["cells"], types)
    found = [triangulate(points, *cells["polygons"])] if "polygons" in cells else []
    found += [unstripify(*cells["triangle_strips"])] if "triangle_strips" in cells else []
    return np.concatenate(found) if len(found) > 1 else next(iter(found), None)


def _surface_cells(corners: np.ndarray, sizes: np.ndarray, types: np.ndarray | None) -> _Cells:
    """Sort an unstructured grid's cells into the sections of polydata."""
    if types is None or len(types) != len(sizes):
        raise truncated()
    for other in types[~np.isin(types, (*_VERTEX_AND_LINE_TYPES, *_FACE_TYPES, _STRIP_TYPE))][:1]:
        raise unsupported(_REFUSED_TYPES.get(other, f"cells of type {other:g}"))
    last = np.cumsum(sizes)[(types == _PIXEL_TYPE) & (sizes == 4)] - 1
    corners = corners.copy()  # A pixel lists its corners row by row, not around.
    corners[last - 1], corners[last] = corners[last], corners[last - 1]
    return {
        name: (corners[np.repeat(chosen, sizes)], sizes[chosen])
        for name, wanted in (("polygons", _FACE_TYPES), ("triangle_strips", _STRIP_TYPE))
        if (chosen := np.isin(types, wanted)).any()
    }
