"""A gallery's scans with their templates, whether from a gallery file or from scan files."""

from __future__ import annotations

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from faceviewer.analysis.face import Face, analysis_fingerprint
from faceviewer.core.errors import CannotMatchError, FaceviewerError
from faceviewer.core.settings import Settings
from faceviewer.datasets.grouping import Scans, grouped
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.file import GalleryFile
from faceviewer.io.clip_files import is_clip
from faceviewer.io.reading import READERS, suffix_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.pipeline.batch import analyse_files, templates_under
from faceviewer.pipeline.examine import digest_of
from faceviewer.pipeline.progress import Batch
from faceviewer.pipeline.result import ScanResult
from faceviewer.storage.packed import pack, unpack

SAVED_TOGETHER = 200


def is_gallery_file(source: object) -> bool:
    """Tell whether a GALLERY argument is meant as a gallery file, rather than as scans."""
    if not isinstance(source, str | os.PathLike) or Path(source).is_dir() or is_clip(source):
        return False
    return suffix_of(Path(source)) == ".gallery" or suffix_of(Path(source)) not in READERS


def template_kind(settings: Settings) -> str:
    """Name all that a stored template depends on; empty for a plug-in's, which is never stored."""
    made_by = analysis_fingerprint(settings), get_matcher(settings).fingerprint
    return "" if settings.has_outside_code else digest_of(made_by)


def face_of(scan: LabelledScan, settings: Settings) -> Face:
    """Fetch a scan's face, to draw it or to explain a match. A result's is as it was analysed."""
    corrections = scan.corrected or not isinstance(scan, ScanResult)
    if scan.id is not None:
        return GalleryFile(scan.path).face(scan.id, settings, corrections)
    (result,) = analyse_files([scan.path], settings, Batch(corrections=corrections), faces=True)
    if result.face is None:
        raise CannotMatchError(result.reason)
    return result.face


def entries_of(
    source: Scans, settings: Settings, batch: Batch, loaded: Iterable[ScanResult] = ()
) -> list[ScanResult]:
    """Load a gallery file, or analyse a folder or a list of labelled scans."""
    if isinstance(source, str | Path) and is_gallery_file(source):
        return entries_of_gallery(Path(source), settings, batch, loaded)
    return entries_of_files(grouped(source).scans, settings, batch, "Reading the gallery")


def entries_of_files(
    scans: Sequence[LabelledScan], settings: Settings, batch: Batch, task: str = "Analysing scans"
) -> list[ScanResult]:
    """Analyse and describe scan files, each file once however often it is listed."""
    paths = dict.fromkeys(scan.path for scan in scans)
    return _labelled_as(scans, analyse_files(paths, settings, batch, templates=True, task=task))


def entries_of_files_under(
    scans: Sequence[LabelledScan], variants: Sequence[Settings], batch: Batch
) -> list[list[ScanResult]]:
    """Return `entries_of_files` for each of several settings, sharing the stages that they can."""
    files = list({scan.path: scan for scan in scans}.values())
    return [_labelled_as(scans, results) for results in templates_under(files, variants, batch)]


def entries_of_gallery_under(
    path: Path, variants: Sequence[Settings], batch: Batch
) -> list[list[ScanResult]]:
    """Likewise for a gallery file. Nothing is stored, which would push out its own templates."""
    gallery = GalleryFile(path)
    return [
        [_enrolled(built, built.template) for built in results]
        for results in templates_under(gallery.scans(), variants, batch, gallery.packed_face)
    ]


def _enrolled(scan: LabelledScan, template: Template | None) -> ScanResult:
    in_force = template is not None and bool(template["corrected"])
    return ScanResult.of(scan, template=template, corrected=in_force)


def _labelled_as(scans: Sequence[LabelledScan], found: Iterable[ScanResult]) -> list[ScanResult]:
    results = {result.path: result for result in found}
    return [
        replace(results[s.path], subject=s.subject, role=s.role, conditions=s.conditions)
        for s in scans
    ]


def entries_of_gallery(
    path: Path, settings: Settings, batch: Batch, loaded: Iterable[ScanResult] = ()
) -> list[ScanResult]:
    """Load a gallery file's templates in bulk. Missing ones are built and stored.

    Those of entries that were `loaded` before, under the same settings, are not read again.
    """
    gallery, kind, matcher = GalleryFile(path), template_kind(settings), get_matcher(settings)
    scans, at_hand = gallery.scans(), {_enrolment(entry): entry.template for entry in loaded}
    kinds = {s.id: kind + " plain" * (s.corrected and not batch.corrections) for s in scans}
    packed = cache(lambda each: gallery.packed_templates(each) if kind else {})
    entries: dict[int | None, ScanResult] = {}
    for scan in scans:
        with contextlib.suppress(KeyError, ValueError):
            template = at_hand.get(_enrolment(scan))
            if not template or template["corrected"] != (scan.corrected and batch.corrections):
                template = unpack(packed(kinds[scan.id])[scan.id])
            entries[scan.id] = _enrolled(scan, template)
    missing = [scan for scan in scans if scan.id not in entries]
    unsaved: dict[str, dict[int | None, bytes]] = defaultdict(dict)
    task, faces = "Rebuilding templates", gallery.packed_face
    try:
        for built in analyse_files(
            missing, settings, batch, templates=True, task=task, stored_face=faces
        ):
            template = matcher.compacted(built.template) if built.template else None
            entries[built.id] = _enrolled(built, template)
            if kind and template:
                unsaved[kinds[built.id]][built.id] = pack(template)
            if len(unsaved[kind]) >= SAVED_TOGETHER:
                _save(gallery, unsaved)
    finally:
        _save(gallery, unsaved)
    return [entries[scan.id] for scan in scans]


def _enrolment(scan: LabelledScan) -> tuple[object, ...]:
    """What stays the same for as long as an enrolled scan's face does."""
    return scan.id, scan.key, scan.enrolled_at


def _save(gallery: GalleryFile, by_kind: dict[str, dict[int | None, bytes]]) -> None:
    # A gallery on a read-only or full disk can still be searched.
    with contextlib.suppress(FaceviewerError):
        for kind, templates in by_kind.items():
            if templates:
                gallery.keep_templates(kind, templates)
    by_kind.clear()
