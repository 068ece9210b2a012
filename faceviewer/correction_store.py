"""Manual corrections, kept apart from the scans and found again by a scan's content."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

import numpy as np

from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.errors import FaceviewerError
from faceviewer.folders import data_folder
from faceviewer.io.atomic import write_text
from faceviewer.scan import Scan

FORMAT_VERSION = 2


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
    if not os.path.isdir(path.parent):  # noqa: PTH112 (never raises)
        return NO_CORRECTIONS
    try:
        stored = path.read_bytes()
        if json.loads(stored)["version"] > FORMAT_VERSION:
            raise FaceviewerError(
                f"The corrections in {path} were saved by a newer faceviewer. Update faceviewer."
            )
        return Corrections.from_json(stored)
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
    if corrections == NO_CORRECTIONS:
        delete_corrections(key)
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_text(path, corrections.to_json(version=FORMAT_VERSION))


def delete_corrections(key: str) -> None:
    """Delete what is saved for the scan with this key, readable or not."""
    _path_of(key).unlink(missing_ok=True)


def corrected_keys() -> list[str]:
    """Return the keys of all scans that have corrections."""
    folder = data_folder() / "corrections"
    return [path.stem for path in folder.glob("[!.]*.json")] if os.path.isdir(folder) else []  # noqa: PTH112


def _path_of(key: str) -> Path:
    return data_folder() / "corrections" / f"{key}.json"
