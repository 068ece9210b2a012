"""Lists of points in text: XYZ, CSV and the like. A wide table is a grid of depths."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.io.depth_grids import MIN_SIDE, depth_scan, unit_notices
from faceviewer.io.failures import BadContent, Notice, cut_short
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.limits import MAX_POINTS, check_count, read_bytes, read_head
from faceviewer.io.meshes import colours_among, make_scan
from faceviewer.io.point_layout import FEWEST_POINTS, PointLayout, find_layout, named_columns
from faceviewer.io.tables import column_name, without_thousands_marks
from faceviewer.io.text import as_text, line_at
from faceviewer.scan import Scan

_LINE = re.compile(rb"[^\r\n]*")
_STARTS_A_NUMBER = re.compile(rb"(?:^|[\s,;|\"])[-+.]*\d")
_THREE_NUMBERS = re.compile(rb'(?:[\s,;|"]*+[-+]?[\d.]++(?:[eE][-+]?\d+)?(?: ?[cm]?m)?){3}')
_SPREADSHEET_ERROR = re.compile(rb"#(?:N/A|DIV/0!|[A-Z]{3,5}[!?])(?=[,;\t\r\n])")  # not a comment
_MOST_REMARKS = 1000
_HEAD_BYTES = FEWEST_POINTS * 300
_NOT_OF_A_SCAN = {"file", "subject", "probe", "landmark", "curve", "plane"}


def is_scan(path: Path) -> bool:
    """Raises BadContent for a file that seems meant as a scan, and cannot be read as one."""
    head = read_head(path, _HEAD_BYTES)
    lines = head.replace(b"\0", b"").splitlines()
    words = tuple(map(column_name, re.findall(r"\w+", head[:200].decode("ascii", "ignore"))))
    if len(head) < 200 and (not words or (named_columns(words) and b"".join(lines[1:]) == b"")):
        raise BadContent("it holds no points")
    is_long = len(lines) >= FEWEST_POINTS or len(head) == _HEAD_BYTES
    if not is_long and len(head) < 100 * len(lines) and not intrinsics_files(path):
        return False
    try:
        layout = find_layout(_plain(head))
    except BadContent:
        if is_long and 2 * sum(bool(_THREE_NUMBERS.match(line)) for line in lines) > len(lines):
            raise
        return False
    if layout.is_grid:
        is_unnamed = not re.search("[a-z]", "".join(layout.header))
        is_large = layout.width >= MIN_SIDE and (is_long or len(lines) >= MIN_SIDE)
        return is_unnamed and (is_large or bool(intrinsics_files(path)))
    is_labelled = layout.header[:1] in (("name",), ("label",))
    return is_long and not is_labelled and _NOT_OF_A_SCAN.isdisjoint(layout.header)


def notices(path: Path) -> list[Notice]:
    is_grid = intrinsics_files(path) and find_layout(_plain(read_head(path, _HEAD_BYTES))).is_grid
    return unit_notices(path) if is_grid else []


def read(path: Path) -> Scan:
    text = _plain(read_bytes(path))
    if text.isspace():
        raise BadContent("it is empty", "Copy or export it again.")
    layout = find_layout(text)
    if layout.is_grid:
        return depth_scan(_read_grid(text, layout, path), path)
    table = _read_rows(text, layout)
    stated = re.fullmatch(rb"\s*(\d{1,12})\s*", text[: layout.start])
    if stated and ".pts" in path.name.lower() and len(table) < int(stated[1]):
        raise cut_short()
    return make_scan(table[:, :3], colours=colours_among(table[:, 3:]))


def _plain(data: bytes) -> bytes:
    text = as_text(data)
    text = text if text.isascii() else text.replace("\N{MINUS SIGN}".encode(), b"-")
    text = _SPREADSHEET_ERROR.sub(b"nan", text) if b"#" in text else text
    return without_thousands_marks(text)


def _read_grid(text: bytes, layout: PointLayout, path: Path) -> np.ndarray:
    from faceviewer.io.number_runs import read_number_rows

    if not intrinsics_files(path):
        raise BadContent(
            f"its rows of {layout.width:,} numbers are no points, and no intrinsics are stated",
            "Add the header x,y,z above points, or put intrinsics.json beside a grid of depths.",
        )
    body, separator = text[layout.start :].replace(b'"', b""), layout.separator.encode()
    body = body.rstrip(separator + b" \r\n") + b"\n"
    numbers, widths = read_number_rows(body.replace(separator, b" "))
    if np.ptp(widths) or (separator != b" " and 2 * separator in body):
        raise BadContent("its grid has empty cells or uneven rows", "Write 0 for no measurement.")
    grid = numbers.reshape(len(widths), -1)
    is_numbered = grid[0, 0] in (0, 1) and (np.diff(grid[:, 0]) == 1).all()
    return grid[:, 1:] if is_numbered else grid


def _read_rows(text: bytes, layout: PointLayout) -> np.ndarray:
    from faceviewer.io.point_rows import point_rows  # Loads numba, which `is_scan` does without.

    slots = np.full(layout.width, -1)
    slots[list(layout.columns)] = range(len(layout.columns))
    marks = ord(layout.separator), ord("," if layout.decimal_comma else ".")
    table = np.empty((min(len(text) // 6, MAX_POINTS) + 2, len(layout.columns)))
    data, position, filled = np.frombuffer(text, np.uint8), layout.start, 0
    for _ in range(_MOST_REMARKS):
        rows, position = point_rows(data, position, *marks, slots, table[filled:], layout.is_ragged)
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
