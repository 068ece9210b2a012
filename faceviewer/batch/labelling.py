"""The ways in which callers may name a set of labelled scans."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from faceviewer.errors import FaceviewerError
from faceviewer.io.grouping import Grouping, LabelledScan, group_scans

Scans = Path | str | Grouping | Iterable[Path | str | LabelledScan]


def grouped(
    scans: Scans, manifest: Path | str | None = None, subject: str | None = None
) -> Grouping:
    """Label files and folders as `group_scans` does. What is labelled already passes as it is."""
    items = [scans] if isinstance(scans, str | os.PathLike | Grouping) else list(scans)
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    grouping = scans if isinstance(scans, Grouping) else Grouping((), "given labels")
    if paths:
        grouping = group_scans(paths, subject, manifest)
    every = (*(item for item in items if isinstance(item, LabelledScan)), *grouping.scans)
    require_scans([scan.path for scan in every], paths)
    return Grouping(every, grouping.scheme, grouping.notes)


def require_scans(found: list[Path], given: Iterable[Path]) -> None:
    """Refuse a search of the `given` files and folders that `found` nothing."""
    if not found:
        where = ", ".join(map(str, given)) or "what was given"
        raise FaceviewerError(f"There are no scans in {where}.")
