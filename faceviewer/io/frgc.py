"""The .abs range images of FRGC, ND-2006 and UND, with their colour pictures."""

from __future__ import annotations

import re
from pathlib import Path

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, not_a, truncated
from faceviewer.io.grids import grid_scan
from faceviewer.io.limits import check_count, read_bytes
from faceviewer.io.reading import stem_of
from faceviewer.io.text import as_text, read_numbers

_HEADER = re.compile(rb"\s*(\d{1,12})\s+rows\s+(\d{1,12})\s+columns\s+pixels[^\r\n]*", re.I)
_EMPTY = -999999


def read(path: Path) -> Scan:
    text = as_text(read_bytes(path))
    header = _HEADER.match(text)
    if not header:
        raise not_a("an FRGC range image")
    rows, columns = int(header[1]), int(header[2])
    check_count(max(rows * columns, rows, columns))
    numbers = read_numbers(text, header.end(), max_count=4 * rows * columns)
    if len(numbers) < 4 * rows * columns:
        raise truncated()
    if len(numbers) == 0:
        raise FormatError("it holds no points")
    planes = numbers.reshape(4, rows, columns)
    valid = (planes[0] != 0) & (planes[3] != _EMPTY)
    return grid_scan(planes[1:], valid, units="mm", picture=_picture(path))


def _picture(path: Path) -> Path | None:
    """The picture has the capture number after the scan's, or else the same name."""
    stems = [stem_of(path)]
    if name := re.fullmatch(r"(\d+d)(\d+)", stems[0], re.IGNORECASE):
        stems.insert(0, f"{name[1]}{int(name[2]) + 1:0{len(name[2])}}")
    names = [stem + suffix for stem in stems for suffix in (".ppm", ".PPM", ".jpg", ".png")]
    return next(filter(Path.is_file, map(path.with_name, names)), None)
