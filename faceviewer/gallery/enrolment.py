"""Add scan files to a gallery file."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from faceviewer.batch.examine import ScanResult
from faceviewer.batch.failures import cannot_match
from faceviewer.batch.files import analyse_files
from faceviewer.batch.labelling import Scans, grouped
from faceviewer.batch.progress import DEFAULT_BATCH, Batch
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.gallery.file import Change, GalleryFile, NewScan, checked_name
from faceviewer.gallery.members import is_gallery_file
from faceviewer.gallery.rebuilding import template_kind
from faceviewer.packed import pack
from faceviewer.problems import Problem, Status
from faceviewer.settings import PRESETS, Settings

# Scans are saved in small groups, since each commit waits for the disk.
SAVE_EVERY_S = 1.0
SAVED_TOGETHER = 64

Outcome = Change | Literal["failed"]


@dataclass(frozen=True)
class Enrolment:
    """What became of one file.

    Attributes
    ----------
    outcome : str
        "added"; "known" if the gallery had the scan; "updated" if it had it without the present
        manual corrections; or "failed".
    enrolled_as : str or None
        Whom the gallery holds the scan under. A known scan keeps its person.
    """

    path: Path
    subject: str
    outcome: Outcome
    enrolled_as: str | None
    status: Status
    problems: tuple[Problem, ...]
    corrected: bool


def enroll(
    gallery: Path | str,
    scans: Scans,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
) -> list[Enrolment]:
    """Enrol scans in a gallery file, which is created if need be.

    If this is stopped, the scans saved so far stay enrolled, and running it again adds the rest.
    """
    if not Path(gallery).is_dir() and not is_gallery_file(gallery):
        raise FaceviewerError(
            f"{gallery} is named like a scan. The gallery comes first, such as people.gallery."
        )
    files = grouped(scans).scans
    subjects = [checked_name(file.subject) for file in files]
    kind = template_kind(settings)
    store = GalleryFile(gallery, create=True)
    enrolments: list[Enrolment] = []

    def save(results: list[ScanResult]) -> None:
        results = [_unless_ambiguous(result) for result in results]
        new = {
            r.index: NewScan(
                subjects[r.index],
                r.path.name,
                r.summary,
                pack(r.face.to_arrays()),
                {kind: pack(r.template)},
            )
            for r in results
            if r.face is not None and r.template is not None
        }
        changes: dict[int, tuple[Outcome, str | None]] = {}
        changes.update(zip(new, store.add(list(new.values())), strict=True))
        for r in results:
            outcome, enrolled_as = changes.get(r.index, ("failed", None))
            facts = (r.status, r.problems, r.summary.corrected)
            enrolments.append(Enrolment(r.path, subjects[r.index], outcome, enrolled_as, *facts))

    paths = [file.path for file in files]
    ready, saved_at = [], time.monotonic()
    results = analyse_files(
        paths, settings, batch, templates=True, faces=True, ordered=True, task="Enrolling"
    )
    for result in results:
        ready.append(result)
        if len(ready) >= SAVED_TOGETHER or time.monotonic() - saved_at >= SAVE_EVERY_S:
            save(ready)
            ready, saved_at = [], time.monotonic()
    save(ready)
    return enrolments


def _unless_ambiguous(result: ScanResult) -> ScanResult:
    """Refuse a scan that might put a bystander's face under the person's name."""
    if result.face is None or not result.face.ambiguous:
        return result
    error = CannotMatchError("The scan has several faces, and it is unclear which to enrol.")
    refusal = replace(cannot_match(error), advice="Pick one in Inspect, then enrol it again.")
    return replace(result, template=None, refusal=refusal)
