"""Lists of points in text: XYZ, CSV and the like."""

from __future__ import annotations

import gzip
import re
from pathlib import Path

import numpy as np

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import MAX_POINTS, check_count, read_bytes
from faceviewer.io.meshes import colours_among, make_scan
from faceviewer.io.point_layout import FEWEST_POINTS, PointLayout, find_layout
from faceviewer.io.tables import without_thousands_marks
from faceviewer.io.text import as_text, line_at
from faceviewer.scan import Scan

_LINE = re.compile(rb"[^\r\n]*")
_STARTS_A_NUMBER = re.compile(rb"(?:^|[\s,;|\"])[-+.]*\d")
_MOST_REMARKS = 1000
_WIDEST_ROW = 16
_NOT_OF_A_SCAN = {"file", "subject", "probe", "landmark", "label", "name", "curve", "plane"}


def is_scan(path: Path) -> bool:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        text = _plain(file.read(FEWEST_POINTS * 300))
    if len(text.splitlines()) < FEWEST_POINTS:
        return False
    layout = find_layout(text)
    return layout.width <= _WIDEST_ROW and _NOT_OF_A_SCAN.isdisjoint(layout.header)


def read(path: Path) -> Scan:
    text = _plain(read_bytes(path))
    table = _read_rows(text, find_layout(text))
    return make_scan(table[:, :3], colours=colours_among(table[:, 3:]))


def _plain(data: bytes) -> bytes:
    text = as_text(data)
    text = text if text.isascii() else text.replace("\N{MINUS SIGN}".encode(), b"-")
    return without_thousands_marks(text)


def _read_rows(text: bytes, layout: PointLayout) -> np.ndarray:
    from faceviewer.io.point_rows import point_rows  # Loads numba, which `is_scan` does without.

    slots = np.full(layout.width, -1)
    slots[list(layout.columns)] = range(len(layout.columns))
    marks = ord(layout.separator), ord("," if layout.decimal_comma else ".")
    table = np.empty((min(len(text) // 6, MAX_POINTS) + 2, len(layout.columns)))
    data, position, filled = np.frombuffer(text, np.uint8), layout.start, 0
    for _ in range(_MOST_REMARKS):
        rows, position = point_rows(data, position, *marks, slots, table[filled:])
        filled += rows
        check_count(filled)
        if position >= len(text):
            return table[:filled]
        line = _LINE.match(text, position)
        assert line
        if len(_STARTS_A_NUMBER.findall(line[0][:1000])) > line[0].lstrip()[:1].isalpha():
            break
        position = line.end() + 1  # A repeated header, a closing remark or a row of "NA".
    raise BadContent(
        f"{line_at(text, position)} is not a point like the rows above it",
        "Mend or remove that line. Write plain numbers, without units or thousands marks.",
    )
