"""Add scans to a gallery file."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.grouping import Scans, grouped
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.contradictions import Contradiction, CrossCheck, checking_settings
from faceviewer.gallery.file import Change, GalleryFile, checked_name
from faceviewer.gallery.members import entries_of_gallery, is_gallery_file, template_kind
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.result import NO_SUMMARY, ScanResult, problem_of
from faceviewer.pipeline.stored import face_under
from faceviewer.pipeline.summary import ScanSummary

# Scans are saved in small groups, since each commit waits for the disk.
SAVE_EVERY_S = 1.0
SAVED_TOGETHER = 64
NO_COLOUR = Problem(
    Stage.MATCHING,
    Cause.INCOMPLETE_FILES,
    "It has no colour, so only its shape can be matched.",
    "Enrol a scan with a texture or vertex colours, or a depth picture with NAME.colour.png.",
    Status.OK,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Enrolment(ScanResult):
    """What became of one file.

    Attributes
    ----------
    outcome : str
        "added"; "known" if the gallery had the scan; "updated" if it had it with other manual
        corrections, or without its picture; "held" if it was held back for its `contradiction`; or
        "failed".
    enrolled_as : str or None
        Whom the gallery holds the scan under. A known scan keeps its person.
    """

    outcome: Change | Literal["failed"] = "failed"
    enrolled_as: str | None = None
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

    If this is stopped, the scans saved so far stay enrolled, and running it again adds the rest.

    Parameters
    ----------
    gallery : path
    scans : path, Grouping, or iterable of path or LabelledScan
    settings : Settings
    batch : Batch
    confirmed : bool
        Enrol even a scan whose face contradicts its name, which is otherwise held back.

    Returns
    -------
    list of Enrolment
        In the order of the scans.

    Examples
    --------
    >>> [(each.subject, each.outcome) for each in fv.enroll("people.gallery", "gallery")][:2]
    [('Ada', 'added'), ('Ben', 'added')]
    """
    _check_path(gallery)
    files = [replace(file, subject=checked_name(file.subject)) for file in grouped(scans).scans]
    firsts = {file.subject: place for place, file in reversed(list(enumerate(files)))}
    order = sorted(range(len(files)), key=lambda place: firsts[files[place].subject])
    enroller = _Enroller(gallery, settings, batch, confirmed)
    by_person = [files[place] for place in order]
    results = analyse_files(
        by_person, settings, batch, templates=True, faces=True, ordered=True, task="Enrolling"
    )
    for _, theirs in groupby(results, lambda result: result.subject):
        while some := list(islice(theirs, SAVED_TOGETHER)):
            enroller.take([replace(_unless_ambiguous(r), index=order[r.index]) for r in some])
    enroller.save()
    return sorted(enroller.done, key=lambda enrolment: enrolment.index)


def enroll_analysis(
    gallery: Path | str,
    analysis: Analysis,
    subject: str,
    batch: Batch = DEFAULT_BATCH,
    *,
    name: str = "Camera scan",
    confirmed: bool = False,
) -> Enrolment:
    """Enrol a scan that has no file, such as a camera's, with the same checks as `enroll`.

    Only the gallery file is written. Raises `CannotMatchError` if the analysis found no face.

    Parameters
    ----------
    gallery : path
    analysis : Analysis
    subject : str
        Whose it is.
    batch : Batch
    name : str
        What the gallery lists in place of a file's name.
    confirmed : bool

    Examples
    --------
    >>> fv.enroll_analysis("kept.gallery", fv.analyse("scan.ply"), "Ada").outcome
    'added'
    """
    _check_path(gallery)
    label, face = LabelledScan(Path(name), checked_name(subject)), Face.of(analysis)
    template = get_matcher(analysis.settings).describe(face)
    result = ScanResult.of(label, ScanSummary.of(analysis), face=face, template=template)
    enroller = _Enroller(gallery, analysis.settings, batch, confirmed)
    enroller.take([_unless_ambiguous(result)])
    enroller.save()
    return enroller.done[0]


