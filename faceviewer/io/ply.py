"""PLY, in text or binary: meshes, strips, range grids, point clouds and Gaussian splats."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan, Texture
from faceviewer.io.atomic import write_bytes
from faceviewer.io.failures import FormatError, Notice, check_end, not_a, too_long, truncated
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import MAX_POINTS, MAX_TRIANGLES, check_count, read_bytes, read_head
from faceviewer.io.meshes import check_indices, make_scan, ragged_arange
from faceviewer.io.polygons import (
    split_at_negatives,
    triangle_counts,
    triangulate,
    unstripify,
    walk_rows,
)
from faceviewer.io.text import read_numbers
from faceviewer.io.textures import find_beside, make_texture, missing_file_notices

_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_SH_DC = 0.5 / np.sqrt(np.pi)
_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float": "f4", "double": "f8", "float32": "f4", "float64": "f8",
}  # fmt: skip
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_INDEX_NAME = re.compile(r"(vertex_?)?ind(ex|ices|exes)|vertex_list|vertices|verts")


def read(path: Path) -> Scan:
    data = read_bytes(path)
    header = _read_header(data)
    elements = _read_elements(data, header)
    vertex, face, strips, grid = (
        elements.get(name, _PlyElement(name, 0))
        for name in ("vertex", "face", "tristrips", "range_grid")
    )
    points = vertex.columns("x y z")
    if points is None:
        raise FormatError("it holds no points with an x, y and z")
    colours = _colours(vertex)
    if grid.rows and not face.rows:
        return _range_scan(points, colours, grid, header.grid_columns)
    triangles = triangulate(points, *face.corners())
    if strips.rows:
        corners, sizes = strips.corners()
        closed = np.insert(corners.astype(float), np.cumsum(sizes), -1)
        triangles = np.concatenate([triangles, unstripify(*split_at_negatives(closed))])
    files = [find_beside(path.parent, name) for name in header.pictures]
    texture = _texture(vertex, face, points, triangles, files) if files else None
    return make_scan(points, triangles, colours, texture)


def notices(path: Path) -> list[Notice]:
    head = read_head(path)
    pictures = _read_header(head).pictures if b"TextureFile" in head else []
    return missing_file_notices(path.parent, pictures)


def _colours(vertex: _PlyElement) -> np.ndarray | None:
    colours, harmonics = vertex.columns(*_COLOUR_NAMES), vertex.columns("f_dc_0 f_dc_1 f_dc_2")
    if colours is None and harmonics is not None:
        return (0.5 + _SH_DC * harmonics).clip(0, 1)
    return colours


def _range_scan(
    points: np.ndarray, colours: np.ndarray | None, grid: _PlyElement, columns: int
) -> Scan:
    """Each cell of Stanford's range grids lists its vertex, or none."""
    check_count(grid.rows)
    vertices, sizes = grid.corners()
    if columns <= 0 or grid.rows % columns or sizes.max() > 1:
        raise FormatError("its range_grid is not rows of num_cols cells with one vertex at most")
    check_indices(vertices, len(points))
    measured = sizes.reshape(-1, columns) == 1
    cells = np.zeros(measured.shape, int)
    cells[measured] = vertices
    colours = None if colours is None else colours[cells]
    return grid_scan(np.moveaxis(points[cells], 2, 0), measured, colours=colours)


def _texture(
    vertex: _PlyElement,
    face: _PlyElement,
    points: np.ndarray,
    triangles: np.ndarray,
    pictures: list[Path | None],
) -> Texture | None:
    corners, sizes = face.corners()
    counts, per_triangle = triangle_counts(sizes), np.array(0)
    if face.rows and counts.sum() == len(triangles):
        if (numbers := face.columns("texnumber")) is not None:
            per_triangle = np.repeat(numbers[:, 0], counts)
        if np.array_equal(face.list_sizes.get("texcoord", ()), 2 * sizes):
            uv = face.values["texcoord"].reshape(-1, 2)
            uv_corners = triangulate(points, corners, sizes, np.arange(len(uv)))
            return make_texture(uv, uv_corners, pictures, per_triangle)
    per_vertex = vertex.columns(*_UV_NAMES)
    if per_vertex is None:
        return None
    return make_texture(per_vertex, triangles, pictures, per_triangle)


