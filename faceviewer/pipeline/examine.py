"""The work on one scan of a batch: analyse and describe it, unless the cache has the answer.

This may run on another machine, so it writes nothing and is given all that it needs.
"""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.colours import colour_parts
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import Cancelled, FaceviewerError
from faceviewer.core.problems import Cause, Status
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.matching.function import get_matcher
from faceviewer.pipeline.result import ScanResult, problem_of
from faceviewer.pipeline.source import Resumer, remarks_on
from faceviewer.pipeline.stored import restore_face
from faceviewer.pipeline.summary import ScanSummary
from faceviewer.storage.cache import Cache
from faceviewer.storage.packed import pack, unpack


class Content(NamedTuple):
    """A scan's key, and a digest of all that its analysis depends on."""

    key: str
    digest: str


@dataclass(frozen=True)
class Request:
    """What is wanted of every scan.

    Attributes
    ----------
    fingerprint, template_fingerprint : str
        Name the code and settings behind a face and a template; the second is empty if templates
        are not to be cached.
    corrections : dict or None
        By key, the saved corrections or why they cannot be read. None to use none at all.
    """

    settings: Settings
    fingerprint: str
    template_fingerprint: str
    wants_template: bool
    wants_face: bool
    corrections: Mapping[str, Corrections | FaceviewerError] | None
    cache: Cache | None

    def corrections_of(self, key: str) -> Corrections:
        corrections = (self.corrections or {}).get(key, NO_CORRECTIONS)
        if isinstance(corrections, FaceviewerError):
            raise corrections
        return corrections

    def entry(self, content: Content, part: str) -> str:
        """Name a part of a scan's result in the cache."""
        matcher = self.template_fingerprint if part == "template" else ""
        made_by = (content.digest, self.corrections_of(content.key), self.fingerprint, matcher)
        return f"{content.key}-{digest_of(made_by)}.{part}"

    def is_cached(self, content: Content) -> bool:
        """Tell, without reading it, whether the cache seems to hold all that is wanted."""
        is_unreadable = isinstance((self.corrections or {}).get(content.key), FaceviewerError)
        if self.cache is None or is_unreadable:
            return False
        part = "template" if self.wants_template else "face" if self.wants_face else "summary"
        return any(self.cache.has(self.entry(content, p)) for p in (part, "failure"))

    def stored(self, content: Content, part: str) -> bytes:
        """Read a part from the cache. Raises ValueError if it is not there."""
        data = self.cache.read(self.entry(content, part)) if self.cache else None
        if data is None:
            raise ValueError(f"No {part} is cached.")
        return data


@dataclass(frozen=True)
class ScanTask:
    """One scan of a batch.

    Attributes
    ----------
    stamp, content
        Name the file as it is now, and what it holds if the cache has met it so.
    stored_face : bytes or None
        Of an enrolled scan.
    action : callable or None
        Work that needs the whole analysis, which is too large to cache or send back.
    """

    request: Request
    result: ScanResult
    stamp: str | None = None
    content: Content | None = None
    stored_face: bytes | None = None
    action: Callable[[Analysis], object] | None = None


@dataclass(frozen=True)
class TaskOutput:
    """A result, and what the cache should keep of it.

    `has_far_colour` says that the content may change with a file outside the scan's folder.
    """

    result: ScanResult
    content: Content | None = None
    blobs: dict[str, bytes] = field(default_factory=dict)
    has_far_colour: bool = False


def examine_each(tasks: list[ScanTask]) -> list[TaskOutput]:
    """Do several tasks on one scan, which share the stages that their settings agree on."""
    resumer = Resumer()
    return [examine(task, resumer) for task in tasks]


