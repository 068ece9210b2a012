"""Read a landmark file of any known format."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np

from faceviewer.io.failures import BadContent, blaming
from faceviewer.io.landmarks import formats
from faceviewer.io.landmarks.spreadsheets import landmark_table
from faceviewer.io.limits import MAX_LANDMARKS
from faceviewer.io.meshes import NO_MEASUREMENT
from faceviewer.io.reading import is_scan, stem_of
from faceviewer.io.text import read_text
from faceviewer.scan import Scan

_PARSERS = {
    ".lm3": formats.lm3,
    ".bnd": formats.bnd,
    ".pse": formats.pse,
    ".pp": formats.picked_points,
    ".mrk.json": formats.slicer_json,
    ".fcsv": formats.slicer_csv,
    ".ljson": formats.ljson,
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
LANDMARK_SUFFIXES = (*_PARSERS, *_TABLE_SUFFIXES)
_RAS_TO_LPS = np.array([-1, -1, 1])


def read_landmarks(path: str | os.PathLike[str], scan: Scan | None = None) -> dict[str, np.ndarray]:
    """Return each landmark's position (3,), by label. Points that were not placed are left out.

    With the `scan` that they belong to, its rows are picked from a table of many scans, and
    Slicer's points are taken as RAS or LPS, whichever lies on the surface.

    Raises
    ------
    ReadError
    """
    path = Path(path)
    with blaming(path):
        suffix = next((s for s in LANDMARK_SUFFIXES if path.name.lower().endswith(s)), None)
        if suffix is None:
            advice = f"These open: {', '.join(LANDMARK_SUFFIXES)}."
            raise BadContent("it is not a known kind of landmark file", advice)
        text, source = read_text(path), scan.source if scan else None
        try:
            parser = _PARSERS.get(suffix)
            landmarks = _collect(parser(text) if parser else landmark_table(text, source))
        except (LookupError, ValueError, TypeError, AttributeError, OverflowError, ParseError):
            raise BadContent(f"it is cut short, or is not laid out as {suffix} files are") from None
    if scan is not None and suffix in (".mrk.json", ".fcsv"):
        stored = np.array(list(landmarks.values()))
        if 2 * _distance_to(scan, stored * _RAS_TO_LPS) < _distance_to(scan, stored):
            return {label: position * _RAS_TO_LPS for label, position in landmarks.items()}
    return landmarks


def find_landmark_file(scan: Path) -> Path | None:
    """Return the landmark file that lies beside a scan and is named like it."""
    stems = dict.fromkeys([stem_of(scan), scan.name])
    endings = (*_PARSERS, ".landmarks.csv", "_picked_points.pp", "_landmarks.csv", ".csv")
    places = (scan.parent / (s + e) for end in endings for e in (end, end.upper()) for s in stems)
    return next((p for p in places if os.path.isfile(p) and p != scan and not is_scan(p)), None)  # noqa: PTH113


def _collect(labelled: formats.Labelled) -> dict[str, np.ndarray]:
    landmarks, uses = {}, Counter[str]()
    for number, (label, values) in enumerate(labelled, 1):
        if number > MAX_LANDMARKS:
            cause = f"it has more than the limit of {MAX_LANDMARKS:,} landmarks"
            raise BadContent(cause, "If it is a point cloud, open it as a scan.")
        position, label = np.array(values, float), label.strip() or str(number)
        if position.shape != (3,):
            raise BadContent(f"{label!r} does not have three coordinates", "Use 3-D landmarks.")
        if (np.abs(position) < NO_MEASUREMENT).all():
            uses[label] += 1
            landmarks[label if uses[label] == 1 else f"{label} ({uses[label]})"] = position
    if not landmarks:
        raise BadContent("it holds no landmarks", "Place some and save it again.")
    return landmarks


def _distance_to(scan: Scan, positions: np.ndarray) -> float:
    """Return the typical distance from `positions` to the scan, from a sample of each."""
    points = scan.points[:: len(scan.points) // 50_000 + 1]
    sample = positions[:: len(positions) // 16 + 1]
    return float(np.median([np.linalg.norm(points - p, axis=1).min() for p in sample]))