def ply_bytes(scan: Scan, comment: str = "", **flags: np.ndarray) -> bytes:
    """Return a scan's points, triangles and colours, and `flags` of its points, as binary PLY."""
    header = ["ply", "format binary_little_endian 1.0"]
    header += [f"comment {line}" for line in comment.splitlines()]
    header += [f"element vertex {len(scan.points)}", *(f"property float {axis}" for axis in "xyz")]
    columns = [np.ascontiguousarray(scan.points, "<f4").view(np.uint8)]
    if scan.colours is not None:
        header += [f"property uchar {name}" for name in ("red", "green", "blue")]
        columns.append(scan.colours.astype(np.uint8))
    header += [f"property uchar {name}" for name in flags]
    columns += [flag.astype(np.uint8)[:, None] for flag in flags.values()]
    faces = np.empty(len(scan.triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, scan.triangles
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    text = "\n".join([*header, "end_header", ""])
    return text.encode() + np.hstack(columns).tobytes() + faces.tobytes()


def write_ply(path: Path, scan: Scan, *, overwrite: bool = True) -> None:
    """Write a scan's points, triangles and colours as binary PLY, atomically."""
    write_bytes(path, ply_bytes(scan), overwrite=overwrite)


@dataclass(frozen=True)
class _PlyProperty:
    name: str
    kind: np.dtype
    count_kind: np.dtype | None


@dataclass
class _PlyElement:
    name: str
    rows: int
    properties: list[_PlyProperty] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    list_sizes: dict[str, np.ndarray] = field(default_factory=dict)

    def columns(self, *choices: str) -> np.ndarray | None:
        """Stack the first set of properties that is all there."""
        for names in map(str.split, choices):
            if all(name in self.values and name not in self.list_sizes for name in names):
                return np.stack([self.values[name] for name in names], axis=1)
        return None

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the vertex indices of all rows, and how many each row has."""
        if not self.rows:
            return np.empty(0, np.int32), np.empty(0, np.int32)
        name = next((name for name in self.list_sizes if _INDEX_NAME.fullmatch(name)), None)
        if name is None:
            raise FormatError(f"its {self.name} element has no list named vertex_indices")
        return self.values[name], self.list_sizes[name]


@dataclass
class _PlyHeader:
    """`order` is "=" for text, and `end` is the offset of the body."""

    end: int
    order: str = ""
    elements: list[_PlyElement] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    grid_columns: int = 0


def _read_elements(data: bytes, header: _PlyHeader) -> dict[str, _PlyElement]:
    """Fill in every element from the body, which must hold no more and no less."""
    if header.order == "=":
        numbers = read_numbers(data + b"\n", header.end)
        if _read_body(header, numbers) < len(numbers):
            raise FormatError("it holds more numbers than its header declares")
    else:
        try:
            end = header.end + _read_body(header, np.frombuffer(data, np.uint8, offset=header.end))
        except FormatError:
            if not _was_copied_as_text(data, header):
                raise
            raise too_long() from None
        check_end(data, end)
        if data[end:] not in (b"", b"\r\n") and _was_copied_as_text(data, header):
            raise too_long()  # What was pushed past the end only looks like padding.
    return {element.name: element for element in header.elements}


def _read_body(header: _PlyHeader, body: np.ndarray) -> int:
    position = 0
    for element in header.elements:
        if element.rows:
            position = _read_rows(element, body, position, header.order == ">")
    return position


def _was_copied_as_text(data: bytes, header: _PlyHeader) -> bool:
    """Such a copy puts a CR before every line feed, even among the numbers."""
    return data.find(b"\n", header.end) > 0 and data.count(b"\n") == data.count(b"\r\n")


def _read_header(data: bytes) -> _PlyHeader:
    opening = re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)", data, re.IGNORECASE)
    if not opening:
        raise not_a("a PLY file")
    # After a bare CR, a line feed is the first byte of the data.
    line_end = rb"\r" if opening[1] == b"\r" else rb"\r?\n"
    closing = re.compile(rb"[\r\n]end_header[ \t]*" + line_end).search(data, 0, 1_000_000)
    if not closing:
        raise FormatError("its header has no end")
    header = _PlyHeader(closing.end())
    for line in data[opening.end() : closing.start()].decode(errors="replace").splitlines():
        try:
            _add_line(header, line)
        except (LookupError, ValueError):
            raise FormatError(f"its header has a line that makes no sense: {line[:60]!r}") from None
    if not header.order:
        raise FormatError("its header names no format")
    return header


def _add_line(header: _PlyHeader, line: str) -> None:
    order, elements = header.order, header.elements
    match line.lower().split():
        case ["format", name, *_]:
            header.order = _ORDERS[name]
        case ["comment", "texturefile", _, *_]:
            header.pictures.append(line.split(maxsplit=2)[2].strip())
        case ["obj_info", "num_cols", columns]:
            header.grid_columns = int(columns)
        case ["element", name, rows] if all(name != element.name for element in elements):
            elements.append(_PlyElement(name, int(rows)))
            what = ("points", MAX_POINTS) if name == "vertex" else ("faces", MAX_TRIANGLES)
            check_count(int(rows), *what)
        case ["property", "list", count, kind, name] if order == "=" or "f" not in _TYPES[count]:
            kinds = _dtype(order, kind), _dtype(order, count)
            elements[-1].properties.append(_PlyProperty(name, *kinds))
        case ["property", kind, name]:
            elements[-1].properties.append(_PlyProperty(name, _dtype(order, kind), None))
        case ["element" | "property", *_]:
            raise ValueError


def _dtype(order: str, name: str) -> np.dtype:
    """Text is parsed to doubles first, and then read as a binary file of doubles would be."""
    return np.dtype("f8" if order == "=" else order + _TYPES[name])


def _read_rows(element: _PlyElement, body: np.ndarray, start: int, big_endian: bool) -> int:
    """Fill in an element's values, and return where the next element starts."""
    end = _read_uniform_rows(element, body, start)
    if end is not None:
        return end

    unit = body.itemsize
    layout = [
        (0 if p.count_kind is None else p.count_kind.itemsize // unit, p.kind.itemsize // unit)
        for p in element.properties
    ]
    starts, counts, end = walk_rows(body, start, element.rows, layout, big_endian)
    for item, first, sizes in zip(element.properties, starts, counts, strict=True):
        step = item.kind.itemsize // unit
        at_every_offset = np.ndarray(max(len(body) - step + 1, 0), item.kind, body, strides=(unit,))
        offsets = np.repeat(first, sizes) + ragged_arange(sizes) * step
        element.values[item.name] = at_every_offset[offsets]
        if item.count_kind is not None:
            element.list_sizes[item.name] = sizes
    return end


def _read_uniform_rows(element: _PlyElement, body: np.ndarray, start: int) -> int | None:
    """Read rows whose lists are all as long as the first row's, or return None."""
    offset = first = start * body.itemsize
    layout = []
    for item in element.properties:
        size = 1
        if item.count_kind is not None:
            if offset + item.count_kind.itemsize > body.nbytes:
                raise truncated()
            stated = np.frombuffer(body, item.count_kind, 1, offset)[0]
            if not 0 <= stated <= len(body):
                raise truncated()
            size, offset = int(stated), offset + item.count_kind.itemsize
        layout.append((item, offset, size))
        offset += size * item.kind.itemsize
    row_size = offset - first
    end = first + row_size * element.rows
    if end > body.nbytes:
        return None
    for item, offset, size in layout:
        if item.count_kind is not None:
            at = offset - item.count_kind.itemsize
            sizes = np.ndarray(element.rows, item.count_kind, body, at, (row_size,))
            if (sizes != size).any():
                return None
            element.list_sizes[item.name] = np.full(element.rows, size, np.int32)
        # Copying a row's list as one block is several times faster than value by value.
        block = np.dtype((np.void, size * item.kind.itemsize))
        values = np.ndarray(element.rows, block, body, offset, (row_size,))
        values = values.copy() if size > 1 else values
        element.values[item.name] = values.view(item.kind) if size else np.empty(0, item.kind)
    return end // body.itemsize
