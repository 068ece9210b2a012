"""Faces and templates from what a gallery file stores, for any settings and any model."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from faceviewer.batch.examine import digest_of
from faceviewer.batch.progress import Batch, Meter
from faceviewer.batch.runner import run_jobs
from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.face import Face, analysis_fingerprint
from faceviewer.gallery.file import GalleryFile, StoredScan
from faceviewer.geometry import angles_of, rotation_in
from faceviewer.matching import Template, get_matcher
from faceviewer.packed import pack, unpack
from faceviewer.settings import Settings

SAVED_TOGETHER = 200
FEW_FACES = 64
LASTING = {"points_mm", "guides_mm", "true_size"}  # the arrays that every release stores


def template_kind(settings: Settings) -> str:
    """Name all that a template depends on. Only templates of one kind are ever compared."""
    return digest_of((analysis_fingerprint(settings), get_matcher(settings).fingerprint))


def face_from(packed: bytes, settings: Settings, corrected: bool, plain: bool = False) -> Face:
    """Unpack a stored face. One from other settings or another release is analysed again.

    `corrected` is the gallery's word that it has manual corrections; `plain` leaves them out.
    """
    try:
        arrays = unpack(packed)
        with contextlib.suppress(KeyError, TypeError, ValueError):
            is_current = str(arrays["fingerprint"]) == analysis_fingerprint(settings)
            if is_current and not (corrected and plain):
                return Face.from_arrays(arrays)
        if not arrays.keys() >= LASTING:
            raise KeyError(LASTING)
        corrections = _corrections_in(arrays) if corrected and not plain else NO_CORRECTIONS
    except (ValueError, KeyError, TypeError) as error:
        raise CannotMatchError(
            "The stored scan is damaged. Remove it and enrol it again."
        ) from error
    return Face.from_lasting(arrays, settings, corrections)


def _corrections_in(arrays: Mapping[str, np.ndarray]) -> Corrections:
    """Read a face's corrections. The first release stored only their result, which is pinned."""
    if "corrections" in arrays:
        return Corrections.from_json(arrays["corrections"].item())
    petals_mm, (centre_mm, petal_mm) = arrays["keypoints_mm"][1:], arrays["radii_mm"].tolist()
    found = {n: point for n, point in enumerate(petals_mm.tolist(), 2) if np.isfinite(point).all()}
    depth_mm = round(-float(np.median([z for *_, z in found.values()])), 2) if found else None
    return Corrections(
        nose_tip=(0.0, 0.0, 0.0),
        nudge_deg=angles_of(rotation_in(arrays["from_model"])),
        keypoints=tuple(
            (n, (x, y)) for n, (x, y, z) in found.items() if abs(z + (depth_mm or 0)) > 0.02
        ),
        iso_depth_mm=depth_mm,
        centre_radius_mm=centre_mm,
        petal_radius_mm=petal_mm,
        made_under=Settings().pose_method,
    )


def load_templates(
    gallery: GalleryFile, settings: Settings, batch: Batch
) -> list[tuple[StoredScan, Template | CannotMatchError]]:
    """Return each scan's template, or why it has none. Missing ones are built and stored."""
    kind = template_kind(settings)
    stored = gallery.packed_templates(kind)
    kinds = {scan.id: kind for scan, _ in stored}
    if not batch.corrections and any(scan.corrected for scan, _ in stored):
        plain = {s.id: data for s, data in gallery.packed_templates(f"{kind} plain") if s.corrected}
        kinds |= dict.fromkeys(plain, f"{kind} plain")
        stored = [(scan, plain.get(scan.id, data)) for scan, data in stored]
    found: dict[int, Template | CannotMatchError] = {}
    for scan, data in stored:
        if data is not None:
            with contextlib.suppress(ValueError):
                found[scan.id] = unpack(data)

    missing = [scan for scan, _ in stored if scan.id not in found]
    meter = Meter(batch, "Rebuilding templates", len(missing))
    unsaved: dict[str, dict[int, bytes]] = defaultdict(dict)
    try:
        jobs = (
            _Job(s, gallery.packed_face(s.id), settings, not batch.corrections) for s in missing
        )
        for job, built in run_jobs(_build, jobs, len(missing), meter, FEW_FACES):
            number = job.scan.id
            if isinstance(built, bytes):
                found[number], unsaved[kinds[number]][number] = unpack(built), built
            else:
                found[number] = built or CannotMatchError("Its worker process died.")
            if len(unsaved[kind]) >= SAVED_TOGETHER:
                _save(gallery, unsaved)
            meter.advance()
    finally:
        _save(gallery, unsaved)
    return [(scan, found[scan.id]) for scan, _ in stored]


@dataclass(frozen=True)
class _Job:
    scan: StoredScan
    face: bytes
    settings: Settings
    plain: bool


def _build(job: _Job) -> bytes | CannotMatchError:
    try:
        face = face_from(job.face, job.settings, job.scan.corrected, job.plain)
        return pack(get_matcher(job.settings).describe(face))
    except CannotMatchError as error:
        return error


def _save(gallery: GalleryFile, by_kind: dict[str, dict[int, bytes]]) -> None:
    # A gallery on a read-only or full disk can still be searched.
    with contextlib.suppress(FaceviewerError):
        for kind, templates in by_kind.items():
            if templates:
                gallery.keep_templates(kind, templates)
    by_kind.clear()
