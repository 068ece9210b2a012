"""STL, in text or binary. It repeats a vertex for each triangle, so equal ones are merged."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.core.compiled import kernel
from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, check_end, not_a, truncated
from faceviewer.io.limits import MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import make_scan
from faceviewer.io.text import as_text, line_at
from faceviewer.io.text_loops import fill_stl_corners

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "V12"), ("corners", "V36"), ("attribute", "V2")])


def read(path: Path) -> Scan:
    data = read_bytes(path)
    # Binary files often start with "solid" too, but their count of facets holds a zero byte.
    is_text = re.match(rb"(?:\xef\xbb\xbf)?\s*solid", data, re.IGNORECASE) and 0 not in data[:500]
    corners = _text_corners(as_text(data)) if is_text else _binary_corners(data)
    corners += 0  # -0.0 becomes 0.0
    firsts, triangles = _weld(corners.view(np.uint32))
    return make_scan(corners[firsts], triangles.reshape(-1, 3))


def _binary_corners(data: bytes) -> np.ndarray:
    if len(data) < _HEADER_BYTES or 0 not in data[:500]:
        raise not_a("an STL file")
    room = (len(data) - _HEADER_BYTES) // _FACET.itemsize
    count = int.from_bytes(data[80:84], "little") or room
    check_count(count, "triangles", MAX_TRIANGLES)
    if count > room:
        raise truncated()
    end = _HEADER_BYTES + count * _FACET.itemsize
    if not data.startswith(b"endsolid", end):
        check_end(data, end)
    facets = np.frombuffer(data, _FACET, count, _HEADER_BYTES)
    return facets["corners"].copy().view("<f4").reshape(-1, 3)


def _text_corners(text: bytes) -> np.ndarray:
    corners = np.empty((len(text) // len(b"vertex 0 0 0") + 1, 3), np.float32)
    count, bad = fill_stl_corners(np.frombuffer(text, np.uint8), corners)
    if b"endsolid" not in text[-1000:].lower().replace(b" ", b""):
        raise truncated()
    if bad >= 0 or count % 3:
        offset = bad if bad >= 0 else len(text) - 2
        raise FormatError(f"the facet at {line_at(text, offset)} is not three whole vertices")
    return corners[:count]


@kernel
def _weld(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weld equal rows by hashing. Returns what `np.unique` calls the index and the inverse."""
    size = 2 * len(bits) + 1
    slots = np.full(size, -1, np.int32)
    firsts, inverse, count = np.empty(len(bits), np.int32), np.empty(len(bits), np.int32), 0
    for row in range(len(bits)):
        digest = np.uint64(0)
        for axis in range(3):
            digest = (digest ^ np.uint64(bits[row, axis])) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)
        slot = np.int64((digest >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))
        while slots[slot] >= 0:
            other = firsts[slots[slot]]
            same_xy = bits[other, 0] == bits[row, 0] and bits[other, 1] == bits[row, 1]
            if same_xy and bits[other, 2] == bits[row, 2]:
                break
            slot = (slot + 1) % size
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, row
            count += 1
        inverse[row] = slots[slot]
    return firsts[:count], inverse
