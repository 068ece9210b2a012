"""A parser for each landmark format. Each takes text and yields labels with coordinates."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import fromstring

from faceviewer.io.failures import FormatError, not_a, truncated
from faceviewer.io.reading import stem_of
from faceviewer.io.tables import SEPARATORS, CsvRow, parse_number, parse_table, split_rows

LabelledPoints = Iterator[tuple[str, Sequence[float]]]

# The databases do not say whose left is meant, so the side is found from the position.
_BND_LABELS = {
    0: "inner eye corner A", 4: "outer eye corner A", 8: "inner eye corner B",
    12: "outer eye corner B", 48: "mouth corner A", 54: "mouth corner B",
}  # fmt: skip
_BND_PARTS = {16: "eye", 36: "brow", 48: "nose", 68: "mouth", 83: "outline"}
_PSE_LABELS = (*list(_BND_LABELS.values())[:4], "nose wing A", "nose wing B")
_SLICER_UNITS_MM = {"mm": 1.0, "um": 0.001}
_SLICER_PLACED = "2"
_TPS_OPENING = re.compile(r"^[ \t]*LM(3?)[ \t]*=[ \t]*(\d+)", re.IGNORECASE | re.MULTILINE)
_ALIASES = {
    "name": ("label", "landmark", "landmark_name", "point", "id"),
    "file": ("path", "filename", "file_name", "scan"),
    **{axis: (f"{axis}_mm", f"{axis}_cm", f"{axis}_m", f"pos_{axis}") for axis in "xyz"},
}
_SUMMARY_ROWS = ("total", "sum", "mean", "average")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.]?(?:e[-+]?\d+)?", re.IGNORECASE)


def _lm3(text: str) -> LabelledPoints:
    """Bosphorus: a count, then a line of label and a line of coordinates for each point."""
    heading = re.search(r"(?im)^[ \t]*(\d+) landmarks:?[ \t\r]*$", text)
    if not heading:
        raise not_a("a Bosphorus landmark file")
    first = text.count("\n", 0, heading.end()) + 1
    lines = enumerate(text[heading.end() :].splitlines(), first)
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    count = int(heading[1])
    if len(filled) < 2 * count:
        raise truncated()
    for (_, label), (number, line) in zip(filled[: 2 * count : 2], filled[1::2], strict=False):
        yield label, [parse_number(word, number) for word in line.split()]


def _bnd(text: str) -> LabelledPoints:
    """BU-3DFE's 83 points."""
    for row, position in enumerate(_numbered_points(text)[:83]):
        part = next(part for end, part in _BND_PARTS.items() if row < end)
        yield _BND_LABELS.get(row, f"{part} {row}"), position


def _pse(text: str) -> LabelledPoints:
    """BU-3DFE's eight points. The meaning of the last two is not certain, so they get numbers."""
    for row, position in enumerate(_numbered_points(text)):
        yield _PSE_LABELS[row] if row < len(_PSE_LABELS) else "", position


def _numbered_points(text: str) -> list[list[float]]:
    lines = enumerate(map(str.split, text.splitlines()), 1)
    return [
        [parse_number(word, number) for word in words[1:4]]
        for number, words in lines
        if words and words[0].isdigit()
    ]


def _picked_points(text: str) -> LabelledPoints:
    """MeshLab."""
    for number, point in enumerate(fromstring(text).iter("point"), 1):
        if point.get("active") != "0":
            position = [float(point.attrib[axis].replace(",", ".")) for axis in "xyz"]
            yield point.get("name") or str(number), position


def _slicer_json(text: str) -> LabelledPoints:
    for markup in json.loads(text)["markups"]:
        units = markup.get("coordinateUnits", "mm")
        if (units := units if isinstance(units, str) else units[0]) not in _SLICER_UNITS_MM:
            raise FormatError(f"its coordinateUnits are {units!s:.20}", "Save it in millimetres.")
        scale = _SLICER_UNITS_MM[units]
        for point in markup.get("controlPoints", ()):
            if point.get("position") and point.get("positionStatus", "defined") == "defined":
                yield str(point.get("label", "")), [scale * value for value in point["position"]]


def _slicer_csv(text: str) -> LabelledPoints:
    columns = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label".split(",")  # noqa: SIM905
    for line, cells in split_rows(text, ","):
        if heading := re.match(r"#\s*columns\s*=\s*(.*)", cells[0]):
            columns = [heading[1], *cells[1:]]
        elif re.fullmatch(r"#\s*CoordinateSystem\s*=\s*(2|IJK)", cells[0]):
            raise FormatError("its points are voxel indices (IJK)", "Save them as LPS or RAS.")
        elif not cells[0].startswith("#"):
            row = dict(zip(columns, cells, strict=False))
            # Slicer 5 adds each point's status after the 14 columns that the header names.
            status = cells[14] if len(cells) > 14 and len(columns) <= 14 else ""
            if status in ("", _SLICER_PLACED) or not status.isdecimal():
                yield row.get("label", ""), [parse_number(row[axis], line) for axis in "xyz"]


