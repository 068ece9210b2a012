"""Geomview's OFF, with or without colours."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from faceviewer.core.scan import Scan
from faceviewer.io.failures import FormatError, not_a, too_long, truncated, unsupported
from faceviewer.io.limits import MAX_TRIANGLES, check_count, read_bytes
from faceviewer.io.meshes import guess_colours, make_scan, ragged_arange
from faceviewer.io.polygons import read_polygons, triangulate
from faceviewer.io.text import as_text, read_number_rows

_GAP = rb"(?:\s|#[^\r\n]*+)*+"
_KEYWORD = re.compile(rb"%b((?:ST)?[CN]{0,2}(4?n?)OFF([ \t]+BINARY)?)?" % _GAP)
_COUNTS = re.compile(rb"%b(\d{1,12})\s+(\d{1,12})(?:[ \t]+\d+)?(?![^\s#])" % _GAP)


def read(path: Path) -> Scan:
    text = as_text(read_bytes(path))
    keyword = _KEYWORD.match(text)
    assert keyword
    kind = (keyword[1] or b"").decode()
    if keyword[2] or keyword[3]:
        raise unsupported(f"the variant {kind}")
    counts = _COUNTS.match(text, keyword.end())
    if not counts:
        raise not_a("an OFF file")
    point_count, face_count = int(counts[1]), int(counts[2])
    check_count(point_count)
    check_count(face_count, "faces", MAX_TRIANGLES)
    if point_count == 0:
        raise FormatError("it holds no points")

    numbers, widths = read_number_rows(text, counts.end())
    if len(widths) == point_count + face_count:
        table, corners, sizes = _by_lines(numbers, widths, point_count)
    elif kind in ("", "OFF") and len(numbers) >= 3 * point_count:  # laid out freely
        table = numbers[: 3 * point_count].reshape(-1, 3)
        corners, sizes = read_polygons(numbers[3 * point_count :], face_count)
    else:
        raise truncated() if len(widths) < point_count + face_count else too_long()
    colours = None
    if "C" in kind and table.shape[1] >= 6:
        # MeshLab puts the colour before the normal, and others after it.
        colours = guess_colours(table[:, 3:]) if "N" in kind else table[:, 3:6]
    return make_scan(table[:, :3], triangulate(table[:, :3], corners, sizes), colours)


def _by_lines(
    numbers: np.ndarray, widths: np.ndarray, point_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the vertices' rows, and the faces' corners and sizes. Any line may add a colour."""
    starts, width = np.cumsum(widths) - widths, widths[:point_count].min()
    sizes = numbers[starts[point_count:]]
    if width < 3 or not ((sizes >= 0) & (sizes < widths[point_count:])).all():
        raise FormatError("it is cut short, or one of its lines has too few numbers")
    if width == widths[:point_count].max():
        table = numbers[: point_count * width].reshape(-1, width)
    else:
        table = numbers[starts[:point_count, None] + np.arange(width)]
    sizes, faces = sizes.astype(np.int64), numbers[widths[:point_count].sum() :]
    if len(faces) == 4 * len(sizes) and (sizes == 3).all():
        return table, faces.reshape(-1, 4)[:, 1:].ravel(), sizes
    return table, numbers[np.repeat(starts[point_count:] + 1, sizes) + ragged_arange(sizes)], sizes
