"""Choose a file's reader by the ending of its name."""

from __future__ import annotations

import os
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from faceviewer.io.failures import BadContent, ScanReadError, blaming
from faceviewer.io.limits import check_file
from faceviewer.scan import Scan

# Each module of this package has read(path) -> Scan, and is imported when first needed.
READERS = {
    ".ply": "ply",
    ".obj": "obj",
    ".stl": "stl",
    ".vtk": "vtk_files",
    ".vtp": "vtk_files",
}
SCAN_SUFFIXES = tuple(READERS)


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
        reader = import_module(f"{__package__}.{READERS[suffix_of(path)]}")
        return replace(reader.read(path), source=path)
