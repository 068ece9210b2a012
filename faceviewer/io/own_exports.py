"""Tell the scans that faceviewer exported from their sources, so that none is counted twice."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from pathlib import Path

from faceviewer.io.failures import BadContent
from faceviewer.io.limits import read_head
from faceviewer.io.reading import stem_of

REGISTERED_ENDING = ".registered.ply"
_SOURCE_SIZE = re.compile(rb"comment registered by faceviewer from a file of (\d+) bytes")


def registered_comment(source: Path | None) -> str:
    """Return the PLY comment that ties a registered scan to its source, without naming a place."""
    size = _size_of(source) if source else None
    return "" if size is None else f"registered by faceviewer from a file of {size} bytes"


def without_registered_copies(scans: list[Path]) -> list[Path]:
    """Leave out each exported scan whose source is among `scans`."""
    copies = [scan for scan in scans if scan.name.endswith(REGISTERED_ENDING)]
    folders, sizes = defaultdict(set), defaultdict(set)
    for scan in scans if copies else ():
        for name in (stem_of(scan), scan.name):
            folders[name].add(scan.parent)
            sizes[name].add(_size_of(scan))
    left_out = set()
    for copy in copies:
        name = copy.name.removesuffix(REGISTERED_ENDING)
        if copy.parent in folders[name] or (sizes[name] and _source_size(copy) in sizes[name]):
            left_out.add(copy)
    return [scan for scan in scans if scan not in left_out]


def _size_of(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _source_size(copy: Path) -> int:
    with contextlib.suppress(OSError, BadContent):
        if comment := _SOURCE_SIZE.search(read_head(copy, 200)):
            return int(comment[1])
    return -1