def examine(task: ScanTask, resumer: Resumer | None = None) -> TaskOutput:
    """Do one task. Whatever goes wrong becomes a problem of that scan."""
    request, parts = task.request, dict[str, bytes]()
    result, content, has_far_colour, resumer = task.result, None, False, resumer or Resumer()
    try:
        result, content = _analysed(task, parts, resumer)
        if request.settings.reads_colour and content not in (None, task.content):
            has_far_colour = _has_far_colour(resumer.read(result.path))
        if request.wants_template and result.template is None and result.face is not None:
            template = get_matcher(request.settings).describe(result.face)
            result = replace(result, template=template)
            parts |= {"template": pack(template)} if request.template_fingerprint else {}
    except Cancelled:
        raise
    except Exception as error:
        result = result.failing(problem_of(error, result.path))
    blobs = {request.entry(content, part): data for part, data in parts.items()} if content else {}
    result = result if request.wants_face else replace(result, face=None)
    return TaskOutput(result, content, blobs, has_far_colour)


def recall(task: ScanTask, content: Content, with_template: bool = True) -> ScanResult | None:
    """Return the result if the cache has all of it; the face stands in for a missing template."""
    request, face, template = task.request, None, None
    with contextlib.suppress(ValueError, KeyError, TypeError, FaceviewerError):
        summary = ScanSummary.from_bytes(request.stored(content, "summary"))
        if summary.status is not Status.FAILED:
            if request.wants_template and with_template:
                template = unpack(request.stored(content, "template"))
            if request.wants_face or not with_template:
                face = Face.from_arrays(unpack(request.stored(content, "face")))
        # Remarks belong to a file and its folder, not to the points that the cache knows it by.
        problems = tuple(p for p in summary.problems if p.cause is not Cause.INCOMPLETE_FILES)
        summary = replace(summary, problems=problems + remarks_on(task.result.path))
        return ScanResult.of(task.result, summary, face=face, template=template)
    return None


def digest_of(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]


def _analysed(
    task: ScanTask, parts: dict[str, bytes], resumer: Resumer
) -> tuple[ScanResult, Content | None]:
    """Return a result with its face. What the cache should keep of it is added to `parts`."""
    request, result, content, scan = task.request, task.result, task.content, None
    if task.stored_face is not None:
        plain = request.corrections is None
        face = restore_face(task.stored_face, request.settings, result.corrected, plain, resumer)
        return replace(result, face=face), None
    if request.cache and content is None:
        content = _content_of(scan := resumer.read(result.path), request.settings)
    if content and (known := recall(task, content) or recall(task, content, with_template=False)):
        return known, content
    if content and scan is None:  # the file may have changed since its stamp was taken
        return _analysed(replace(task, content=None), parts, resumer)
    scan = resumer.read(result.path)
    analysis = resumer.analyse(scan, request.settings, request.corrections_of(scan.key))
    is_failed = analysis.status is Status.FAILED
    if task.action:
        brief = ScanSummary(
            analysis.scan.key, analysis.problems, corrected=bool(analysis.corrections)
        )
        return ScanResult.of(
            result, brief, value=None if is_failed else task.action(analysis)
        ), None
    has_face = not is_failed and bool(content or request.wants_face or request.wants_template)
    summary = ScanSummary.of(analysis)
    result = ScanResult.of(result, summary, face=Face.of(analysis) if has_face else None)
    if content:
        parts["summary"] = result.summary.to_bytes()
        parts |= {"face": pack(result.face.to_arrays())} if result.face else {"failure": b""}
    return result, content


def _has_far_colour(scan: Scan) -> bool:
    """A picture that a remark says is missing may yet turn up anywhere."""
    pictures = [p for p in (scan.texture.pictures if scan.texture else ()) if isinstance(p, Path)]
    return bool(scan.remarks) or any(p.parent != (scan.source or p).parent for p in pictures)


def _content_of(scan: Scan, settings: Settings) -> Content:
    digest = hashlib.sha256(str(scan.units).encode())
    if scan.capture.frames:
        digest.update(repr(scan.capture).encode())
    for part in (
        scan.points,
        scan.triangles,
        *(colour_parts(scan) if settings.reads_colour else ()),
    ):
        digest.update(part if isinstance(part, bytes) else np.ravel(part).data)
    return Content(scan.key, digest.hexdigest()[:32])
