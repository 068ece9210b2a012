"""The Point Cloud Library's PCD: text, binary or compressed. An organised cloud becomes a mesh."""

from __future__ import annotations

import re
import struct
from pathlib import Path

import lzf
import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, check_end, not_a, too_long, truncated
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import check_count, check_unpacked, read_bytes
from faceviewer.io.meshes import make_scan
from faceviewer.io.text import read_numbers

_KINDS = {"f": "<f", "i": "<i", "u": "<u"}
_DATA_LINE = re.compile(rb"^DATA[ \t]+(ascii|binary|binary_compressed)[ \t]*\r?\n", re.M | re.I)


def read(path: Path) -> Scan:
    data = read_bytes(path)
    data_line = _DATA_LINE.search(data, 0, 100_000)
    if not data_line:
        raise not_a("a PCD file")
    lines = map(str.split, data[: data_line.start()].decode(errors="replace").lower().splitlines())
    header = {words[0]: words[1:] for words in lines if words}
    try:
        names, rows = header["fields"], int(header.get("height", ["1"])[0])
        count = int(header["points"][0]) if "points" in header else rows * int(header["width"][0])
        repeats = map(int, header.get("count", ["1"] * len(names)))
        kinds = zip(map(_KINDS.__getitem__, header["type"]), header["size"], repeats, strict=True)
        row = np.dtype([("", f"{kind}{int(size)}", (repeat,)) for kind, size, repeat in kinds])
        fields = dict(zip(names, row.names or (), strict=True))
        is_valid = set("xyz") <= set(names)
    except (LookupError, ValueError, TypeError, OverflowError):
        is_valid = False
    if not is_valid or not all(row[field].itemsize for field in row.names or ()):
        raise FormatError("its header does not describe points with an x, y and z")
    check_count(count)

    read_body = {b"ascii": _text, b"binary": _binary}.get(data_line[1].lower(), _compressed)
    values = read_body(data, data_line.end(), row, count)
    xyz = np.stack([values[fields[axis]][:, 0] for axis in "xyz"])
    packed = fields.get("rgb", fields.get("rgba"))
    colours = None if packed is None else _unpack_colours(values[packed][:, 0])
    if rows < 2 or count == 0 or count % rows or header.get("width") != [str(count // rows)]:
        return make_scan(xyz.T, colours=colours)
    xyz = xyz.reshape(3, rows, -1)
    colours = None if colours is None else colours.reshape(rows, -1, 3)
    return grid_scan(xyz, np.any(xyz != 0, axis=0), colours=colours)


def _text(data: bytes, start: int, row: np.dtype, count: int) -> dict[str, np.ndarray]:
    names = row.names or ()
    ends = np.cumsum([row[name].shape[0] for name in names])
    numbers = read_numbers(data + b"\n", start)
    if len(numbers) != count * ends[-1]:
        raise truncated() if len(numbers) < count * ends[-1] else too_long()
    table = numbers.reshape(count, ends[-1])
    return dict(zip(names, np.split(table, ends[:-1], axis=1), strict=True))


def _binary(data: bytes, start: int, row: np.dtype, count: int) -> dict[str, np.ndarray]:
    check_end(data, start + count * row.itemsize)
    table = np.frombuffer(data, row, count, start)
    return {name: table[name] for name in row.names or ()}


def _compressed(data: bytes, start: int, row: np.dtype, count: int) -> dict[str, np.ndarray]:
    if len(data) < start + 8:
        raise truncated()
    packed_size, size = struct.unpack_from("<II", data, start)
    check_unpacked(size)
    if len(data) < start + 8 + packed_size:
        raise truncated()
    try:
        unpacked = lzf.decompress(data[start + 8 : start + 8 + packed_size], max(size, 1))
    except ValueError:
        unpacked = None
    if not unpacked or len(unpacked) != count * row.itemsize:
        raise FormatError("its packed data is damaged", "Copy or download it again.")
    # Here each field's values lie together.
    return {
        name: np.frombuffer(unpacked, field[0], count, count * field[1])
        for name, field in (row.fields or {}).items()
    }


def _unpack_colours(packed: np.ndarray) -> np.ndarray | None:
    """A colour is four bytes, blue first. Text gives them as an integer or as a float."""
    if packed.dtype == np.float64:
        is_integer = (packed == np.floor(packed)).all() and np.abs(packed).max(initial=0) < 2**32
        packed = packed.astype(np.int64).astype("<u4") if is_integer else packed.astype("<f4")
    if packed.itemsize != 4:
        return None
    return np.ascontiguousarray(packed).view(np.uint8).reshape(-1, 4)[:, 2::-1]
