"""Choose a file's reader by the ending of its name."""

from __future__ import annotations

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from faceviewer.io.failures import BadContent, Notice, ReadError, ScanReadError, blaming
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.limits import check_file, read_bytes
from faceviewer.scan import Scan

READER_VERSION = 2  # Raise it when a file would give another `Scan`, so that it is read again.

# Each module of this package is imported when first needed, and has read(path) -> Scan. Those
# for _SHARED_SUFFIXES, which side files have too, also have is_scan(path). Any may have
# notices(path).
READERS = {
    ".ply": "ply",
    ".obj": "obj",
    ".stl": "stl",
    ".vtk": "vtk_legacy",
    ".vtp": "vtp",
    ".off": "off",
    ".glb": "glb",
    ".pcd": "pcd",
    ".abs": "frgc",
    ".bnt": "bosphorus",
    **dict.fromkeys((".wrl", ".vrml", ".wrz"), "vrml"),
    **dict.fromkeys((".xyz", ".xyzn", ".xyzrgb"), "point_list"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".asc", ".pts"), "point_list"),
    **dict.fromkeys((".npy", ".npz"), "arrays"),
    **dict.fromkeys((".png", ".tif", ".tiff", ".pgm"), "depth_picture"),
}
SCAN_SUFFIXES = tuple(READERS)
_SHARED_SUFFIXES = {
    ".csv", ".tsv", ".txt", ".asc", ".pts", ".npy", ".npz", ".png", ".tif", ".tiff", ".pgm",
}  # fmt: skip


def suffix_of(path: Path) -> str:
    """Return the ending that decides the format: ".abs" for "A.ABS.gz"."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (quicker)


def stem_of(path: Path) -> str:
    """Return the name without its ending: "A" for "A.ABS.gz"."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_scan(path: str | os.PathLike[str]) -> Scan:
    """Read a scan in any known format.

    Raises
    ------
    ScanReadError
        Names the file, the cause and what to try.
    """
    path = Path(path)
    with blaming(path, ScanReadError):
        check_file(path)
        if suffix_of(path) not in READERS:
            raise BadContent(
                f"{suffix_of(path) or 'a name with no ending'} is not a known scan format",
                "Export it as PLY or OBJ. These also open: " + ", ".join(SCAN_SUFFIXES[2:]) + ".",
            )
        with np.errstate(all="ignore"):  # What overflows is dropped as a missing point.
            return replace(_reader(path).read(path), source=path)


def is_scan(path: Path) -> bool | None:
    """Tell a scan from a texture, a manifest or another side file, without reading it all.

    None for a file that could be either, because it is empty, damaged or barred.
    """
    if suffix_of(path) not in READERS:
        return False
    if suffix_of(path) not in _SHARED_SUFFIXES:
        return True
    try:
        with blaming(path):
            check_file(path)
            return bool(_reader(path).is_scan(path))
    except ReadError:
        return None


def side_files(path: Path) -> list[Path]:
    """List the other files that a scan's shape depends on, such as a camera's intrinsics."""
    return intrinsics_files(path) if suffix_of(path) in _SHARED_SUFFIXES else []


def includes_files(path: Path) -> bool:
    """Tell whether a scan may take parts from files that only reading it would reveal."""
    if READERS.get(suffix_of(path)) != "vrml":
        return False
    try:
        return b"Inline" in read_bytes(path)
    except (OSError, BadContent):
        return True


def notices_of(path: Path) -> list[Notice]:
    """List what reading a scan goes without, such as a texture. Only its start is looked at."""
    if suffix_of(path) not in READERS or not hasattr(_reader(path), "notices"):
        return []
    try:
        with blaming(path):
            return list(_reader(path).notices(path))
    except ReadError:
        return []  # Reading it says what is wrong.


def _reader(path: Path) -> ModuleType:
    return import_module(f"{__package__}.{READERS[suffix_of(path)]}")
