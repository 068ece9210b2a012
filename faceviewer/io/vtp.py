"""VTK's XML PolyData. VTK's own reader can crash on a damaged file."""

from __future__ import annotations

import lzma
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from isal import igzip_lib, isal_zlib
from pybase64 import b64decode

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, not_a, truncated, unsupported
from faceviewer.io.limits import MAX_UNPACKED_BYTES, check_count, check_unpacked, read_bytes
from faceviewer.io.meshes import Submesh, merge_submeshes
from faceviewer.io.polygons import sizes_from_offsets, triangulate, unstripify
from faceviewer.io.text import read_numbers

_APPENDED = re.compile(rb"<AppendedData\s[^>]{0,200}?(raw|base64)[^>]{0,200}>\s*_")
_UNPACKERS: dict[str, Callable[[], Any]] = {
    "vtkZLibDataCompressor": isal_zlib.decompressobj,
    "vtkLZMADataCompressor": lambda: lzma.LZMADecompressor(memlimit=MAX_UNPACKED_BYTES),
}


class _VtpFile:
    """A file's XML, and the arrays in it or appended to it."""

    def __init__(self, data: bytes) -> None:
        if b"<VTKFile" not in data[:1000]:
            raise not_a("a VTK XML file")
        appended = _APPENDED.search(data)
        try:
            self.root = fromstring(data[: appended.start()] + b"</VTKFile>" if appended else data)
        except ParseError:
            raise FormatError("it is cut short, or its XML is damaged") from None
        if (kind := self.root.get("type", "PolyData")) != "PolyData":
            raise unsupported(f"the dataset type {kind[:40]}")
        self.appended = memoryview(data)[appended.end() if appended else len(data) :]
        self.appended_raw = bool(appended and appended[1] == b"raw")
        self.order = ">" if self.root.get("byte_order") == "BigEndian" else "<"
        self.size_type = self._dtype(self.root.get("header_type", "UInt32"))
        self.compressor = self.root.get("compressor")
        if self.compressor and self.compressor not in _UNPACKERS:
            advice = "Save it with zlib or with no compression."
            raise FormatError(f"it is packed with {self.compressor[:40]}", advice)
        self.unpacked_bytes = 0

    def array(self, element: Element | None) -> np.ndarray:
        if element is None:
            return np.empty(0)
        dtype = self._dtype(element.attrib["type"])
        text = "".join([element.text or "", *(child.tail or "" for child in element)])
        if element.get("format") == "ascii":
            return read_numbers(text.encode() + b"\n").astype(dtype)
        if element.get("format") == "appended":
            source, is_raw = self.appended[int(element.attrib["offset"]) :], self.appended_raw
        else:
            source, is_raw = memoryview(text.strip().encode()), False
        return np.frombuffer(self._content(source, is_raw), dtype)

    def _dtype(self, name: str) -> np.dtype:
        kind, bits = re.findall(r"^([FIU])[A-Za-z]+(8|16|32|64)$", name)[0]
        return np.dtype(f"{self.order}{kind.lower()}{int(bits) // 8}")

    def _content(self, source: memoryview, is_raw: bool) -> bytes | memoryview:
        def take(size: int, start: int = 0) -> tuple[memoryview, int]:
            end = start + (size if is_raw else -(-size // 3) * 4)
            taken = source[start:end] if is_raw else memoryview(b64decode(source[start:end]))
            if len(taken) < size:
                raise truncated()
            return taken[:size], end

        word = self.size_type.itemsize
        opening, end = take(word)
        first = int(np.frombuffer(opening, self.size_type)[0])
        if not self.compressor:
            is_encoded_apart = not is_raw and source[end - 1] == ord("=")
            return take(first, end)[0] if is_encoded_apart else take(word + first)[0][word:]
        header, end = take((3 + first) * word)
        blocks, block_size, _, *packed_sizes = np.frombuffer(header, self.size_type).tolist()
        self.unpacked_bytes += blocks * block_size
        check_unpacked(self.unpacked_bytes)
        packed, pieces, start = take(sum(packed_sizes), end)[0], [], 0
        for size in packed_sizes:
            unpacker = _UNPACKERS[self.compressor]()
            pieces.append(unpacker.decompress(packed[start : start + size], block_size + 1))
            if not unpacker.eof:
                raise ValueError
            start += size
        return b"".join(pieces)


def read(path: Path) -> Scan:
    try:
        return merge_submeshes(_parts(_VtpFile(read_bytes(path))))
    except (LookupError, ValueError, TypeError, igzip_lib.IsalError, lzma.LZMAError):  # type: ignore[misc]
        raise FormatError("one of its arrays is cut short or damaged") from None


def _parts(document: _VtpFile) -> Iterator[Submesh]:
    for piece in document.root.iterfind("*/Piece"):
        count = int(piece.get("NumberOfPoints", 0))
        check_count(count)
        points = document.array(piece.find("Points/DataArray")).reshape(count, 3)
        triangles = [np.empty((0, 3), np.int32)]
        for section, cut in (("Polys", partial(triangulate, points)), ("Strips", unstripify)):
            corners, ends = (
                document.array(piece.find(f"{section}/DataArray[@Name='{name}']"))
                for name in ("connectivity", "offsets")
            )
            if len(ends) < int(piece.get(f"NumberOf{section}", 0)):
                raise truncated()
            if len(ends):
                triangles.append(cut(corners, sizes_from_offsets(np.append(0, ends), len(corners))))
        arrays = piece.iterfind("PointData/DataArray[@type='UInt8']")
        rgb = next((a for a in arrays if a.get("NumberOfComponents") in ("3", "4")), None)
        colours = None if rgb is None else document.array(rgb).reshape(count, -1)
        faces = triangles[1] if len(triangles) == 2 else np.vstack(triangles)
        yield Submesh(points, faces, colours)
