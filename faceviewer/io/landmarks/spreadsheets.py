"""Landmarks in CSV: a row for each point, or a row for each scan."""

from __future__ import annotations

import re
from pathlib import Path, PureWindowsPath

from faceviewer.io.failures import BadContent
from faceviewer.io.landmarks.formats import Labelled
from faceviewer.io.reading import stem_of
from faceviewer.io.tables import SEPARATORS, Row, parse_number, parse_table, split_rows

_OTHER_NAMES = {
    "name": ("label", "landmark", "landmark_name", "point", "id"),
    "file": ("path", "filename", "file_name", "scan"),
    **{axis: (f"{axis}_mm", f"{axis}_cm", f"{axis}_m", f"pos_{axis}") for axis in "xyz"},
}
_SUMS = ("total", "sum", "mean", "average")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.]?(?:e[-+]?\d+)?", re.IGNORECASE)


def landmark_table(text: str, scan: Path | None) -> Labelled:
    """Parse a table. If it has a `file` column, only the rows of `scan` are taken."""
    if (rows := parse_table(text, "xyz", _OTHER_NAMES)) is not None:
        for row in _rows_of(scan, rows):
            if (name := row.cells.get("name", "")).casefold() not in _SUMS:
                yield name, _position(row, "")
    elif (rows := parse_table(text, ["file"], _OTHER_NAMES)) is not None:
        for row in _rows_of(scan, rows):
            for name in (column[:-2] for column in row.cells if column.endswith("_x")):
                yield name, _position(row, f"{name}_")
    elif (rows := slicer_rows(text)) is not None:
        for row in rows:
            if row.cells.get("defined") != "0" and row.cells["label"].casefold() not in _SUMS:
                axes = "lps" if "l" in row.cells else "ras"
                yield row.cells["label"], [parse_number(row.cells[a], row.line) for a in axes]
    else:
        yield from _without_header(text)


def slicer_rows(text: str) -> list[Row] | None:
    """Return the rows of Slicer's table of control points, whose axes are l, p, s or r, a, s."""
    return parse_table(text, ["label", *"lps"], {}) or parse_table(text, ["label", *"ras"], {})


def _position(row: Row, prefix: str) -> list[float]:
    return [parse_number(row.cells[prefix + axis], row.line) for axis in "xyz"]


def _rows_of(scan: Path | None, rows: list[Row]) -> list[Row]:
    files = {row.cells.get("file", "") for row in rows}
    if len(files) <= 1 and (scan is None or not any(files)):
        return rows
    if scan is None:
        raise BadContent("it holds the landmarks of several scans", "Open it together with a scan.")
    place = scan.absolute().parts

    def fit(file: str) -> tuple[int, bool]:
        """How many of the last names agree, and whether the ending does too."""
        written = PureWindowsPath(file)
        if stem_of(scan) not in (written.name, stem_of(Path(written.name))):
            return 0, False
        pairs = zip(written.parts[-2::-1], place[-2::-1], strict=False)
        agreeing = [a == b for a, b in pairs] + [False]
        is_elsewhere = len(agreeing) > 1 and not agreeing[0]
        return 0 if is_elsewhere else 1 + agreeing.index(False), written.name == scan.name

    fits = {file: fit(file) for file in files}
    top = max(fits.values())
    best = [file for file, value in fits.items() if value == top]
    if top[0] == 0 or len(best) > 1:
        raise BadContent(f"no one entry of its file column is {scan.name}", "Check that column.")
    return [row for row in rows if row.cells["file"] == best[0]]


def _without_header(text: str) -> Labelled:
    for separator in SEPARATORS.replace(",", "") + ", ":
        rows = [(line, [c for c in cells if c]) for line, cells in split_rows(text, separator)]
        is_point = [len(c) in (3, 4) and all(map(_NUMBER.fullmatch, c[-3:])) for _, c in rows]
        if not any(is_point):
            continue
        first = is_point.index(True)
        if first and len(rows[first - 1][1]) == len(rows[first][1]) and separator != " ":
            break  # A header that names other columns: their order cannot be assumed.
        for line, cells in rows[first:]:
            if len(cells) != len(rows[first][1]) and len(cells) > 1:
                raise BadContent(f"line {line:,} is not like the rows above it", "Mend that line.")
            if len(cells) > 1:
                yield "".join(cells[:-3]), [parse_number(cell, line) for cell in cells[-3:]]
        return
    raise BadContent("it has no columns x, y and z", "Add the header name,x,y,z above the points.")
