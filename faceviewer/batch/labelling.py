"""The ways in which callers may name a set of labelled scans."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from faceviewer.errors import FaceviewerError
from faceviewer.io.grouping import LabelledScan, group_scans

Scans = Path | str | Iterable[Path | str | LabelledScan]


def labelled(scans: Scans, manifest: Path | str | None = None) -> tuple[LabelledScan, ...]:
    """Give files and folders their subjects, as `group_scans` does. Labelled scans pass as is."""
    items = [scans] if isinstance(scans, str | os.PathLike) else list(scans)
    paths = [Path(item) for item in items if not isinstance(item, LabelledScan)]
    result = tuple(item for item in items if isinstance(item, LabelledScan))
    if paths:
        result += group_scans(paths, manifest=Path(manifest) if manifest else None).scans
    if not result:
        raise FaceviewerError(f"No scans were found in {', '.join(map(str, paths)) or 'the list'}.")
    return result
