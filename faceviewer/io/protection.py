"""The files that no output may replace, even when the user allows replacing."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.io.atomic import check_targets
from faceviewer.io.clip_files import is_clip_folder, is_numbered
from faceviewer.io.intrinsics import states_camera
from faceviewer.io.landmarks import LANDMARK_SUFFIXES, is_our_export
from faceviewer.io.reading import REGISTERED_ENDING, is_exported_mesh, is_scan

_SQLITE_MAGIC = b"SQLite format 3\0"
FOLDER_TABLE = "face-model-coefficients.csv"
_OUR_TABLES = (".contour.csv", ".keypoints.csv", ".curves.csv", ".coefficients.csv", FOLDER_TABLE)


def check_outputs(targets: Iterable[Path], overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Do as `check_targets`, and never replace a scan, intrinsics, a gallery or others' tables."""
    targets = list(targets)
    check_targets(targets, True, inputs)
    for target in targets:
        if is_numbered(target.name) and is_clip_folder(target.parent):
            raise FaceviewerError(f"{target} would be a frame of a clip. Write elsewhere.")
    for target in filter(os.path.isfile, targets):
        if kind := _protected_kind(target):
            raise FaceviewerError(f"{target} {kind} and is never replaced. Write elsewhere.")
    check_targets(targets, overwrite)


def _protected_kind(path: Path) -> str:
    name = path.name.lower()
    if path.stat().st_size == 0 or name.endswith((REGISTERED_ENDING, *_OUR_TABLES)):
        return ""
    with path.open("rb") as file:
        if file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
            return "is a gallery"
    if is_scan(path):
        return "" if is_exported_mesh(path) else "is a scan"
    if name.endswith(".toml"):
        return "holds settings"
    if name.endswith(LANDMARK_SUFFIXES):
        return "" if is_our_export(path) else "is a table or landmark file from elsewhere"
    return "holds intrinsics" if name.endswith(".json") and states_camera(path) else ""