def _tps(text: str, scan: Path | None) -> LabelledPoints:
    """Rohlf's TPS. Of several specimens, the one whose ID or IMAGE names the scan is taken."""
    openings = list(_TPS_OPENING.finditer(text))
    ends = [opening.start() for opening in openings[1:]] + [len(text)]
    specimens = []
    for opening, end in zip(openings, ends, strict=True):
        written = re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=(.*)", text[opening.start() : end])
        fields = {key.upper(): value.strip() for key, value in written}
        names = {PureWindowsPath(fields.get(key, "")).name for key in ("ID", "IMAGE")}
        names |= {stem_of(Path(name)) for name in names}
        if len(openings) == 1 or (scan and stem_of(scan) in names):
            specimens.append((opening, end, float(fields.get("SCALE", "1").replace(",", "."))))
    if len(specimens) != 1:
        cause = "it holds several specimens, and no one ID is the scan's name"
        raise FormatError(cause, "Open it with a scan, and check its ID lines.")
    ((opening, end, scale),) = specimens
    first = text.count("\n", 0, opening.end()) + 1
    lines = enumerate(text[opening.end() : end].splitlines(), first)
    rows = [(number, line.split()) for number, line in lines if line.strip()][: int(opening[2])]
    if len(rows) < int(opening[2]):
        raise truncated()
    for count, (number, words) in enumerate(rows, 1):
        position = [parse_number(word, number) for word in words]
        if position != [-1, -1, -1]:  # tpsDig's mark for a point that was skipped
            yield str(count), [scale * value for value in position]


def _ljson(text: str) -> LabelledPoints:
    """menpo, versions 2 and 3. A label that covers several points is given with their numbers."""
    content = json.loads(text)
    for group in content["groups"].values() if "groups" in content else [content]:
        points, labels = group["landmarks"]["points"], {}
        for entry in sorted(group.get("labels", ()), key=lambda entry: -len(entry["mask"])):
            for i in entry["mask"]:
                if len(entry["mask"]) == 1:
                    labels[i] = entry["label"]
                elif len(entry["mask"]) < len(points):
                    labels[i] = f"{entry['label']} {i}"
        for i, position in enumerate(points):
            if None not in position:
                yield str(labels.get(i, i)), position


def _landmark_table(text: str, scan: Path | None) -> LabelledPoints:
    """Parse a table. If it has a `file` column, only the rows of `scan` are taken."""
    if (rows := parse_table(text, "xyz", _ALIASES)) is not None:
        for row in _rows_of(scan, rows):
            if (name := row.cells.get("name", "")).casefold() not in _SUMMARY_ROWS:
                yield name, _position(row, "")
    elif (rows := parse_table(text, ["file"], _ALIASES)) is not None:
        for row in _rows_of(scan, rows):
            for name in (column[:-2] for column in row.cells if column.endswith("_x")):
                yield name, _position(row, f"{name}_")
    elif (rows := slicer_rows(text)) is not None:
        for row in rows:
            label = row.cells["label"]
            if row.cells.get("defined") != "0" and label.casefold() not in _SUMMARY_ROWS:
                axes = "lps" if "l" in row.cells else "ras"
                yield label, [parse_number(row.cells[a], row.line) for a in axes]
    else:
        yield from _without_header(text)


def slicer_rows(text: str) -> list[CsvRow] | None:
    """Return the rows of Slicer's table of control points, whose axes are l, p, s or r, a, s."""
    return parse_table(text, ["label", *"lps"], {}) or parse_table(text, ["label", *"ras"], {})


def _position(row: CsvRow, prefix: str) -> list[float]:
    return [parse_number(row.cells[prefix + axis], row.line) for axis in "xyz"]


def _rows_of(scan: Path | None, rows: list[CsvRow]) -> list[CsvRow]:
    files = {row.cells.get("file", "") for row in rows}
    if len(files) <= 1 and (scan is None or not any(files)):
        return rows
    if scan is None:
        cause = "it holds the landmarks of several scans"
        raise FormatError(cause, "Open it together with a scan.")
    place = scan.absolute().parts

    def path_agreement(file: str) -> tuple[int, bool]:
        """How many of the last names agree, and whether the ending does too."""
        written = PureWindowsPath(file)
        if stem_of(scan) not in (written.name, stem_of(Path(written.name))):
            return 0, False
        pairs = zip(written.parts[-2::-1], place[-2::-1], strict=False)
        agreeing = [a == b for a, b in pairs] + [False]
        is_elsewhere = len(agreeing) > 1 and not agreeing[0]
        return 0 if is_elsewhere else 1 + agreeing.index(False), written.name == scan.name

    agreements = {file: path_agreement(file) for file in files}
    top = max(agreements.values())
    best = [file for file, value in agreements.items() if value == top]
    if top[0] == 0 or len(best) > 1:
        raise FormatError(f"no one entry of its file column is {scan.name}", "Check that column.")
    return [row for row in rows if row.cells["file"] == best[0]]


def _without_header(text: str) -> LabelledPoints:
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
                raise FormatError(f"line {line:,} is not like the rows above it", "Mend that line.")
            if len(cells) > 1:
                yield "".join(cells[:-3]), [parse_number(cell, line) for cell in cells[-3:]]
        return
    raise FormatError("it has no columns x, y and z", "Add the header name,x,y,z above the points.")


PARSERS = {
    ".lm3": _lm3,
    ".bnd": _bnd,
    ".pse": _pse,
    ".pp": _picked_points,
    ".mrk.json": _slicer_json,
    ".fcsv": _slicer_csv,
    ".ljson": _ljson,
}


def parse_landmarks(text: str, suffix: str, scan: Path | None) -> LabelledPoints:
    if suffix in PARSERS:
        return PARSERS[suffix](text)
    if suffix == ".tps" or _TPS_OPENING.search(text, 0, 1000):
        return _tps(text, scan)
    return _landmark_table(text, scan)
