"""Find the scans in folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from faceviewer.io.reading import is_scan

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def natural_order(text: str) -> list[str | int]:
    """Sort key under which "scan2" comes before "scan10"."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def find_scans(paths: Paths) -> list[Path]:
    """List the scans in files and folders, each once, in natural order.

    Folders are searched recursively, skipping hidden files and side files. A path that is not a
    folder is kept as it is, so that reading it reports whatever is wrong with it.
    """
    return list(scans_with_roots(paths))


def scans_with_roots(paths: Paths) -> dict[Path, Path]:
    """Map each scan that `find_scans` lists to the given path that led to it."""
    found: dict[str, tuple[Path, Path]] = {}
    for root in as_paths(paths):
        for path in _walk(root) if os.path.isdir(root) else [root]:  # noqa: PTH112 (never raises)
            found.setdefault(identity_of(path), (path, root))
    return dict(found.values())


def identity_of(path: Path) -> str:
    """Return what two spellings of one place have in common. A link to a file is its own place."""
    return os.path.normcase(Path(os.path.realpath(path.parent), path.name))


def _walk(root: Path) -> Iterator[Path]:
    visited = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_visible, folders), key=natural_order)
        for name in sorted(filter(_is_visible, names), key=natural_order):
            path = Path(folder, name)
            if is_scan(path):
                yield path


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _SYSTEM_FOLDERS
