"""A PLY file's header and rows. The usual binary file needs numpy alone, which starts quickly."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import numpy as np

from faceviewer.io.failures import BadContent, check_end, cut_short, not_a, too_long
from faceviewer.io.limits import MAX_POINTS, MAX_TRIANGLES, check_count
from faceviewer.io.meshes import places_within

_TYPES = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4",
    "int8": "i1", "uint8": "u1", "int16": "i2", "uint16": "u2", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8", "float": "f4", "double": "f8", "float32": "f4", "float64": "f8",
}  # fmt: skip
_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_INDEX_NAME = re.compile(r"(vertex_?)?ind(ex|ices|exes)|vertex_list|vertices|verts")


@dataclass(frozen=True)
class _Property:
    name: str
    kind: np.dtype
    count_kind: np.dtype | None


@dataclass
class Element:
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

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the vertex indices of all rows, and how many each row has."""
        if not self.rows:
            return np.empty(0, np.int32), np.empty(0, np.int32)
        name = next((name for name in self.list_sizes if _INDEX_NAME.fullmatch(name)), None)
        if name is None:
            raise BadContent(f"its {self.name} element has no list named vertex_indices")
        return self.values[name], self.list_sizes[name]


@dataclass
class Header:
    """`order` is "=" for text, and `end` is the place of the body."""

    end: int
    order: str = ""
    elements: list[Element] = field(default_factory=list)
    pictures: list[str] = field(default_factory=list)
    grid_columns: int = 0


def read_elements(data: bytes, header: Header) -> dict[str, Element]:
    """Fill in every element from the body, which must hold no more and no less."""
    if header.order == "=":
        from faceviewer.io.number_runs import read_numbers

        numbers = read_numbers(data + b"\n", header.end)
        if _read_body(header, numbers) < len(numbers):
            raise BadContent("it holds more numbers than its header declares")
    else:
        try:
            end = header.end + _read_body(header, np.frombuffer(data, np.uint8, offset=header.end))
        except BadContent:
            if not _was_copied_as_text(data, header):
                raise
            raise too_long() from None
        check_end(data, end)
        if data[end:] not in (b"", b"\r\n") and _was_copied_as_text(data, header):
            raise too_long()  # What was pushed past the end only looks like padding.
    return {element.name: element for element in header.elements}


def _read_body(header: Header, body: np.ndarray) -> int:
    position = 0
    for element in header.elements:
        if element.rows:
            position = _read_rows(element, body, position, header.order == ">")
    return position


def _was_copied_as_text(data: bytes, header: Header) -> bool:
    """Such a copy puts a CR before every line feed, even among the numbers."""
    return data.find(b"\n", header.end) > 0 and data.count(b"\n") == data.count(b"\r\n")


def read_header(data: bytes) -> Header:
    opening = re.match(rb"(?:\xef\xbb\xbf)?\s*ply[ \t]*(\r\n|\n|\r)", data, re.IGNORECASE)
    if not opening:
        raise not_a("a PLY file")
    # After a bare CR, a line feed is the first byte of the data.
    line_end = rb"\r" if opening[1] == b"\r" else rb"\r?\n"
    closing = re.compile(rb"[\r\n]end_header[ \t]*" + line_end).search(data, 0, 1_000_000)
    if not closing:
        raise BadContent("its header has no end")
    header = Header(closing.end())
    for line in data[opening.end() : closing.start()].decode(errors="replace").splitlines():
        try:
            _add_line(header, line)
        except (LookupError, ValueError):
            raise BadContent(f"its header has a line that makes no sense: {line[:60]!r}") from None
    if not header.order:
        raise BadContent("its header names no format")
    return header


def _add_line(header: Header, line: str) -> None:
    order, elements = header.order, header.elements
    match line.lower().split():
        case ["format", name, *_]:
            header.order = _ORDERS[name]
        case ["comment", "texturefile", _, *_]:
            header.pictures.append(line.split(maxsplit=2)[2].strip())
        case ["obj_info", "num_cols", columns]:
            header.grid_columns = int(columns)
        case ["element", name, rows] if all(name != element.name for element in elements):
            elements.append(Element(name, int(rows)))
            what = ("points", MAX_POINTS) if name == "vertex" else ("faces", MAX_TRIANGLES)
            check_count(int(rows), *what)
        case ["property", "list", count, kind, name] if order == "=" or "f" not in _TYPES[count]:
            elements[-1].properties.append(
                _Property(name, _dtype(order, kind), _dtype(order, count))
            )
        case ["property", kind, name]:
            elements[-1].properties.append(_Property(name, _dtype(order, kind), None))
        case ["element" | "property", *_]:
            raise ValueError


def _dtype(order: str, name: str) -> np.dtype:
    """Text is parsed to doubles first, and then read as a binary file of doubles would be."""
    return np.dtype("f8" if order == "=" else order + _TYPES[name])


def _read_rows(element: Element, body: np.ndarray, start: int, big_endian: bool) -> int:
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


def _read_even_rows(element: Element, body: np.ndarray, start: int) -> int | None:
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
