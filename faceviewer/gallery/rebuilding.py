"""Faces and templates from what a gallery file stores, for any settings and any model."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from faceviewer.batch.examine import digest_of
from faceviewer.batch.progress import Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.face import Face, analysis_fingerprint
from faceviewer.gallery.file import GalleryFile, StoredScan
from faceviewer.matching import Template, get_matcher
from faceviewer.packed import pack, unpack
from faceviewer.settings import Settings

SAVED_TOGETHER = 200
FEW_FACES = 64
LASTING = ("points_mm", "guides_mm", "true_size")  # the arrays that every release stores


def template_kind(settings: Settings) -> str:
    """Name all that a template depends on. Only templates of one kind are ever compared."""
    return digest_of((analysis_fingerprint(settings), get_matcher(settings).fingerprint))


def face_from(packed: bytes, settings: Settings) -> Face:
    """Unpack a stored face. One from other settings or another release is analysed again."""
    try:
        arrays = unpack(packed)
        with contextlib.suppress(KeyError, TypeError, ValueError):
            if str(arrays["fingerprint"]) == analysis_fingerprint(settings):
                return Face.from_arrays(arrays)
        lasting = {name: arrays[name] for name in LASTING}
    except (ValueError, KeyError) as error:
        raise CannotMatchError(
            "The stored scan is damaged. Remove it and enrol it again."
        ) from error
    return Face.from_lasting(lasting, settings)


def load_templates(
    gallery: GalleryFile, settings: Settings, batch: Batch
) -> list[tuple[StoredScan, Template | CannotMatchError]]:
    """Return each scan's template, or why it has none. Missing ones are built and stored."""
    kind = template_kind(settings)
    stored = gallery.packed_templates(kind)
    found: dict[int, Template | CannotMatchError] = {}
    for scan, data in stored:
        if data is not None:
            with contextlib.suppress(ValueError):
                found[scan.id] = unpack(data)

    missing = [scan.id for scan, _ in stored if scan.id not in found]
    meter = Meter(batch, "Rebuilding templates", len(missing))
    unsaved: dict[int, bytes] = {}
    try:
        jobs = _jobs(gallery, missing, settings)
        for job, built in run_jobs(_build, jobs, len(missing), meter, FEW_FACES):
            if isinstance(built, bytes):
                found[job.scan_id], unsaved[job.scan_id] = unpack(built), built
            else:
                found[job.scan_id] = built or CannotMatchError("Its worker process died.")
            if len(unsaved) >= SAVED_TOGETHER:
                _save(gallery, kind, unsaved)
            meter.advance()
    finally:
        _save(gallery, kind, unsaved)
    return [(scan, found[scan.id]) for scan, _ in stored]


@dataclass(frozen=True)
class _Job:
    scan_id: int
    face: bytes
    settings: Settings


def _jobs(gallery: GalleryFile, scan_ids: list[int], settings: Settings) -> Iterator[_Job]:
    for scan_id in scan_ids:
        yield _Job(scan_id, gallery.packed_face(scan_id), settings)


def _build(job: _Job) -> bytes | CannotMatchError:
    try:
        return pack(get_matcher(job.settings).describe(face_from(job.face, job.settings)))
    except CannotMatchError as error:
        return error


def _save(gallery: GalleryFile, kind: str, templates: dict[int, bytes]) -> None:
    # A gallery on a read-only or full disk can still be searched.
    with contextlib.suppress(FaceviewerError):
        if templates:
            gallery.keep_templates(kind, templates)
    templates.clear()
