"""Lists of points in text: XYZ, CSV and the like. A wide table is a grid of depths."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, Notice, truncated
from faceviewer.io.grids import MIN_SIDE, depth_scan, unit_notices
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.limits import MAX_POINTS, check_count, read_bytes, read_head
from faceviewer.io.meshes import guess_colours, make_scan
from faceviewer.io.tables import SEPARATORS, column_name, without_thousands_marks
from faceviewer.io.text import as_text, line_at, read_number_rows

MIN_POINTS = 1000  # In a folder, a shorter list is taken for landmarks or a curve.
_LINE = re.compile(rb"[^\r\n]*")
_STARTS_A_NUMBER = re.compile(rb"(?:^|[\s,;|\"])[-+.]*\d")
_THREE_NUMBERS = re.compile(rb'(?:[\s,;|"]*+[-+]?[\d.]++(?:[eE][-+]?\d+)?(?: ?[cm]?m)?){3}')
_SPREADSHEET_ERROR = re.compile(rb"#(?:N/A|DIV/0!|[A-Z]{3,5}[!?])(?=[,;\t\r\n])")  # not a comment
_MAX_SKIPPED_LINES = 1000
_HEAD_BYTES = MIN_POINTS * 300
_NOT_OF_A_SCAN = {"file", "subject", "probe", "landmark", "curve", "plane"}
_MAX_COLUMNS = 16  # With more cells and no x, y and z among their names, rows are a grid of depths.
_SAMPLE_BYTES = 1 << 17
_SAMPLE_LINES = 200
_WHOLE_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]*+(?:\r\n?|\n)")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.I | re.A)
_UNIT = r"(?:_(?:mm|cm|m|coord|coordinate|pos|position))*"
_PREFIX = r"(?:(?:pos|position|point|coord|coordinate|vertex)_?|p|v)?"
_COLOUR_NAMES = (("r", "red", "rf"), ("g", "green", "gf"), ("b", "blue", "bf"))


def is_scan(path: Path) -> bool:
    """Raises BadContent for a file that seems meant as a scan, and cannot be read as one."""
    head = read_head(path, _HEAD_BYTES)
    lines = head.replace(b"\0", b"").splitlines()
    words = tuple(map(column_name, re.findall(r"\w+", head[:200].decode("ascii", "ignore"))))
    if len(head) < 200 and (not words or (_named_columns(words) and b"".join(lines[1:]) == b"")):
        raise FormatError("it holds no points")
    is_long = len(lines) >= MIN_POINTS or len(head) == _HEAD_BYTES
    if not is_long and len(head) < 100 * len(lines) and not intrinsics_files(path):
        return False
    try:
        layout = _find_layout(_normalised(head))
    except FormatError:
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
    head = intrinsics_files(path) and _normalised(read_head(path, _HEAD_BYTES))
    return unit_notices(path) if head and _find_layout(head).is_grid else []


def read(path: Path) -> Scan:
    text = _normalised(read_bytes(path))
    if text.isspace():
        raise FormatError("it is empty", "Copy or export it again.")
    layout = _find_layout(text)
    if layout.is_grid:
        return depth_scan(_read_grid(text, layout, path), path)
    table = _read_rows(text, layout)
    stated = re.fullmatch(rb"\s*(\d{1,12})\s*", text[: layout.start])
    if stated and ".pts" in path.name.lower() and len(table) < int(stated[1]):
        raise truncated()
    return make_scan(table[:, :3], colours=guess_colours(table[:, 3:]))


def _normalised(data: bytes) -> bytes:
    text = as_text(data)
    text = text if text.isascii() else text.replace("\N{MINUS SIGN}".encode(), b"-")
    text = _SPREADSHEET_ERROR.sub(b"nan", text) if b"#" in text else text
    return without_thousands_marks(text)


def _read_grid(text: bytes, layout: _PointLayout, path: Path) -> np.ndarray:
    if not intrinsics_files(path):
        raise FormatError(
            f"its rows of {layout.width:,} numbers are no points, and no intrinsics are stated",
            "Add the header x,y,z above points, or put intrinsics.json beside a grid of depths.",
        )
    body, separator = text[layout.start :].replace(b'"', b""), layout.separator.encode()
    body = body.rstrip(separator + b" \r\n") + b"\n"
    numbers, widths = read_number_rows(body.replace(separator, b" "))
    if np.ptp(widths) or (separator != b" " and 2 * separator in body):
        raise FormatError("its grid has empty cells or uneven rows", "Write 0 for no measurement.")
    grid = numbers.reshape(len(widths), -1)
    is_numbered = grid[0, 0] in (0, 1) and (np.diff(grid[:, 0]) == 1).all()
    return grid[:, 1:] if is_numbered else grid


def _read_rows(text: bytes, layout: _PointLayout) -> np.ndarray:
    from faceviewer.io.text_loops import fill_point_rows  # spares finding scans numba

    slots = np.full(layout.width, -1)
    slots[list(layout.columns)] = range(len(layout.columns))
    marks = ord(layout.separator), ord("," if layout.decimal_comma else ".")
    table = np.empty((min(len(text) // 6, MAX_POINTS) + 2, len(layout.columns)))
    data, position, filled = np.frombuffer(text, np.uint8), layout.start, 0
    is_ragged = "point3d_id" in layout.header  # COLMAP ends a row with the pictures that saw it.
    for _ in range(_MAX_SKIPPED_LINES):
        rows, position = fill_point_rows(data, position, marks, slots, table[filled:], is_ragged)
        filled += rows
        check_count(filled)
        if position >= len(text):
            return table[:filled]
        line = _LINE.match(text, position)
        assert line
        if len(_STARTS_A_NUMBER.findall(line[0][:1000])) > line[0].lstrip()[:1].isalpha():
            break
        position = line.end() + 1  # A repeated header, a closing remark or a row of "NA".
    advice = "Mend or remove that line. Write plain numbers, without units or thousands marks."
    raise FormatError(f"{line_at(text, position)} is not a point like the rows above it", advice)


@dataclass(frozen=True)
class _PointLayout:
    """Where the points are."""

    start: int  # the offset of the first row of data
    separator: str  # a space stands for any run of blanks
    decimal_comma: bool
    width: int
    columns: tuple[int, ...]  # of x, y and z, then of any that may be colours
    header: tuple[str, ...]

    @property
    def is_grid(self) -> bool:
        return self.width > _MAX_COLUMNS and not _named_columns(self.header)


def _find_layout(text: bytes) -> _PointLayout:
    # Only ASCII matters here, and Latin-1 keeps one character for each byte.
    found = islice(_WHOLE_LINE.finditer(text, 0, _SAMPLE_BYTES), _SAMPLE_LINES)
    lines = [line[0].decode("latin-1") for line in found]
    # The comma comes after the others, since it may be a decimal mark.
    for separator in SEPARATORS.replace(",", "") + " ,":
        rows = [_cells(line, separator) for line in lines]
        data = {i: row for i, row in enumerate(rows) if _is_data(row)}
        if data and 2 * len(data) >= sum(map(any, rows[min(data) :])):
            break
    else:
        last = next((line.strip() for line in lines[::-1] if line.strip()), "")
        shown = last.encode("latin-1").decode(errors="replace")[:60]
        advice = "Save one point a line, as three plain numbers without units or thousands marks."
        raise FormatError(f"its rows, such as {shown!r}, are not an x, y and z", advice)
    width = Counter(map(len, data.values())).most_common(1)[0][0]
    first = min(data)
    header, first = _header(rows[:first], width, separator)
    sample = [row for row in data.values() if len(row) == width]
    columns = _named_columns(header) or _guessed_columns(sample, text, separator)
    numbers = "".join(row[c] for row in sample for c in columns[:3] if c < width)
    if separator == "," and width <= _MAX_COLUMNS and _are_split_decimals(sample, header):
        advice = "Save it with semicolons or decimal points, or name every column in a header."
        raise FormatError("commas seem to be both its decimal mark and its separator", advice)
    start, decimal_comma = sum(map(len, lines[:first])), "," in numbers and "." not in numbers
    return _PointLayout(start, separator, decimal_comma, max(width, len(header)), columns, header)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    row = next(csv.reader([line.rstrip()], delimiter=separator, skipinitialspace=True), [])
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_data(row: list[str]) -> bool:
    numbers, filled = sum(map(_is_number, row)), [cell for cell in row if cell]
    if numbers < 3 or 2 * numbers < len(filled) or row[0].startswith(("#", "//")) or "," in row:
        return False
    return filled != [str(i) for i in range(len(filled))]  # pandas numbers its columns.


def _header(rows: list[list[str]], width: int, separator: str) -> tuple[tuple[str, ...], int]:
    """Find the header among the rows above the data, and the row where the data then starts."""
    names = [tuple(map(column_name, row)) for row in rows]
    if separator == " ":  # A comment mark or a unit is no column.
        names = [tuple(n for n in row if n not in ("", "mm", "cm", "m")) for row in names]
    if naming := [i for i, row in enumerate(names) if _named_columns(row)]:
        # Unless notes follow it, a row below the header is data, however it is written.
        is_next = len(rows[naming[-1] + 1 :]) < 2 or len(rows[naming[-1] + 1]) == width
        return names[naming[-1]], naming[-1] + 1 if is_next else len(rows)
    return next((row for row in names[::-1] if len(row) == width), ()), len(rows)


def _named_columns(header: tuple[str, ...]) -> tuple[int, ...]:
    def find(pattern: str) -> list[int]:
        return [i for i, name in enumerate(header) if re.fullmatch(pattern, name)][:1]

    xyz = [i for k, a in enumerate("xyz") for i in find(f"{_PREFIX}{a}{_UNIT}|points_{k}")]
    rgb = [i for names in _COLOUR_NAMES for i in find("|".join(names))]
    return tuple(xyz + rgb if len(rgb) == 3 else xyz) if len(xyz) == 3 else ()


def _guessed_columns(sample: list[list[str]], text: bytes, separator: str) -> tuple[int, ...]:
    unclear = FormatError("its columns are unclear", "Add a header that names x, y and z.")
    cells = list(zip(*sample, strict=True))
    numeric = [i for i, c in enumerate(cells) if 2 * sum(map(_is_number, c)) > len(c)]
    if len(numeric) < 3:
        raise unclear
    counted = [_as_index(cell) for cell in cells[numeric[0]]]
    if len(counted) < 3 or not 3 < len(numeric) <= _MAX_COLUMNS:
        return tuple(numeric[:9])
    if all(map(int.__lt__, counted, counted[1:])):
        # The x of a range image climbs too, but starts again on each of its rows.
        last = _cells(text[-1000:].strip().splitlines()[-1].decode("latin-1"), separator)
        last_index = _as_index(last[numeric[0]]) if len(last) == len(cells) else -1
        if 0 <= 3 * last_index < text.count(b"\n") - 50:
            raise unclear
        return tuple(numeric[1:10])
    is_identifier = min(counted) >= 0 and len(set(counted)) == len(counted) > 10
    have_fractions = all(re.search("[.,]", "".join(cells[i])) for i in numeric[1:4])
    return tuple(numeric[1:10] if is_identifier and have_fractions else numeric[:9])


def _as_index(cell: str) -> int:
    return int(cell) if cell.isascii() and cell.isdigit() and len(cell) < 20 else -1


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _are_split_decimals(sample: list[list[str]], header: tuple[str, ...]) -> bool:
    """ "1,5,2,25,3,0" could be three numbers or six."""
    if len(header) >= len(sample[0]) or len(sample[0]) < (4 if header else 6):
        return False
    return all(re.fullmatch(r"-?\d+", cell) for row in sample for cell in row)
