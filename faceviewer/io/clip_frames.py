"""Pick a clip's frames among the files in its folder."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from faceviewer.io.clip_files import is_numbered
from faceviewer.io.reading import is_scan

_DIGITS = re.compile("[0-9]+")


def frame_files(parts: list[Path]) -> list[Path]:
    """Pick the frames among a folder's `clip_parts`, in the order of their numbers.

    Of several series, such as rgb_1.png and depth_1.png, the frames are the one that holds
    depths; then the one that is named for them; then the longest.
    """
    kinds: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for file in parts:
        if is_numbered(file.name):
            kinds[_DIGITS.sub("0", file.stem.casefold()), file.suffix.lower()].append(file)
    if len(kinds) > 1:
        kinds = {
            kind: files for kind, files in kinds.items() if any(map(is_scan, files[:3]))
        } or kinds
    series: dict[str, dict[str, Path]] = defaultdict(dict)
    for (pattern, _), files in kinds.items():
        series[pattern] |= {file.stem: file for file in files}
    best = max(
        series, key=lambda name: ("depth" in name, len(series[name]), -len(name)), default=""
    )
    return sorted(series[best].values(), key=numbers_in)


def numbers_in(file: Path) -> list[int]:
    return [*map(int, _DIGITS.findall(file.stem))]
