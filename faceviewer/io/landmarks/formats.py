"""A parser for each landmark format. Each takes text and yields labels with coordinates."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import fromstring

from faceviewer.io.failures import BadContent, cut_short, not_a
from faceviewer.io.reading import stem_of
from faceviewer.io.tables import parse_number, split_rows

Labelled = Iterator[tuple[str, Sequence[float]]]

# The databases do not say whose left is meant, so the side is found from the position.
_BND_LABELS = {
    0: "inner eye corner A", 4: "outer eye corner A", 8: "inner eye corner B",
    12: "outer eye corner B", 48: "mouth corner A", 54: "mouth corner B",
}  # fmt: skip
_BND_PARTS = {16: "eye", 36: "brow", 48: "nose", 68: "mouth", 83: "outline"}
_PSE_LABELS = (*list(_BND_LABELS.values())[:4], "nose wing A", "nose wing B")
_SLICER_UNITS_MM = {"mm": 1.0, "um": 0.001}
_SLICER_PLACED = "2"
TPS_OPENING = re.compile(r"^[ \t]*LM(3?)[ \t]*=[ \t]*(\d+)", re.IGNORECASE | re.MULTILINE)


def lm3(text: str) -> Labelled:
    """Bosphorus: a count, then a line of label and a line of coordinates for each point."""
    heading = re.search(r"(?im)^[ \t]*(\d+) landmarks:?[ \t\r]*$", text)
    if not heading:
        raise not_a("a Bosphorus landmark file")
    first = text.count("\n", 0, heading.end()) + 1
    lines = enumerate(text[heading.end() :].splitlines(), first)
    filled = [(number, line.strip()) for number, line in lines if line.strip()]
    count = int(heading[1])
    if len(filled) < 2 * count:
        raise cut_short()
    for (_, label), (number, line) in zip(filled[: 2 * count : 2], filled[1::2], strict=False):
        yield label, [parse_number(word, number) for word in line.split()]


def bnd(text: str) -> Labelled:
    """BU-3DFE's 83 points."""
    for row, position in enumerate(_numbered_points(text)[:83]):
        part = next(part for end, part in _BND_PARTS.items() if row < end)
        yield _BND_LABELS.get(row, f"{part} {row}"), position


def pse(text: str) -> Labelled:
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


def picked_points(text: str) -> Labelled:
    """MeshLab."""
    for number, point in enumerate(fromstring(text).iter("point"), 1):
        if point.get("active") != "0":
            position = [float(point.attrib[axis].replace(",", ".")) for axis in "xyz"]
            yield point.get("name") or str(number), position


def slicer_json(text: str) -> Labelled:
    for markup in json.loads(text)["markups"]:
        units = markup.get("coordinateUnits", "mm")
        if (units := units if isinstance(units, str) else units[0]) not in _SLICER_UNITS_MM:
            raise BadContent(f"its coordinateUnits are {units!s:.20}", "Save it in millimetres.")
        scale = _SLICER_UNITS_MM[units]
        for point in markup.get("controlPoints", ()):
            if point.get("position") and point.get("positionStatus", "defined") == "defined":
                yield str(point.get("label", "")), [scale * value for value in point["position"]]


def slicer_csv(text: str) -> Labelled:
    columns = "id,x,y,z,ow,ox,oy,oz,vis,sel,lock,label".split(",")  # noqa: SIM905
    for line, cells in split_rows(text, ","):
        if heading := re.match(r"#\s*columns\s*=\s*(.*)", cells[0]):
            columns = [heading[1], *cells[1:]]
        elif re.fullmatch(r"#\s*CoordinateSystem\s*=\s*(2|IJK)", cells[0]):
            raise BadContent("its points are voxel indices (IJK)", "Save them as LPS or RAS.")
        elif not cells[0].startswith("#"):
            row = dict(zip(columns, cells, strict=False))
            # Slicer 5 adds each point's status after the 14 columns that the header names.
            status = cells[14] if len(cells) > 14 and len(columns) <= 14 else ""
            if status in ("", _SLICER_PLACED) or not status.isdecimal():
                yield row.get("label", ""), [parse_number(row[axis], line) for axis in "xyz"]


def tps(text: str, scan: Path | None) -> Labelled:
    """Rohlf's TPS. Of several specimens, the one whose ID or IMAGE names the scan is taken."""
    openings = list(TPS_OPENING.finditer(text))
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
        raise BadContent(cause, "Open it with a scan, and check its ID lines.")
    ((opening, end, scale),) = specimens
    lines = enumerate(
        text[opening.end() : end].splitlines(), text.count("\n", 0, opening.end()) + 1
    )
    rows = [(number, line.split()) for number, line in lines if line.strip()][: int(opening[2])]
    if len(rows) < int(opening[2]):
        raise cut_short()
    for count, (number, words) in enumerate(rows, 1):
        position = [parse_number(word, number) for word in words]
        if position != [-1, -1, -1]:  # tpsDig's mark for a point that was skipped
            yield str(count), [scale * value for value in position]


def ljson(text: str) -> Labelled:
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
