"""Geomview's OFF, with or without colours."""

from __future__ import annotations

import re
from pathlib import Path

from faceviewer.io.failures import cut_short, not_a
from faceviewer.io.limits import MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import colours_among, fan, make_scan
from faceviewer.io.number_runs import leading_numbers, read_numbers
from faceviewer.io.ragged_rows import read_polygons
from faceviewer.io.text import as_text
from faceviewer.scan import Scan

_GAP = rb"(?:\s|#[^\r\n]*+)*+"
_HEADER = re.compile(
    rb"%b(?:ST)?(C?)(N?)(C?)OFF%b(\d{1,12})[ \t]+(\d{1,12})[^\r\n]*%b" % (_GAP, _GAP, _GAP)
)
_ROW = re.compile(rb"[^#\r\n]*")


def read(path: Path) -> Scan:
    text = as_text(read_bytes(path))
    header = _HEADER.match(text)
    if not header:
        raise not_a("an OFF file in text")
    point_count, face_count = int(header[4]), int(header[5])
    check_count(point_count)
    check_count(face_count, "faces", MAX_TRIANGLES)

    width = max(len(_row(text, header.end())), 3)
    numbers, position = leading_numbers(text, header.end(), point_count * width)
    if len(numbers) < point_count * width:
        raise cut_short()
    table = numbers.reshape(-1, width)
    colours = None
    if (header[1] or header[3]) and width >= 6:
        # MeshLab puts the colour before the normal, and others after it.
        colours = colours_among(table[:, 3:]) if header[2] else table[:, 3:6]
    if face_count == 0:
        return make_scan(table[:, :3], colours=colours)

    numbers = read_numbers(text, position)
    if len(numbers) == 0 or not 0 <= numbers[0] < len(numbers):
        raise cut_short()
    colour_size = max(len(_row(text, position)) - 1 - int(numbers[0]), 0)
    return make_scan(table[:, :3], fan(*read_polygons(numbers, face_count, colour_size)), colours)


def _row(text: bytes, position: int) -> list[bytes]:
    row = _ROW.match(text, position, position + 10_000)
    return row[0].split() if row else []
