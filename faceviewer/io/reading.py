"""Choose a file's reader by the ending of its name."""

from __future__ import annotations

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from faceviewer.io.failures import BadContent, ReadError, ScanReadError, blaming
from faceviewer.io.intrinsics import find_intrinsics
from faceviewer.io.limits import check_file
from faceviewer.scan import Scan

# Each module of this package is imported when first needed, and has read(path) -> Scan. Those
# for _SHARED_SUFFIXES, which side files have too, also have is_scan(path).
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
    return Path(path.name.lower().removesuffix(".gz")).suffix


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


def is_scan(path: Path) -> bool:
    """Tell a scan from a texture, a manifest or another side file, without reading it all."""
    if suffix_of(path) not in READERS:
        return False
    if suffix_of(path) not in _SHARED_SUFFIXES:
        return True
    try:
        with blaming(path):
            check_file(path)
            return bool(_reader(path).is_scan(path))
    except ReadError:
        return False


def side_files(path: Path) -> list[Path]:
    """List the other files that a scan's shape depends on, such as a camera's intrinsics."""
    intrinsics = find_intrinsics(path) if suffix_of(path) in _SHARED_SUFFIXES else None
    return [intrinsics] if intrinsics else []


def _reader(path: Path) -> ModuleType:
    return import_module(f"{__package__}.{READERS[suffix_of(path)]}")
