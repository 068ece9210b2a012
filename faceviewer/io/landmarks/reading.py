"""Read a landmark file of any known format."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np

from faceviewer.io.failures import BadContent, ReadError, blaming
from faceviewer.io.landmarks import formats
from faceviewer.io.landmarks.spreadsheets import landmark_table, slicer_rows
from faceviewer.io.landmarks.surface import distances_to
from faceviewer.io.landmarks.writing import landmark_file_text
from faceviewer.io.limits import MAX_LANDMARKS
from faceviewer.io.meshes import NO_MEASUREMENT
from faceviewer.io.reading import is_scan, stem_of
from faceviewer.io.text import read_text
from faceviewer.registration.result import LANDMARK_NAMES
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
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
LANDMARK_SUFFIXES = (*_PARSERS, ".tps", *TABLE_SUFFIXES)
_KEYPOINTS = {f"c{number}" for number in range(1, 10)}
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
            landmarks = _collect(_parse(text, suffix, source))
            is_slicers = suffix in (".mrk.json", ".fcsv")
            is_slicers |= suffix in TABLE_SUFFIXES and bool(slicer_rows(text))
        except (LookupError, ValueError, TypeError, AttributeError, OverflowError, ParseError):
            raise BadContent(f"it is cut short, or is not laid out as {suffix} files are") from None
    if scan is not None and is_slicers:
        stored = np.array(list(landmarks.values()))
        distances = distances_to(scan, np.r_[stored, stored * _RAS_TO_LPS]).reshape(2, -1)
        as_stored, flipped = np.median(distances, axis=1)
        if 2 * flipped < as_stored:
            return {label: position * _RAS_TO_LPS for label, position in landmarks.items()}
    return landmarks


def find_landmark_file(scan: Path) -> Path | None:
    """Return the landmark file that lies beside a scan and is named like it, unless it is ours."""
    return next((path for path in landmark_files_beside(scan) if not is_our_export(path)), None)


def landmark_files_beside(scan: Path) -> list[Path]:
    stems = dict.fromkeys([stem_of(scan), scan.name])
    endings = (*_PARSERS, ".tps", ".landmarks.csv", "_picked_points.pp", "_landmarks.csv", ".csv")
    places = (scan.parent / (s + e) for end in endings for e in (end, end.upper()) for s in stems)
    return [p for p in places if os.path.isfile(p) and p != scan and not is_scan(p)]  # noqa: PTH113


def is_our_export(path: Path) -> bool:
    """Only our files hold the paper's keypoints, c1 to c9, beside landmarks under our names."""
    try:
        landmarks = read_landmarks(path)
    except ReadError:
        return False
    if "nose_tip" not in landmarks or not set(landmarks) <= {*_KEYPOINTS, *LANDMARK_NAMES}:
        return False
    if _KEYPOINTS.isdisjoint(landmarks):  # None was found, or someone else uses our names.
        is_exported = path.name.endswith(".landmarks.csv")
        return is_exported and read_text(path) == landmark_file_text(path.name, landmarks)
    return True


def _parse(text: str, suffix: str, scan: Path | None) -> formats.Labelled:
    if suffix in _PARSERS:
        return _PARSERS[suffix](text)
    if suffix == ".tps" or formats.TPS_OPENING.search(text, 0, 1000):
        return formats.tps(text, scan)
    return landmark_table(text, scan)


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
