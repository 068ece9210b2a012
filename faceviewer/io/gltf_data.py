"""The container of a GLB file, and the arrays and pictures that its accessors point to."""

from __future__ import annotations

import json
import struct
from typing import Any

import numpy as np
from pybase64 import b64decode

from faceviewer.io.failures import BadContent, check_end, cut_short, not_a, unsupported
from faceviewer.io.limits import MAX_TRIANGLES, check_count, check_unpacked

Json = dict[str, Any]

_HEADER, _CHUNK = struct.Struct("<4sII"), struct.Struct("<I4s")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    """A GLB file. `contents` is its JSON."""

    def __init__(self, data: bytes) -> None:
        if len(data) < _HEADER.size + _CHUNK.size or not data.startswith(b"glTF"):
            raise not_a("a GLB file")
        _, version, size = _HEADER.unpack_from(data)
        if version != 2:
            raise unsupported(f"version {version} of glTF")
        if len(data) < size:
            raise cut_short()
        check_end(data, size)
        start = _HEADER.size + _CHUNK.size
        end = start + _CHUNK.unpack_from(data, _HEADER.size)[0]
        self.contents: Json = json.loads(data[start:end].rstrip(b"\0"))
        self._binary = memoryview(data)[end + _CHUNK.size : size]
        self._buffers: dict[int, memoryview] = {}
        self._made_bytes = 0

    def item(self, kind: str, index: int) -> Json:
        if index < 0:
            raise IndexError(index)
        return self.contents[kind][index]

    def array(self, index: int) -> np.ndarray:
        """Return an accessor's values (count, width), with normalised integers as fractions."""
        accessor = self.item("accessors", index)
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        check_count(count, "values", 3 * MAX_TRIANGLES)
        if "bufferView" in accessor:
            values = self._strided(accessor, count, width, dtype)
        else:
            self._made_bytes += 8 * count * width
            check_unpacked(self._made_bytes)
            values = np.zeros((count, width), dtype)
        if sparse := accessor.get("sparse"):
            kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            rows = self._strided(sparse["indices"], sparse["count"], 1, kind)[:, 0]
            values = values.copy()
            values[rows] = self._strided(sparse["values"], sparse["count"], width, dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.maximum(values / np.iinfo(dtype).max, -1)
        return values

    def view(self, index: int) -> memoryview:
        view = self.item("bufferViews", index)
        start, number = view.get("byteOffset", 0), view["buffer"]
        if number not in self._buffers:
            uri = self.item("buffers", number).get("uri")
            if uri is not None and not uri.startswith("data:"):
                raise unsupported(f"the separate buffer {uri[:200]}")
            self._buffers[number] = self._binary if uri is None else memoryview(embedded(uri))
        if not 0 <= start <= start + view["byteLength"] <= len(self._buffers[number]):
            raise BadContent("one of its buffer views lies outside its data")
        return self._buffers[number][start : start + view["byteLength"]]

    def _strided(self, source: Json, count: int, width: int, dtype: np.dtype) -> np.ndarray:
        row_size, start = width * dtype.itemsize, source.get("byteOffset", 0)
        stride = self.item("bufferViews", source["bufferView"]).get("byteStride") or row_size
        view = self.view(source["bufferView"])
        if stride < row_size or start < 0 or start + (count - 1) * stride + row_size > len(view):
            raise BadContent("one of its accessors lies outside its buffer view")
        return np.ndarray((count, width), dtype, view, start, (stride, dtype.itemsize))


def embedded(data_uri: str) -> bytes:
    return b64decode(data_uri.partition(",")[2])
