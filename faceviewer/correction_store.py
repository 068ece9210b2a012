"""Manual corrections, kept apart from the scans and found again by a scan's content."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from faceviewer.corrections import NO_CORRECTIONS, Corrections, Point
from faceviewer.errors import FaceviewerError
from faceviewer.folders import data_folder
from faceviewer.io.atomic import write_text
from faceviewer.scan import Scan

FORMAT_VERSION = 1


def scan_key(scan: Scan) -> str:
    """Name a scan by its points, whatever their order and the file's name or format.

    Stored corrections and galleries hold these keys, so the recipe must never change.
    """
    coordinates = np.array(scan.points.T, "<f4", order="C")
    coordinates += 0.0  # -0.0 becomes 0.0
    coordinates.sort(axis=1)
    return hashlib.sha256(coordinates.data).hexdigest()[:32]


def load_corrections(key: str) -> Corrections:
    """Return the corrections saved for the scan with this key, if any."""
    path = _path_of(key)
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise FaceviewerError(
                f"The corrections in {path} were saved by a newer faceviewer. Update faceviewer."
            )
        return _corrections_of(stored)
    except FileNotFoundError:
        return NO_CORRECTIONS
    except (OSError, ValueError, TypeError, KeyError) as error:
        raise FaceviewerError(
            f"The corrections in {path} cannot be read. Restore that file or delete it."
        ) from error


def save_corrections(key: str, corrections: Corrections) -> None:
    """Save corrections for the scan with this key. Empty ones remove what was saved."""
    path = _path_of(key)
    load_corrections(key)  # refuses to replace what it cannot read
    if not corrections:
        delete_corrections(key)
        return
    path.parent.mkdir(mode=0o700, exist_ok=True)
    stored = {"version": FORMAT_VERSION, **asdict(corrections)}
    text = json.dumps(stored, allow_nan=False, default=lambda number: number.tolist())
    write_text(path, text)


def delete_corrections(key: str) -> None:
    """Delete what is saved for the scan with this key, readable or not."""
    _path_of(key).unlink(missing_ok=True)


def corrected_keys() -> list[str]:
    """Return the keys of all scans that have corrections."""
    return [path.stem for path in (data_folder() / "corrections").glob("[!.]*.json")]


def _path_of(key: str) -> Path:
    return data_folder() / "corrections" / f"{key}.json"


def _corrections_of(stored: dict[str, Any]) -> Corrections:
    def point(values: list[float]) -> Point:
        x, y, z = map(float, values)
        return x, y, z

    def length(name: str) -> float | None:
        return None if stored[name] is None else float(stored[name])

    nose_tip, eyes = stored["nose_tip"], stored["eye_corners"]
    return Corrections(
        nose_tip=None if nose_tip is None else point(nose_tip),
        eye_corners=None if eyes is None else (point(eyes[0]), point(eyes[1])),
        nudge_deg=point(stored["nudge_deg"]),
        keypoints=tuple((int(n), (float(x), float(y))) for n, (x, y) in stored["keypoints"]),
        iso_depth_mm=length("iso_depth_mm"),
        centre_radius_mm=length("centre_radius_mm"),
        petal_radius_mm=length("petal_radius_mm"),
    )
