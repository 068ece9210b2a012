"""Keep a review of a grouping as its differences from the automatic one, and apply them again."""

from __future__ import annotations

import unicodedata
from dataclasses import replace
from pathlib import Path

from faceviewer.core.project import Relabelling, Review
from faceviewer.datasets.grouping import grouped
from faceviewer.datasets.labels import Grouping, UnclearSubjectsError


def review_of(reviewed: Grouping, found: Grouping, is_guess: bool = False) -> Review:
    """List what a review changed in `found`. Of a guess, every scan is listed, as confirmed."""
    after = {scan.path: (scan.subject, scan.role) for scan in reviewed.scans}
    return tuple(
        Relabelling(scan.path.absolute(), *after.get(scan.path, ()))
        for scan in found.scans
        if is_guess or after.get(scan.path) != (scan.subject, scan.role)
    )


def covers(review: Review, found: Grouping) -> bool:
    return {scan.path.absolute() for scan in found.scans} <= {each.scan for each in review}


def relabelled(found: Grouping, review: Review) -> Grouping:
    changes, scans = {each.scan: each for each in review}, []
    for scan in found.scans:
        if (change := changes.get(scan.path.absolute())) is None:
            scans.append(scan)
        elif change.subject.strip():
            subject = unicodedata.normalize("NFC", change.subject).strip()
            scans.append(replace(scan, subject=subject, role=change.role))
    if tuple(scans) == found.scans:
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


def regrouped(folder: Path, review: Review, manifest: Path | None = None) -> Grouping:
    """Label a folder as it was reviewed. Raises a doubt that the review does not settle."""
    found, doubt = automatic_grouping(folder, manifest)
    if doubt and not covers(review, found):
        raise doubt
    return relabelled(found, review) if review else found
