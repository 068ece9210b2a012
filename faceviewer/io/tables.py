"""CSV in, as people and spreadsheets save it; CSV out, safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from faceviewer.io.atomic import write_text
from faceviewer.io.failures import FormatError, read_errors
from faceviewer.io.text import read_text

_Rows = Iterable[Sequence[object]]

SEPARATORS = ",;\t|"
_MAX_HEADER_ROW = 50
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
# A whole cell with both kinds of mark, as spreadsheets format it: 1,474.38 or 1.474,38.
_GROUPED = re.compile(
    rb'(?<![^;\t"\r\n])(-?\d{1,3})((,|\.|\xc2\xa0|\xe2\x80\xaf)\d{3}(?:\3\d{3})*)(?!\3)([.,]\d+)'
    rb'(?![^;\t"\r\n])'
)


@dataclass(frozen=True)
class CsvRow:
    """The trimmed cells of one row, by column, and the line of the file that it ends on."""

    line: int
    cells: dict[str, str]


def read_table(
    path: Path, required: Sequence[str], aliases: Mapping[str, Sequence[str]] | None = None
) -> list[CsvRow]:
    """Read the table whose header row holds the `required` columns.

    Any usual separator, title lines, empty rows and repeated headers are accepted. Columns are
    named in lower case with underscores, and one headed by any of a column's `aliases` takes
    that column's name. Raises `ReadError`.
    """
    with read_errors(path):
        rows = parse_table(read_text(path), required, aliases or {})
        if rows is None:
            cause = f"it has no header row with the columns {', '.join(required)}"
            raise FormatError(cause, "Add one above the data.")
        return rows


def parse_table(
    text: str, required: Sequence[str], aliases: Mapping[str, Sequence[str]]
) -> list[CsvRow] | None:
    """Do the work of `read_table` on text; None if no row can be the header."""
    table = find_table(text, required, aliases)
    if table is None:
        return None
    _, columns, body = table
    return [
        CsvRow(line, {n: unescape_formula(c) for n, c in zip(columns, cells, strict=False) if n})
        for line, cells in body
    ]


def find_table(
    text: str, required: Sequence[str], aliases: Mapping[str, Sequence[str]]
) -> tuple[list[str], list[str], Iterator[tuple[int, list[str]]]] | None:
    """For a long table: its header as written, its columns' names, and its rows one at a time."""
    for separator in SEPARATORS:
        rows = split_rows(text, separator)
        for _, header in islice(rows, _MAX_HEADER_ROW):
            columns = _column_names(header, aliases)
            if set(required) <= set(columns):
                return header, columns, _body(rows, header, columns)
    return None


def split_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and trimmed cells of each row that is not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(trimmed := [cell.strip().strip("\0\u200b\ufeff") for cell in cells]):
                yield reader.line_num, trimmed
    except csv.Error:
        raise FormatError(f"line {reader.line_num:,} is not CSV", "Check its quotes.") from None


def column_name(heading: str) -> str:
    """Return "nose_tip_x" for "Nose tip X"."""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def _column_names(header: list[str], aliases: Mapping[str, Sequence[str]]) -> list[str]:
    columns = [column_name(heading) for heading in header]
    for name, others in aliases.items():
        present = [other for other in (name, *others) if other in columns]
        if present:
            columns[columns.index(present[0])] = name
    return columns


def _body(
    rows: Iterator[tuple[int, list[str]]], header: list[str], columns: list[str]
) -> Iterator[tuple[int, list[str]]]:
    for index, name in enumerate(columns):
        if name and name in columns[:index]:
            raise FormatError(f"two columns are named {name!r}", "Rename or remove one.")
    for line, cells in rows:
        if cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(columns) :]):
            cause = f"line {line:,} has more cells than the header"
            raise FormatError(cause, "Put quotes around cells that hold the separator.")
        yield line, cells + [""] * (len(columns) - len(cells))


def without_thousands_marks(text: bytes) -> bytes:
    """Drop the thousands marks that cannot be decimal marks, if the text starts with any."""
    if not _GROUPED.search(text[:20_000]):
        return text
    return _GROUPED.sub(lambda cell: cell[1] + cell[2].replace(cell[3], b"") + cell[4], text)


def parse_number(cell: str, line: int) -> float:
    """Read a cell with a decimal point or comma. An empty cell, "NA" or the like gives NaN."""
    if cell.casefold() in ("", "na", "n/a", "#n/a", "null", "none", "-"):
        return math.nan
    try:
        plain = without_thousands_marks(cell.replace("\N{MINUS SIGN}", "-").encode())
        return float(plain.replace(b",", b"."))
    except ValueError:
        cause = f"line {line:,} has {cell[:40]!r} where a number belongs"
        raise FormatError(cause, "Write plain numbers, without units or thousands marks.") from None


def table_text(header: Sequence[str], rows: _Rows) -> str:
    """Return CSV. None and NaN become empty cells, and text never becomes a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_escape_formula, header))
    writer.writerows(map(_escape_formula, row) for row in rows)
    return text.getvalue()


def write_table(
    path: Path | str, header: Sequence[str], rows: _Rows, *, overwrite: bool = True
) -> None:
    """Write `table_text` atomically. Pass numbers as numbers: the text "-1" is escaped."""
    write_text(path, csv_file_text(header, rows), overwrite=overwrite)


def csv_file_text(header: Sequence[str], rows: _Rows) -> str:
    """Return `table_text`, after a byte-order mark where Excel needs one to see UTF-8."""
    text = table_text(header, rows)
    return text if text.isascii() else "\ufeff" + text


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str | os.PathLike):
        text = str(cell)
        return "'" + text if _FORMULA.match(text) else text
    return None if cell != cell else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
