"""The work on one file: read it, analyse it and describe it, unless the cache has the answer.

This may run on another machine, so it writes nothing and is given all that it needs.
"""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from faceviewer.analysis import analyse
from faceviewer.batch.cache import Cache
from faceviewer.batch.failures import cannot_match, problem_of
from faceviewer.batch.summary import ScanSummary
from faceviewer.correction_store import scan_key
from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.errors import CannotMatchError, FaceviewerError
from faceviewer.face import Face
from faceviewer.io import read_scan
from faceviewer.packed import pack, unpack
from faceviewer.problems import Problem, Status, overall_status
from faceviewer.scan import Scan
from faceviewer.settings import Settings

if TYPE_CHECKING:
    from faceviewer.matching import Template


@dataclass(frozen=True, eq=False)
class ScanResult:
    """What a batch made of one file.

    Attributes
    ----------
    index : int
        The file's place among those given.
    face, template
        Only if asked for, and None for a failed scan.
    refusal : Problem or None
        Why the matcher could not describe a scan that was analysed.
    """

    index: int
    path: Path
    summary: ScanSummary
    face: Face | None = None
    template: Template | None = field(default=None, repr=False)
    refusal: Problem | None = None

    @property
    def problems(self) -> tuple[Problem, ...]:
        return self.summary.problems + ((self.refusal,) if self.refusal else ())

    @property
    def status(self) -> Status:
        return overall_status(self.problems)


class Content(NamedTuple):
    """A scan's key, and a digest of all that its analysis depends on."""

    key: str
    digest: str


@dataclass(frozen=True)
class Request:
    """What is wanted of every file. `template_fingerprint` is None if no template is."""

    settings: Settings
    fingerprint: str
    template_fingerprint: str | None
    wants_face: bool
    corrections: Mapping[str, Corrections | FaceviewerError]
    cache: Cache | None

    def corrections_of(self, content: Content) -> Corrections:
        corrections = self.corrections.get(content.key, NO_CORRECTIONS)
        if isinstance(corrections, FaceviewerError):
            raise corrections
        return corrections

    def entry(self, content: Content, part: str) -> str:
        """Name a part of a scan's result in the cache."""
        matcher = self.template_fingerprint if part == "template" else ""
        made_by = (content.digest, self.corrections_of(content), self.fingerprint, matcher)
        return f"{content.key}-{digest_of(made_by)}.{part}"

    def is_cached(self, content: Content) -> bool:
        """Tell, without reading it, whether the cache seems to hold all that is wanted."""
        if self.cache is None or isinstance(self.corrections.get(content.key), FaceviewerError):
            return False
        part = "template" if self.template_fingerprint else "face" if self.wants_face else "summary"
        return any(self.cache.has(self.entry(content, p)) for p in (part, "failure"))

    def stored(self, content: Content, part: str) -> bytes:
        """Read a part from the cache. Raises ValueError if it is not there."""
        data = self.cache.read(self.entry(content, part)) if self.cache else None
        if data is None:
            raise ValueError(f"No {part} is cached.")
        return data


@dataclass(frozen=True)
class Job:
    """One file. `content` is known if the cache has met the file as it is now."""

    request: Request
    index: int
    path: Path
    stamp: str | None
    content: Content | None


@dataclass(frozen=True)
class Outcome:
    """A result, and what the cache should keep of it."""

    result: ScanResult
    content: Content | None = None
    blobs: dict[str, bytes] = field(default_factory=dict)


def examine(job: Job) -> Outcome:
    """Do one job. Whatever goes wrong becomes a problem of that scan."""
    try:
        return _examine(job)
    except Exception as error:
        return Outcome(failed(job, problem_of(error, job.path)))


def failed(job: Job, problem: Problem) -> ScanResult:
    return ScanResult(job.index, job.path, ScanSummary("", (problem,)))


def recall(job: Job, content: Content, with_template: bool = True) -> ScanResult | None:
    """Return the result if the cache has all of it; the face stands in for a missing template."""
    request, face, template = job.request, None, None
    with contextlib.suppress(ValueError, KeyError, TypeError, FaceviewerError):
        summary = ScanSummary.from_bytes(request.stored(content, "summary"))
        if summary.status is not Status.FAILED:
            if request.template_fingerprint and with_template:
                template = unpack(request.stored(content, "template"))
            if request.wants_face or not with_template:
                face = Face.from_arrays(unpack(request.stored(content, "face")))
        return ScanResult(job.index, job.path, summary, face, template)
    return None


def digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def _examine(job: Job) -> Outcome:
    request, content, scan = job.request, job.content, None
    if content is None:
        scan = read_scan(job.path)
        content = _content_of(scan)
    if whole := recall(job, content):
        return Outcome(whole, content)

    parts = {}
    result = recall(job, content, with_template=False)
    if result is None:
        if scan is None:
            return _examine(replace(job, content=None))
        analysis = analyse(scan, request.settings, request.corrections_of(content))
        face = None if analysis.status is Status.FAILED else Face.of(analysis)
        result = ScanResult(job.index, job.path, ScanSummary.of(analysis, content.key), face)
        if request.cache:
            parts["summary"] = result.summary.to_bytes()
            parts |= {"failure": b""} if face is None else {"face": pack(face.to_arrays())}

    if request.template_fingerprint and result.face is not None:
        from faceviewer.matching import get_matcher

        try:
            template = get_matcher(request.settings).describe(result.face)
            result, parts["template"] = replace(result, template=template), pack(template)
        except CannotMatchError as error:
            result = replace(result, refusal=cannot_match(error))
    blobs = {request.entry(content, part): data for part, data in parts.items()}
    return Outcome(result if request.wants_face else replace(result, face=None), content, blobs)


def _content_of(scan: Scan) -> Content:
    digest = hashlib.sha256(str(scan.units).encode())
    for array in (scan.points, scan.triangles):
        digest.update(np.ravel(array).data)
    return Content(scan_key(scan), digest.hexdigest()[:32])