def _check_path(gallery: Path | str) -> None:
    if not Path(gallery).is_dir() and not is_gallery_file(gallery):
        raise FaceviewerError(
            f"{gallery} is named like a scan. The gallery comes first, such as people.gallery."
        )


class _Enroller:
    """Checks one person's scans at a time, and saves them in groups."""

    def __init__(
        self, gallery: Path | str, settings: Settings, batch: Batch, confirmed: bool
    ) -> None:
        self.done: list[Enrolment] = []
        self._settings, self._checking = settings, checking_settings(settings)
        self._kind, self._checking_kind = template_kind(settings), template_kind(self._checking)
        self._store, self._confirmed = GalleryFile(gallery, create=True), confirmed
        enrolled = [] if confirmed else entries_of_gallery(self._store.path, self._checking, batch)
        self._keys, self._cross_check = {entry.key for entry in enrolled}, CrossCheck(enrolled)
        self._waiting: list[tuple[Enrolment, dict[str, Template]]] = []
        self._saved_at = time.monotonic()

    def take(self, results: list[ScanResult]) -> None:
        checked = {
            r.index: replace(r, template=template, face=None, summary=NO_SUMMARY)
            for r in results
            if r.key not in self._keys and (template := self._checking_template(r))
        }
        held = {found.scan.index: found for found in self._cross_check.check([*checked.values()])}
        self._cross_check.accept([entry for index, entry in checked.items() if index not in held])
        for r in map(self._remarked, results):
            kept = self._to_keep(r, checked.get(r.index))
            self._waiting.append((Enrolment.of(r, contradiction=held.get(r.index)), kept))
        is_due = time.monotonic() - self._saved_at >= SAVE_EVERY_S
        if is_due or len(self._waiting) >= SAVED_TOGETHER:
            self.save()

    def save(self) -> None:
        rows = [
            (e, templates, bool(e.contradiction)) for e, templates in self._waiting if e.template
        ]
        changes = iter(self._store.add(rows))
        for enrolment, _ in self._waiting:
            outcome, enrolled_as = (
                next(changes) if enrolment.template else (enrolment.outcome, None)
            )
            found = enrolment.contradiction if outcome == "held" else None
            light = replace(enrolment, face=None, template=None, summary=NO_SUMMARY)
            self.done.append(
                replace(light, outcome=outcome, enrolled_as=enrolled_as, contradiction=found)
            )
        self._waiting, self._saved_at = [], time.monotonic()

    def _to_keep(self, result: ScanResult, checked: ScanResult | None) -> dict[str, Template]:
        """Return its templates by kind: the matcher's, and the one that it was checked by."""
        made = {self._checking_kind: (self._checking, checked)} if checked else {}
        made[self._kind] = self._settings, result
        return {
            kind: get_matcher(settings).compacted(each.template)
            for kind, (settings, each) in made.items()
            if kind and each.template
        }

    def _remarked(self, result: ScanResult) -> ScanResult:
        lacks_colour = self._settings.reads_colour and result.face and result.face.texture is None
        return replace(result, problems=(*result.problems, NO_COLOUR)) if lacks_colour else result

    def _checking_template(self, result: ScanResult) -> Template | None:
        if self._confirmed or result.face is None or result.template is None:
            return None
        if self._checking_kind == self._kind:
            return result.template
        try:
            return get_matcher(self._checking).describe(face_under(result.face, self._checking))
        except CannotMatchError:
            return None


def _unless_ambiguous(result: ScanResult) -> ScanResult:
    """Refuse a scan that might put a bystander's face under the person's name."""
    if result.face is None or not result.face.ambiguous:
        return result
    error = CannotMatchError("The scan has several faces, and it is unclear which to enrol.")
    advice = "Pick one in Inspect, then enrol it again."
    return result.failing(replace(problem_of(error, result.path), advice=advice))
