"""Tell a clip from other folders and files, and list its parts, without reading a frame."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from faceviewer.io.failures import ReadError, read_errors
from faceviewer.io.intrinsics import load_fields
from faceviewer.io.limits import read_head

RECORDING_SUFFIXES = (".bag", ".db3")
ARRAY_SUFFIXES = (".npy", ".npz")
# A name that ends in a number, or in a number and "depth". "12.depth.tif" is our export of one.
_NUMBERED = re.compile(
    r"(?!\.|.*\.depth\.tif$).*[0-9]([-_. ]?depth)?\.(png|tiff?|pgm|np[yz])", re.IGNORECASE
)
_INTRINSICS_NAMES = ("intrinsics.json", "Intrinsics.json", "INTRINSICS.JSON")


def is_clip(path: str | os.PathLike[str]) -> bool:
    """Tell whether a path is meant as a clip, even a damaged one. Never raises."""
    return is_recording(Path(path)) or is_clip_folder(Path(path))


def is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix not in RECORDING_SUFFIXES or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    with suppress(ReadError), read_errors(path):
        head = read_head(path)
        # Any SQLite file may be called .db3, a gallery too. This column is a ROS 2 bag's.
        return not head.startswith(b"SQLite") or b"serialization_format" in head
    return suffix == ".bag"


def is_clip_folder(path: Path) -> bool:
    """A camera may state its rate beside single pictures too, so the names must be numbered."""
    if not _states_fps(clip_intrinsics_file(path)):
        return False
    with suppress(OSError), os.scandir(path) as entries:
        is_empty = True
        for entry in entries:
            if is_numbered(entry.name):
                return True
            is_empty &= entry.name.startswith(".") or entry.name.lower().endswith(".json")
        return is_empty  # Opening it says that it has no frames.
    return False


def is_numbered(name: str) -> bool:
    return bool(_NUMBERED.fullmatch(name))


def clip_intrinsics_file(folder: Path) -> Path:
    spellings = [folder / name for name in _INTRINSICS_NAMES]
    return next(filter(os.path.isfile, spellings), spellings[0])


def clip_parts(folder: Path) -> list[Path]:
    """List every file in a clip's folder that may be a frame, or hold intrinsics."""
    with suppress(OSError), os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries)
        return [folder / n for n in names if is_numbered(n) or n.lower().endswith(".json")]
    return []


def _states_fps(path: Path) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return False
    with suppress(ReadError):
        return "fps" in load_fields(path)
    with suppress(ReadError), read_errors(path):  # One failure is clearer than one a frame.
        return b'"fps"' in read_head(path).lower()
    return False
