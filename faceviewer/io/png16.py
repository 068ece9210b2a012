"""Decode a 16-bit grey PNG quickly. Pillow takes twice as long, which slows every clip."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
from isal import isal_zlib

from faceviewer.core.compiled import kernel

_GREY_16 = bytes([16, 0, 0, 0, 0])  # the header's depth, colour type, and methods: not interlaced
_SUB, _UP, _AVERAGE, _PAETH = 1, 2, 3, 4


def decode_png16(data: bytes) -> np.ndarray | None:
    """Return the samples (rows, columns); None for another kind of PNG, or a damaged one."""
    if data[12:16] != b"IHDR" or data[24:29] != _GREY_16:
        return None
    columns, rows = struct.unpack_from(">II", data, 16)
    pieces, place, size = [], 8, rows * (1 + 2 * columns)
    while place + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, place)
        if kind == b"IDAT":
            pieces.append(data[place + 8 : place + 8 + length])
        place += length + 12
    stream = isal_zlib.decompressobj()
    try:
        filtered = stream.decompress(b"".join(pieces), size + 1)
    except isal_zlib.error:  # type: ignore[misc]  # its stub is wrong
        return None
    if len(filtered) != size or not stream.eof:
        return None
    lines = np.frombuffer(filtered, np.uint8).reshape(rows, -1)
    return _unfilter(lines) if lines[:, 0].max() <= _PAETH else None


@kernel
def _unfilter(lines: np.ndarray) -> np.ndarray:
    """Undo each line's filter, which its first byte names, on high and low bytes alike."""
    samples = np.zeros((len(lines) + 1, lines.shape[1] // 2), np.uint16)
    for row in range(len(lines)):
        line, above, here = lines[row], samples[row], samples[row + 1]
        kind, high, low, corner = line[0], 0, 0, 0
        for column in range(len(here)):
            up: Any = np.int64(above[column])  # In numba, int() would leave it unsigned.
            high = (line[1 + 2 * column] + _predict(kind, high, up >> 8, corner >> 8)) & 255
            low = (line[2 + 2 * column] + _predict(kind, low, up & 255, corner & 255)) & 255
            here[column], corner = high << 8 | low, up
    return samples[1:]


@kernel
def _predict(kind: int, left: int, up: int, corner: int) -> int:
    if kind == _PAETH:
        to_left, to_up, to_corner = (
            abs(up - corner),
            abs(left - corner),
            abs(left + up - 2 * corner),
        )
        other = up if to_up <= to_corner else corner
        return left if to_left <= min(to_up, to_corner) else other
    if kind == _AVERAGE:
        return (left + up) >> 1
    return left if kind == _SUB else up if kind == _UP else 0
