"""The .bnt range images of the Bosphorus database, with their colour pictures."""

from __future__ import annotations

import struct
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import check_end, not_a, truncated
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import check_count, read_bytes
from faceviewer.io.reading import stem_of
from faceviewer.io.textures import find_beside

_HEADER = struct.Struct("<HHdH")


def read(path: Path) -> Scan:
    data = read_bytes(path)
    if len(data) < _HEADER.size:
        raise truncated()
    rows, columns, empty, name_size = _HEADER.unpack_from(data)
    name_end = _HEADER.size + name_size
    count = int.from_bytes(data[name_end : name_end + 4], "little")
    if count == 0 or count != 5 * rows * columns:
        raise not_a("a Bosphorus range image")
    check_count(rows * columns)
    check_end(data, name_end + 4 + 8 * count)
    # The file starts at the bottom row, and counts V from the top of the picture.
    planes = np.frombuffer(data, "<f8", count, name_end + 4).reshape(5, rows, columns)[:, ::-1]
    name = data[_HEADER.size : name_end].decode(errors="replace")
    picture = find_beside(path.parent, stem_of(path) + ".png") or find_beside(path.parent, name)
    uv = np.stack([planes[3], 1 - planes[4]]) if picture else None
    return grid_scan(planes[:3], planes[2] != empty, units="mm", picture=picture, uv=uv)
