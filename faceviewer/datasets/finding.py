"""Find the scans in folders."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from faceviewer.io.clip_files import is_clip_folder
from faceviewer.io.failures import ReadError
from faceviewer.io.intrinsics import intrinsics_files
from faceviewer.io.reading import is_scan, read_scan, stem_of, suffix_of, without_registered_copies

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir", "lost+found"}
_PICTURES = (".png", ".tif", ".tiff", ".pgm")


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def natural_order(text: str) -> list[str | int]:
    """Sort key under which "scan2" comes before "scan10"."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def find_scans(paths: Paths) -> list[Path]:
    """List the scans in files and folders, each once, in natural order.

    Parameters
    ----------
    paths : path or iterable of paths
        Folders are searched recursively, skipping hidden files, side files and exported copies.
        A clip is one scan, whose path is its folder or its recording.

    Returns
    -------
    list of Path
        With any given file, barred folder or damaged scan, so that reading it reports why.

    Examples
    --------
    >>> [path.parent.name for path in fv.find_scans("gallery")]
    ['Ada', 'Ben', 'Cyd', 'Dee']
    """
    return list(scans_with_roots(paths))


def scans_with_roots(paths: Paths) -> dict[Path, Path]:
    """Map each scan that `find_scans` lists to the given path that led to it."""
    found: dict[str, tuple[Path, Path]] = {}
    for root in as_paths(paths):
        is_folder = os.path.isdir(root)  # noqa: PTH112 (never raises)
        for path in without_registered_copies(list(_walk(root))) if is_folder else [root]:
            found.setdefault(identity_of(path), (path, root))
    return dict(found.values())


def identity_of(path: Path) -> str:
    """Return what two spellings of one place have in common. A link to a file is its own place."""
    return os.path.normcase(Path(os.path.realpath(path.parent), path.name))


def named(folder: Path) -> Path:
    """Spell out "." or "..", since a clip is called after its folder."""
    return folder.resolve() if folder.name in ("", "..") else folder


def _walk(root: Path) -> Iterator[Path]:
    visited, failures = set(), list[OSError]()
    for folder, folders, names in os.walk(root, onerror=failures.append, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_visible, folders), key=natural_order)
        names = sorted(filter(_is_visible, names), key=natural_order)
        if is_clip_folder(here := Path(folder)):
            yield named(here)
        else:
            yield from _scans_among([here / name for name in names])
    yield from (Path(failure.filename) for failure in failures)


def _scans_among(files: list[Path]) -> list[Path]:
    """Pick one folder's scans. What a file cannot show of itself, its neighbours decide."""
    verdicts = {path: is_scan(path) for path in files}
    scans = [path for path, verdict in verdicts.items() if verdict]
    suffixes = set(map(suffix_of, scans))
    mesh_stems = {stem_of(path) for path in scans if suffix_of(path) not in _PICTURES}

    def counts(path: Path) -> bool:
        suffix, verdict = suffix_of(path), verdicts[path]
        if verdict is False:  # unless it is a link to a folder that is gone
            return not suffix and not os.path.exists(path)  # noqa: PTH110 (never raises)
        if suffix in _PICTURES and intrinsics_files(path):
            return True
        if stem_of(path) in mesh_stems and (suffix in _PICTURES or verdict is None):
            return False  # that mesh's texture, displacement map or landmarks
        return suffix in suffixes or suffix not in (*_PICTURES, ".txt")

    return list(filter(counts, files))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in _SYSTEM_FOLDERS


def textures_near(target: Path, sources: Iterable[Path]) -> Iterator[Path]:
    """Yield the pictures of those scans in `sources` that lie beside `target`, or a folder up."""
    near = target.resolve().parents[:2]
    for source in sources:
        for path in find_scans(source):
            if path == source or path.parent.resolve() in near:
                with suppress(ReadError):
                    if texture := read_scan(path).texture:
                        yield from (p for p in texture.pictures if isinstance(p, Path))
