"""Read a scan by the ending of its name, and tell scans from side files and exported copies."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from faceviewer.core.registry import Registry, fault_of
from faceviewer.core.scan import Scan, Units
from faceviewer.io.clip_files import clip_parts, is_clip, is_clip_folder, is_numbered, is_recording
from faceviewer.io.failures import FormatError, Notice, ReadError, ScanReadError, read_errors
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.limits import check_file, read_bytes, read_head
from faceviewer.io.meshes import make_scan

READER_VERSION = 3  # Raise it when a file would give another `Scan`, so that it is read again.

# Each module of this package is imported when first needed, and has read(path) -> Scan. Those
# for _SHARED_SUFFIXES, which side files have too, also have is_scan(path). Any may have
# notices(path).
_SHARED_SUFFIXES = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".asc", ".pts"), "point_list"),
    **dict.fromkeys((".npy", ".npz"), "arrays"),
    **dict.fromkeys((".png", ".tif", ".tiff", ".pgm"), "depth_picture"),
}
_MODULES = {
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
    **_SHARED_SUFFIXES,
}
READERS = Registry("reader", {end: (f"io.{name}", "") for end, name in _MODULES.items()}, ".")
REGISTERED_ENDING = ".registered.ply"
MESH_ENDING, MESH_COMMENT = ".mesh.ply", "dense correspondence by faceviewer"
_SOURCE_SIZE = re.compile(rb"comment registered by faceviewer from a file of (\d+) bytes")


def suffix_of(path: Path) -> str:
    """Return the ending that decides the format: ".abs" for "A.ABS.gz"."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122 (quicker)


def stem_of(path: Path) -> str:
    """Return the name without its ending: "A" for "A.ABS.gz". A clip's folder has no ending."""
    if path.suffix and suffix_of(path) not in _MODULES and is_clip_folder(path):
        return path.name
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def read_scan(path: str | os.PathLike[str]) -> Scan:
    """Read a scan. Raises `ScanReadError`, which names the file, the cause and what to try.

    Parameters
    ----------
    path : path
        Its ending, before any ".gz", picks the reader: ours or an installed plug-in.

    Returns
    -------
    Scan
        In the file's own coordinates, without the points that were not measured.

    Examples
    --------
    >>> fv.read_scan("scan.ply").points.shape[1]
    3
    """
    path = Path(path)
    suffix = suffix_of(path)  # Empty or starting with a dot, it never names code.
    with read_errors(path, ScanReadError):
        if is_clip(path):
            raise FormatError("it is a clip", "Analyse it, or read its frames with open_clip.")
        check_file(path)
        if suffix not in READERS:
            cause = f"{suffix or 'a name with no ending'} is not a known scan format"
            advice = "Export it as PLY or OBJ. These also open: " + ", ".join([*READERS][2:]) + "."
            raise FormatError(cause, advice)
        with np.errstate(all="ignore"):  # What overflows is dropped as a missing point.
            reader = READERS.load(suffix)
            scan = reader.read(path) if suffix in _MODULES else _read_with(reader, path)
            return replace(scan, source=path)


def is_scan(path: Path) -> bool | None:
    """Tell a scan from a texture, a manifest or another side file, without reading it all.

    None for a file that could be either, because it is empty, damaged or barred.
    """
    if suffix_of(path) not in READERS:
        return is_recording(path)
    if suffix_of(path) not in _SHARED_SUFFIXES:
        return True
    with suppress(ReadError), read_errors(path):
        check_file(path)
        return bool(READERS.load(suffix_of(path)).is_scan(path))
    return None


def side_files(path: Path) -> list[Path]:
    """List the other files that a scan's shape depends on, such as a camera's intrinsics."""
    if is_clip_folder(path):
        return clip_parts(path)
    return intrinsics_files(path) if suffix_of(path) in _SHARED_SUFFIXES else []


def includes_files(path: Path) -> bool:
    """Tell whether a scan may take parts from files that only reading it would reveal."""
    if _MODULES.get(suffix_of(path)) != "vrml":
        return suffix_of(path) not in _MODULES and not is_clip(path)  # a plug-in may read anything
    try:
        return b"Inline" in read_bytes(path)
    except (OSError, FormatError):
        return True


def notices_of(path: Path) -> list[Notice]:
    """List what reading a scan goes without, such as a texture. Only its start is looked at."""
    if is_clip_folder(path):
        path = next((part for part in clip_parts(path) if is_numbered(part.name)), path)
    reader: Any = READERS.load(suffix_of(path)) if suffix_of(path) in _MODULES else None
    with suppress(ReadError), read_errors(path):  # Reading it says what is wrong.
        return reader.notices(path) if hasattr(reader, "notices") else []
    return []


def _read_with(plug_in: Callable[[Path], object], path: Path) -> Scan:
    """Give a plug-in's scan the checks that ours get."""
    try:
        scan = plug_in(path)
    except (Exception, SystemExit) as error:
        cause = f"its plug-in failed ({fault_of(error)})"
        raise FormatError(cause, "Check the file, and the plug-in.") from error
    if not isinstance(scan, Scan):
        cause = f"its plug-in returned {type(scan).__name__}"
        raise FormatError(cause, "A reader must return a Scan.")
    if scan.units not in (None, *get_args(Units)):
        cause = f"its plug-in gave the units as {scan.units!r}"
        raise FormatError(cause, 'They must be "mm", "cm", "m" or None.')
    points, triangles = np.asarray(scan.points), np.asarray(scan.triangles)
    return make_scan(points, triangles, scan.colours, units=scan.units)


def registered_comment(source: Path | None) -> str:
    """Return the PLY comment that ties a registered scan to its source, without naming a place."""
    size = _size_of(source) if source else None
    return "" if size is None else f"registered by faceviewer from a file of {size} bytes"


def is_exported_mesh(path: Path) -> bool:
    """The name alone does not tell: people call their own scans NAME.mesh.ply too."""
    with suppress(OSError, FormatError):
        return path.name.endswith(MESH_ENDING) and MESH_COMMENT.encode() in read_head(path, 200)
    return False


def without_registered_copies(scans: list[Path]) -> list[Path]:
    """Leave out each exported scan whose source is among `scans`."""
    copies = [scan for scan in scans if scan.name.endswith(REGISTERED_ENDING)]
    copies += filter(is_exported_mesh, scans)
    folders, sizes = defaultdict(set), defaultdict(set)
    for scan in scans if copies else ():
        for name in (stem_of(scan), scan.name):
            folders[name].add(scan.parent)
            sizes[name].add(_size_of(scan))
    left_out = set()
    for copy in copies:
        name = copy.name.rsplit(".", 2)[0]
        if copy.parent in folders[name] or (sizes[name] and _source_size(copy) in sizes[name]):
            left_out.add(copy)
    return [scan for scan in scans if scan not in left_out]


def _size_of(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _source_size(copy: Path) -> int:
    with suppress(OSError, FormatError):
        if comment := _SOURCE_SIZE.search(read_head(copy, 200)):
            return int(comment[1])
    return -1
