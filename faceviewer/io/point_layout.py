"""Work out, from its first lines, how a list of points is laid out."""

from __future__ import annotations

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from faceviewer.io.failures import BadContent
from faceviewer.io.tables import SEPARATORS, column_name

FEWEST_POINTS = 1000  # In a folder, a shorter list is taken for landmarks or a curve.
_WIDEST_ROW = 16  # With more cells and no x, y and z among their names, rows are a grid of depths.
_SAMPLE_BYTES = 1 << 17
_SAMPLE_LINES = 200
_LINE = re.compile(rb"(?<![^\r\n])[^\r\n]*+(?:\r\n?|\n)")
_NUMBER = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:e[-+]?\d+)?|nan|inf)", re.I | re.A)
_UNIT = r"(?:_(?:mm|cm|m|coord|coordinate|pos|position))*"
_PREFIX = r"(?:(?:pos|position|point|coord|coordinate|vertex)_?|p|v)?"
_COLOUR_NAMES = (("r", "red", "rf"), ("g", "green", "gf"), ("b", "blue", "bf"))


@dataclass(frozen=True)
class PointLayout:
    """Where the points are.

    Attributes
    ----------
    start : int
        The place of the first row of data.
    separator : str
        A space stands for any run of blanks.
    columns : tuple of int
        Those of x, y and z, then of any that may be colours, among the `width` cells of a row.
    header : tuple of str
        The columns' names, if the file gives them.
    """

    start: int
    separator: str
    decimal_comma: bool
    width: int
    columns: tuple[int, ...]
    header: tuple[str, ...]

    @property
    def is_grid(self) -> bool:
        return self.width > _WIDEST_ROW and not named_columns(self.header)

    @property
    def is_ragged(self) -> bool:
        """COLMAP ends each row with a list, of the pictures that saw the point."""
        return "point3d_id" in self.header


def find_layout(text: bytes) -> PointLayout:
    # Only ASCII matters here, and Latin-1 keeps one character for each byte.
    found = islice(_LINE.finditer(text, 0, _SAMPLE_BYTES), _SAMPLE_LINES)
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
        raise BadContent(
            f"its rows, such as {shown!r}, are not an x, y and z",
            "Save one point a line, as three plain numbers without units or thousands marks.",
        )
    width = Counter(map(len, data.values())).most_common(1)[0][0]
    first = min(data)
    header, first = _header(rows[:first], width, separator)
    sample = [row for row in data.values() if len(row) == width]
    columns = named_columns(header) or _guessed_columns(sample, text, separator)
    numbers = "".join(row[c] for row in sample for c in columns[:3] if c < width)
    if separator == "," and width <= _WIDEST_ROW and _are_split_decimals(sample, header):
        raise BadContent(
            "commas seem to be both its decimal mark and its separator",
            "Save it with semicolons or decimal points, or name every column in a header.",
        )
    return PointLayout(
        start=sum(map(len, lines[:first])),
        separator=separator,
        decimal_comma="," in numbers and "." not in numbers,
        width=max(width, len(header)),
        columns=columns,
        header=header,
    )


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
    if naming := [i for i, row in enumerate(names) if named_columns(row)]:
        # Unless notes follow it, a row below the header is data, however it is written.
        is_next = len(rows[naming[-1] + 1 :]) < 2 or len(rows[naming[-1] + 1]) == width
        return names[naming[-1]], naming[-1] + 1 if is_next else len(rows)
    return next((row for row in names[::-1] if len(row) == width), ()), len(rows)


def named_columns(header: tuple[str, ...]) -> tuple[int, ...]:
    def find(pattern: str) -> list[int]:
        return [i for i, name in enumerate(header) if re.fullmatch(pattern, name)][:1]

    xyz = [i for k, a in enumerate("xyz") for i in find(f"{_PREFIX}{a}{_UNIT}|points_{k}")]
    rgb = [i for names in _COLOUR_NAMES for i in find("|".join(names))]
    return tuple(xyz + rgb if len(rgb) == 3 else xyz) if len(xyz) == 3 else ()


def _guessed_columns(sample: list[list[str]], text: bytes, separator: str) -> tuple[int, ...]:
    unclear = BadContent("its columns are unclear", "Add a header that names x, y and z.")
    cells = list(zip(*sample, strict=True))
    numeric = [i for i, c in enumerate(cells) if 2 * sum(map(_is_number, c)) > len(c)]
    if len(numeric) < 3:
        raise unclear
    counted = [_whole(cell) for cell in cells[numeric[0]]]
    if len(counted) < 3 or not 3 < len(numeric) <= _WIDEST_ROW:
        return tuple(numeric[:9])
    if all(map(int.__lt__, counted, counted[1:])):
        # The x of a range image climbs too, but starts again on each of its rows.
        last = _cells(text[-1000:].strip().splitlines()[-1].decode("latin-1"), separator)
        if len(last) == len(cells) and 0 <= 3 * _whole(last[numeric[0]]) < text.count(b"\n") - 50:
            raise unclear
        return tuple(numeric[1:10])
    is_identifier = min(counted) >= 0 and len(set(counted)) == len(counted) > 10
    have_fractions = all(re.search("[.,]", "".join(cells[i])) for i in numeric[1:4])
    return tuple(numeric[1:10] if is_identifier and have_fractions else numeric[:9])


def _whole(cell: str) -> int:
    return int(cell) if cell.isascii() and cell.isdigit() and len(cell) < 20 else -1


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _are_split_decimals(sample: list[list[str]], header: tuple[str, ...]) -> bool:
    """ "1,5,2,25,3,0" could be three numbers or six."""
    if len(header) >= len(sample[0]) or len(sample[0]) < (4 if header else 6):
        return False
    return all(re.fullmatch(r"-?\d+", cell) for row in sample for cell in row)
