"""Manual corrections, kept apart from the scans and found again by a scan's content."""

from __future__ import annotations

import json
import os
from pathlib import Path

from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import data_folder
from faceviewer.io.atomic import write_text

FORMAT_VERSION = 2


def load_corrections(key: str) -> Corrections:
    """Return a scan's saved corrections. Raises `FaceviewerError` if they are unreadable.

    Parameters
    ----------
    key : str
        Its `scan_key`.

    Returns
    -------
    Corrections
        Empty if none are saved.

    Examples
    --------
    >>> fv.load_corrections(fv.read_scan("scan.ply").key) == fv.Corrections()
    True
    """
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
    """Save a scan's corrections, for the window and for batches.

    Parameters
    ----------
    key : str
        Its `scan_key`.
    corrections : Corrections
        Empty ones remove what was saved.

    Examples
    --------
    >>> key = fv.read_scan("scan.ply").key
    >>> fv.save_corrections(key, fv.Corrections(nudge_deg=(2, 0, 0)))
    >>> fv.save_corrections(key, fv.Corrections())
    """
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
