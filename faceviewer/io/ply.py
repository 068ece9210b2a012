"""PLY, in text or binary. The usual binary file is read by numpy alone, which starts quickly."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from faceviewer.io.atomic import write_bytes
from faceviewer.io.failures import BadContent, cut_short, not_a
from faceviewer.io.limits import MAX_POINTS, MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import fan, make_scan, places_within, triangle_counts
from faceviewer.io.textures import find_beside, make_texture
from faceviewer.scan import Scan, Texture

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float": "f4", "double": "f8", "float32": "f4", "float64": "f8",
}  # fmt: skip
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_COLOUR_NAMES = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")


@dataclass(frozen=True)
class _Property:
    name: str
    kind: np.dtype
    count_kind: np.dtype | None


@dataclass
class _Element:
    name: str
    rows: int
    properties: list[_Property] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)
    list_sizes: dict[str, np.ndarray] = field(default_factory=dict)

    def columns(self, *choices: str) -> np.ndarray | None:
        """Stack the first set of properties that is all there."""
        for names in map(str.split, choices):
            if all(name in self.values and name not in self.list_sizes for name in names):
                return np.stack([self.values[name] for name in names], axis=1)
        return None


def read(path: Path) -> Scan:
    data = read_bytes(path)
    order, elements, pictures, start = _read_header(data)
    body = np.frombuffer(data, np.uint8, offset=start)
    if order == "=":
        from faceviewer.io.number_runs import read_numbers

        body = read_numbers(data + b"\n", start)

    wanted = {e.name: e for e in elements if e.name in ("vertex", "face")}
    position = 0
    for element in elements:
        if element.rows and any(e.rows and not e.values for e in wanted.values()):
            position = _read_rows(element, body, position, order == ">")

    vertex, face = (wanted.get(name, _Element(name, 0)) for name in ("vertex", "face"))
    points = vertex.columns("x y z")
    if points is None:
        raise BadContent("it holds no points with an x, y and z")
    colours = vertex.columns(*_COLOUR_NAMES)
    key = "vertex_indices" if "vertex_indices" in face.list_sizes else "vertex_index"
    if key not in face.list_sizes:
        return make_scan(points, colours=colours)
    triangles = fan(face.values[key], face.list_sizes[key])
    files = [find_beside(path.parent, name) for name in pictures]
    texture = _texture(vertex, face, face.list_sizes[key], triangles, files) if files else None
    return make_scan(points, triangles, colours, texture)


def _read_header(data: bytes) -> tuple[str, list[_Element], list[str], int]:
    opening = re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)", data, re.IGNORECASE)
    if not opening:
        raise not_a("a PLY file")
    # After a bare CR, a line feed is the first byte of the data.
    line_end = rb"\r" if opening[1] == b"\r" else rb"\r?\n"
    closing = re.compile(rb"[\r\n]end_header[ \t]*" + line_end).search(data, 0, 1_000_000)
    if not closing:
        raise BadContent("its header has no end")
    order, elements, pictures = "", [], []
    for line in data[opening.end() : closing.start()].decode(errors="replace").splitlines():
        try:
            match line.lower().split():
                case ["format", name, *_]:
                    order = _ORDERS[name]
                case ["comment", "texturefile", _, *_]:
                    pictures.append(line.split(maxsplit=2)[2].strip())
                case ["element", name, rows]:
                    elements.append(_Element(name, int(rows)))
                    what = ("points", MAX_POINTS) if name == "vertex" else ("faces", MAX_TRIANGLES)
                    check_count(int(rows), *what)
                case ["property", "list", count, kind, name]:
                    item = _Property(name, _dtype(order, kind), _dtype(order, count))
                    elements[-1].properties.append(item)
                case ["property", kind, name]:
                    elements[-1].properties.append(_Property(name, _dtype(order, kind), None))
                case ["element" | "property", *_]:
                    raise ValueError
        except (LookupError, ValueError):
            raise BadContent(f"its header has a line that makes no sense: {line[:60]!r}") from None
    if not order:
        raise BadContent("its header names no format")
    return order, elements, pictures, closing.end()


def _dtype(order: str, name: str) -> np.dtype:
    """Text is parsed to doubles first, and then read as a binary file of doubles would be."""
    return np.dtype("f8" if order == "=" else order + _TYPES[name])


def _read_rows(element: _Element, body: np.ndarray, start: int, big_endian: bool) -> int:
    """Fill in an element's values, and return where the next element starts."""
    end = _read_even_rows(element, body, start)
    if end is not None:
        return end
    from faceviewer.io.ragged_rows import walk_rows

    unit = body.itemsize
    layout = [
        (0 if p.count_kind is None else p.count_kind.itemsize // unit, p.kind.itemsize // unit)
        for p in element.properties
    ]
    starts, counts, end = walk_rows(body, start, element.rows, layout, big_endian)
    for item, first, sizes in zip(element.properties, starts, counts, strict=True):
        step = item.kind.itemsize // unit
        at_every_place = np.ndarray(max(len(body) - step + 1, 0), item.kind, body, strides=(unit,))
        element.values[item.name] = at_every_place[
            np.repeat(first, sizes) + places_within(sizes) * step
        ]
        if item.count_kind is not None:
            element.list_sizes[item.name] = sizes
    return end


def _read_even_rows(element: _Element, body: np.ndarray, start: int) -> int | None:
    """Read rows whose lists are all as long as the first row's, or return None."""
    offset = first = start * body.itemsize
    places = []
    for item in element.properties:
        size = 1
        if item.count_kind is not None:
            if offset + item.count_kind.itemsize > body.nbytes:
                raise cut_short()
            stated = np.frombuffer(body, item.count_kind, 1, offset)[0]
            if not 0 <= stated <= len(body):
                raise cut_short()
            size, offset = int(stated), offset + item.count_kind.itemsize
        places.append((item, offset, size))
        offset += size * item.kind.itemsize
    row_size = offset - first
    end = first + row_size * element.rows
    if end > body.nbytes:
        return None
    for item, offset, size in places:
        if item.count_kind is not None:
            at = offset - item.count_kind.itemsize
            sizes = np.ndarray(element.rows, item.count_kind, body, at, (row_size,))
            if (sizes != size).any():
                return None
            element.list_sizes[item.name] = np.full(element.rows, size, np.int32)
        # Copying a row's list as one block is several times faster than value by value.
        block = np.dtype((np.void, size * item.kind.itemsize))
        values = np.ndarray(element.rows, block, body, offset, (row_size,))
        element.values[item.name] = (
            np.empty(0, item.kind) if size == 0 else (values if size == 1 else values.copy())
        ).view(item.kind)
    return end // body.itemsize


def _texture(
    vertex: _Element,
    face: _Element,
    sizes: np.ndarray,
    triangles: np.ndarray,
    pictures: list[Path | None],
) -> Texture | None:
    numbers = face.columns("texnumber")
    per_triangle = 0 if numbers is None else np.repeat(numbers[:, 0], triangle_counts(sizes))
    if np.array_equal(face.list_sizes.get("texcoord", ()), 2 * sizes):
        uv = face.values["texcoord"].reshape(-1, 2)
        return make_texture(uv, fan(np.arange(len(uv)), sizes), pictures, per_triangle)
    per_vertex = vertex.columns(*_UV_NAMES)
    if per_vertex is None:
        return None
    return make_texture(per_vertex, triangles, pictures, per_triangle)


def ply_bytes(scan: Scan) -> bytes:
    """Return a scan's points, triangles and colours as a binary PLY file."""
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(scan.points)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    columns = [np.ascontiguousarray(scan.points, "<f4").view(np.uint8)]
    if scan.colours is not None:
        header += [f"property uchar {name}" for name in ("red", "green", "blue")]
        columns.append(scan.colours.astype(np.uint8))
    faces = np.empty(len(scan.triangles), [("size", "u1"), ("corners", "<i4", 3)])
    faces["size"], faces["corners"] = 3, scan.triangles
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices"]
    text = "\n".join([*header, "end_header", ""])
    return text.encode() + np.hstack(columns).tobytes() + faces.tobytes()


def write_ply(path: Path, scan: Scan, *, overwrite: bool = True) -> None:
    """Write a scan's points, triangles and colours as binary PLY, atomically."""
    write_bytes(path, ply_bytes(scan), overwrite=overwrite)
