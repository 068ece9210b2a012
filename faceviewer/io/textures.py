"""Find a scan's pictures."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from faceviewer.core.scan import Texture
from faceviewer.io.failures import Notice


def find_beside(folder: Path, name: str) -> Path | None:
    """Find a file that a scan names, though it was written on another machine or in another case.

    Only `folder` and its surroundings are searched: an absolute path could be a network share.
    """
    written = PureWindowsPath(name.strip().strip('"'))
    candidates = [folder / written.name]
    if not written.anchor:
        candidates.insert(0, folder.joinpath(*written.parts))
    for candidate in candidates:
        if os.path.isfile(candidate):  # noqa: PTH113 (never raises)
            return candidate
    for candidate in candidates:
        if os.path.isdir(candidate.parent) and os.access(candidate.parent, os.R_OK):  # noqa: PTH112
            for other in candidate.parent.iterdir():
                if _folded(other.name) == _folded(candidate.name) and other.is_file():
                    return other
    return None


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def missing_file_notices(folder: Path, names: Iterable[str]) -> list[Notice]:
    """Word a notice for each picture or material library that is named and cannot be found."""
    notices = []
    for name in dict.fromkeys(names):
        if find_beside(folder, name) is None:
            shown = name.encode(errors="surrogateescape").decode(errors="replace")
            why = "is not named in UTF-8" if "\N{REPLACEMENT CHARACTER}" in shown else "is missing"
            message = f"{shown[:200]} {why}, so the shape is bare."
            notices.append(Notice(message, "Put it beside the scan, named as the file names it."))
    return notices


def make_texture(
    uv: np.ndarray,
    corners: np.ndarray,
    pictures: Sequence[Path | bytes | None],
    numbers: np.ndarray | int = 0,
) -> Texture | None:
    """Make a valid `Texture`. A triangle with a missing picture or a wrong index has none."""
    if len(uv) == 0 or not any(pictures):
        return None
    found = {picture: i for i, picture in enumerate(dict.fromkeys(filter(None, pictures)))}
    renumbered = np.array([found[p] if p else -1 for p in pictures] + [-1], np.int32)
    numbers = np.asarray(numbers)
    numbers = np.where((numbers >= 0) & (numbers < len(pictures)), numbers, -1).astype(int)
    numbers = np.broadcast_to(renumbered[numbers], len(corners))
    if len(corners) and not (corners.min() >= 0 and corners.max() < len(uv)):
        valid = ((corners >= 0) & (corners < len(uv))).all(axis=1)
        corners, numbers = np.where(np.c_[valid], corners, 0), np.where(valid, numbers, -1)
    if numbers.max(initial=-1) < 0:
        return None
    return Texture(uv, corners.astype(np.int32, copy=False), numbers, tuple(found))
