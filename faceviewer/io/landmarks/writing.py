"""Write landmarks for a spreadsheet, MeshLab or 3D Slicer."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from faceviewer.errors import FaceviewerError
from faceviewer.io.atomic import check_targets, write_text
from faceviewer.io.tables import csv_file_text

Points = dict[str, list[float]]

# Slicer recognises a markups file by this address. Nothing fetches it.
_SLICER_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/"
    "Resources/Schema/markups-schema-v1.0.3.json#"
)


def _csv(points: Points) -> str:
    return csv_file_text(["name", *"xyz"], ([name, *xyz] for name, xyz in points.items()))


def _picked_points(points: Points) -> str:
    root = ElementTree.Element("PickedPoints")
    for name, (x, y, z) in points.items():
        ElementTree.SubElement(root, "point", x=str(x), y=str(y), z=str(z), active="1", name=name)
    ElementTree.indent(root, " ")
    return f"<!DOCTYPE PickedPoints>\n{ElementTree.tostring(root, 'unicode')}\n"


def _slicer_json(points: Points) -> str:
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


_WRITERS = {".csv": _csv, ".pp": _picked_points, ".mrk.json": _slicer_json}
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
    """Write landmarks atomically, never over one of `inputs`. The ending picks the format."""
    path = Path(path)
    text = landmark_file_text(path.name, landmarks)
    check_targets([path], overwrite, inputs)
    write_text(path, text, overwrite=overwrite)
