"""Add scan files to a gallery file."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Literal

from faceviewer.batch.examine import ScanResult
from faceviewer.batch.failures import cannot_match
from faceviewer.batch.files import analyse_files
from faceviewer.batch.labelling import Scans, grouped
from faceviewer.batch.progress import DEFAULT_BATCH, Batch
from faceviewer.corrections import NO_CORRECTIONS
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.gallery.contradictions import Contradiction, CrossCheck, checking_settings
from faceviewer.gallery.file import Change, GalleryFile, NewScan, checked_name
from faceviewer.gallery.members import Entry, entries_of_gallery, is_gallery_file
from faceviewer.gallery.rebuilding import template_kind
from faceviewer.matching import Template, get_matcher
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
        "added"; "known" if the gallery had the scan; "updated" if it had it with other manual
        corrections; "held" if it was held back for its `contradiction`; or "failed".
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
    contradiction: Contradiction | None = None


def enroll(
    gallery: Path | str,
    scans: Scans,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    *,
    confirmed: bool = False,
) -> list[Enrolment]:
    """Enrol scans in a gallery file, which is created if need be.

    A scan whose face contradicts its name is held back, unless the names are `confirmed`. If this
    is stopped, the scans saved so far stay enrolled, and running it again adds the rest.
    """
    if not Path(gallery).is_dir() and not is_gallery_file(gallery):
        raise FaceviewerError(
            f"{gallery} is named like a scan. The gallery comes first, such as people.gallery."
        )
    files = grouped(scans).scans
    subjects = [checked_name(file.subject) for file in files]
    firsts = {subject: place for place, subject in reversed(list(enumerate(subjects)))}
    order = sorted(range(len(files)), key=lambda place: firsts[subjects[place]])
    enroller = _Enroller(GalleryFile(gallery, create=True), settings, batch, confirmed)
    paths = [files[place].path for place in order]
    results = analyse_files(
        paths, settings, batch, templates=True, faces=True, ordered=True, task="Enrolling"
    )
    for subject, theirs in groupby(results, lambda result: subjects[order[result.index]]):
        while some := list(islice(theirs, SAVED_TOGETHER)):
            enroller.take(subject, [_unless_ambiguous(result) for result in some])
    enroller.save()
    return [each for _, each in sorted(zip(order, enroller.done, strict=True), key=itemgetter(0))]


class _Enroller:
    """Checks one person's scans at a time, and saves them in groups."""

    def __init__(
        self, store: GalleryFile, settings: Settings, batch: Batch, confirmed: bool
    ) -> None:
        self.done: list[Enrolment] = []
        self._store, self._confirmed = store, confirmed
        self._checking = checking_settings(settings)
        self._kind, self._checking_kind = template_kind(settings), template_kind(self._checking)
        enrolled = [] if confirmed else entries_of_gallery(store.path, self._checking, batch)
        self._keys, self._cross_check = {entry.key for entry in enrolled}, CrossCheck(enrolled)
        self._waiting: list[tuple[Enrolment, NewScan | None]] = []
        self._saved_at = time.monotonic()

    def take(self, subject: str, results: list[ScanResult]) -> None:
        entries = {
            r: Entry(subject, r.path.name, r.summary.key, False, path=r.path, template=template)
            for r in results
            if r.summary.key not in self._keys and (template := self._checking_template(r))
        }
        held = {found.scan: found for found in self._cross_check.check([*entries.values()])}
        self._cross_check.accept([entry for entry in entries.values() if entry not in held])
        for r in results:
            entry, new = entries.get(r), None
            found = held.get(entry) if entry else None
            if r.face is not None and r.template is not None:
                templates = {self._kind: pack(r.template)}
                if entry and entry.template:
                    templates[self._checking_kind] = pack(entry.template)
                corrected, face = r.face.corrections != NO_CORRECTIONS, pack(r.face.to_arrays())
                new = NewScan(
                    subject, r.path.name, r.summary, face, templates, corrected, bool(found)
                )
            facts = (r.status, r.problems, r.summary.corrected, found)
            self._waiting.append((Enrolment(r.path, subject, "failed", None, *facts), new))
        is_due = time.monotonic() - self._saved_at >= SAVE_EVERY_S
        if is_due or len(self._waiting) >= SAVED_TOGETHER:
            self.save()

    def save(self) -> None:
        changes = iter(self._store.add([new for _, new in self._waiting if new]))
        for enrolment, new in self._waiting:
            outcome, enrolled_as = next(changes) if new else (enrolment.outcome, None)
            found = enrolment.contradiction if outcome == "held" else None
            self.done.append(
                replace(enrolment, outcome=outcome, enrolled_as=enrolled_as, contradiction=found)
            )
        self._waiting, self._saved_at = [], time.monotonic()

    def _checking_template(self, result: ScanResult) -> Template | None:
        if self._confirmed or result.face is None or result.template is None:
            return None
        if self._checking_kind == self._kind:
            return result.template
        try:
            return get_matcher(self._checking).describe(result.face.rebuilt(self._checking))
        except CannotMatchError:
            return None


def _unless_ambiguous(result: ScanResult) -> ScanResult:
    """Refuse a scan that might put a bystander's face under the person's name."""
    if result.face is None or not result.face.ambiguous:
        return result
    error = CannotMatchError("The scan has several faces, and it is unclear which to enrol.")
    refusal = replace(cannot_match(error), advice="Pick one in Inspect, then enrol it again.")
    return replace(result, template=None, refusal=refusal)
