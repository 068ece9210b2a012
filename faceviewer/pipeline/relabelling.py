"""Keep a review of a grouping as its differences from the automatic one, and apply them again."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from faceviewer.core.project import Relabelling
from faceviewer.datasets.grouping import grouped
from faceviewer.datasets.labels import Grouping, UnclearSubjectsError

Review = tuple[Relabelling, ...]


def review_of(reviewed: Grouping, found: Grouping, is_guess: bool = False) -> Review:
    """List what a review changed in `found`. Of a guess, every scan is listed, as confirmed."""
    after = {scan.path: (scan.subject, scan.role) for scan in reviewed.scans}
    return tuple(
        Relabelling(scan.path.absolute(), *after.get(scan.path, ()))
        for scan in found.scans
        if is_guess or after.get(scan.path) != (scan.subject, scan.role)
    )


def relabelled(
    found: Grouping, review: Sequence[Relabelling], doubt: UnclearSubjectsError | None = None
) -> Grouping:
    """Apply a review. A `doubt` is raised unless the review covers every scan."""
    changes, scans = {each.scan: each for each in review}, []
    for scan in found.scans:
        if (change := changes.get(scan.path.absolute())) is None:
            if doubt:
                raise doubt
            scans.append(scan)
        elif change.subject:
            scans.append(replace(scan, subject=change.subject, role=change.role))
    if not doubt and tuple(scans) == found.scans:
        return found
    return replace(found, scans=tuple(scans), scheme="your review")


def automatic_grouping(
    folder: Path, manifest: Path | None = None
) -> tuple[Grouping, UnclearSubjectsError | None]:
    """Return a folder's grouping; or a guess, and the doubt about it."""
    try:
        return grouped(folder, manifest), None
    except UnclearSubjectsError as doubt:
        return doubt.guess, doubt


def regrouped(
    folder: Path, review: Sequence[Relabelling], manifest: Path | None = None
) -> Grouping:
    found, doubt = automatic_grouping(folder, manifest)
    return relabelled(found, review, doubt)
