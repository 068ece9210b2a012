"""Enrols a scan that has no file. It touches no widget, so it runs in a job."""

from __future__ import annotations

from pathlib import Path

from faceviewer.analysis.face import Face
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.enrolment import Enrolment, _Enroller, _unless_ambiguous
from faceviewer.gallery.file import checked_name
from faceviewer.matching.function import get_matcher
from faceviewer.pipeline.progress import Batch
from faceviewer.pipeline.result import ScanResult
from faceviewer.pipeline.summary import ScanSummary
from faceviewer.ui.state.open_scan import OpenScan


def enroll_kept(
    gallery: Path, kept: OpenScan, subject: str, batch: Batch, confirmed: bool
) -> list[Enrolment]:
    """Do as `enroll` does, with the same checks. Only the gallery file is written."""
    analysis, face = kept.analysis, Face.of(kept.analysis)
    label = LabelledScan(kept.path, checked_name(subject))
    template = get_matcher(analysis.settings).describe(face)
    result = ScanResult.of(label, ScanSummary.of(analysis), face=face, template=template)
    enroller = _Enroller(gallery, analysis.settings, batch, confirmed)
    enroller.take([_unless_ambiguous(result)])
    enroller.save()
    return enroller.done
