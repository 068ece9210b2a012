"""Read landmark files of any known format, and write them for spreadsheets, MeshLab or Slicer."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring

import numpy as np

from faceviewer.analysis.landmarks import distances_to
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.scan import Scan
from faceviewer.io.atomic import check_targets, write_text
from faceviewer.io.failures import FormatError, ReadError, read_errors
from faceviewer.io.landmark_formats import PARSERS, LabelledPoints, parse_landmarks, slicer_rows
from faceviewer.io.limits import MAX_LANDMARKS
from faceviewer.io.meshes import NO_MEASUREMENT
from faceviewer.io.reading import is_scan, stem_of
from faceviewer.io.tables import csv_file_text
from faceviewer.io.text import read_text
from faceviewer.registration.result import LANDMARK_NAMES

TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
LANDMARK_SUFFIXES = (*PARSERS, ".tps", *TABLE_SUFFIXES)
_KEYPOINTS = {f"c{number}" for number in range(1, 10)}
_RAS_TO_LPS = np.array([-1, -1, 1])
_Positions = dict[str, list[float]]

# Slicer recognises a markups file by this address. Nothing fetches it.
_SLICER_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)


def read_landmarks(path: str | os.PathLike[str], scan: Scan | None = None) -> dict[str, np.ndarray]:
    """Read a landmark file. Raises `ReadError`, which names the file and the cause.

    Parameters
    ----------
    path : path
    scan : Scan, optional
        Picks its rows from a table of many scans, and whether Slicer's points are RAS or LPS.

    Returns
    -------
    dict of str to ndarray of shape (3,)
        In the scan file's coordinates. Points that were not placed are left out.

    Examples
    --------
    >>> _ = Path("ada.csv").write_text("name,x,y,z\\nnose,0,1,2")
    >>> fv.read_landmarks("ada.csv")
    {'nose': array([0., 1., 2.])}
    """
    path = Path(path)
    with read_errors(path):
        suffix = next((s for s in LANDMARK_SUFFIXES if path.name.lower().endswith(s)), None)
        if suffix is None:
            advice = f"These open: {', '.join(LANDMARK_SUFFIXES)}."
            raise FormatError("it is not a known kind of landmark file", advice)
        text, source = read_text(path), scan.source if scan else None
        try:
            landmarks = _collect(parse_landmarks(text, suffix, source))
            is_slicers = suffix in (".mrk.json", ".fcsv")
            is_slicers |= suffix in TABLE_SUFFIXES and bool(slicer_rows(text))
        except (LookupError, ValueError, TypeError, AttributeError, OverflowError, ParseError):
            cause = f"it is cut short, or is not laid out as {suffix} files are"
            raise FormatError(cause) from None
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
    endings = (*PARSERS, ".tps", ".landmarks.csv", "_picked_points.pp", "_landmarks.csv", ".csv")
    paths = (scan.parent / (s + e) for end in endings for e in (end, end.upper()) for s in stems)
    return [p for p in paths if os.path.isfile(p) and p != scan and not is_scan(p)]  # noqa: PTH113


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


def _collect(labelled: LabelledPoints) -> dict[str, np.ndarray]:
    landmarks, uses = {}, Counter[str]()
    for number, (label, values) in enumerate(labelled, 1):
        if number > MAX_LANDMARKS:
            cause = f"it has more than the limit of {MAX_LANDMARKS:,} landmarks"
            raise FormatError(cause, "If it is a point cloud, open it as a scan.")
        position, label = np.array(values, float), label.strip() or str(number)
        if position.shape != (3,):
            raise FormatError(f"{label!r} does not have three coordinates", "Use 3-D landmarks.")
        if (np.abs(position) < NO_MEASUREMENT).all():
            uses[label] += 1
            landmarks[label if uses[label] == 1 else f"{label} ({uses[label]})"] = position
    if not landmarks:
        raise FormatError("it holds no landmarks", "Place some and save it again.")
    return landmarks


def _csv_text(points: _Positions) -> str:
    return csv_file_text(["name", *"xyz"], ([name, *xyz] for name, xyz in points.items()))


def _picked_points_text(points: _Positions) -> str:
    root = Element("PickedPoints")
    for name, (x, y, z) in points.items():
        SubElement(root, "point", x=str(x), y=str(y), z=str(z), active="1", name=name)
    indent(root, " ")
    return f"<!DOCTYPE PickedPoints>\n{tostring(root, 'unicode')}\n"


def _slicer_json_text(points: _Positions) -> str:
    # Slicer reads meshes as LPS too, so the numbers fit the scan's file unchanged.
    markup = {
        "type": "Fiducial",
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "controlPoints": [
            {"id": str(number), "label": name, "position": xyz, "positionStatus": "defined"}
            for number, (name, xyz) in enumerate(points.items(), 1)
        ],
    }
    return json.dumps({"@schema": _SLICER_SCHEMA, "markups": [markup]}, indent=1) + "\n"


_WRITERS = {".csv": _csv_text, ".pp": _picked_points_text, ".mrk.json": _slicer_json_text}
WRITABLE_SUFFIXES = tuple(_WRITERS)


def landmark_file_text(name: str, landmarks: Mapping[str, np.ndarray]) -> str:
    """Return landmarks in the format that a file's `name` asks for."""
    for suffix, writer in _WRITERS.items():
        if name.lower().endswith(suffix):
            return writer({k: [float(f"{v:.9g}") for v in xyz] for k, xyz in landmarks.items()})
    raise FaceviewerError(f"{name} must end in one of {', '.join(WRITABLE_SUFFIXES)}.")


def write_landmarks(
    path: str | os.PathLike[str],
    landmarks: Mapping[str, np.ndarray],
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
) -> None:
    """Write a landmark file atomically.

    Parameters
    ----------
    path : path
        Ending in .csv, .pp (MeshLab) or .mrk.json (3D Slicer).
    landmarks : dict of str to ndarray of shape (3,)
    overwrite, inputs
        Whether a file may be replaced, and the paths that never are.

    Examples
    --------
    >>> fv.write_landmarks("scan.pp", fv.landmarks_of(fv.analyse("scan.ply")))
    """
    path = Path(path)
    text = landmark_file_text(path.name, landmarks)
    check_targets([path], overwrite, inputs)
    write_text(path, text, overwrite=overwrite)
