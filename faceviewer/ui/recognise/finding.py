"""One search of the gallery, and its verdict. It touches no widget, so it runs in a job."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from faceviewer.errors import CannotMatchError

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis
    from faceviewer.face import Face
    from faceviewer.gallery import Entry, OpenGallery
    from faceviewer.matching import Candidate, Identification


@dataclass(frozen=True, eq=False)
class Finding:
    """What `gallery` made of a scan. One that could not be matched has only a `refusal`."""

    analysis: Analysis
    gallery: OpenGallery
    face: Face | None = None
    identification: Identification | None = None
    refusal: str = ""
    is_enrolled: bool = False  # this very scan is in the gallery

    @property
    def match(self) -> str | None:
        return self.identification.match if self.identification else None

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return self.identification.candidates if self.identification else ()

    def entry(self, rank: int) -> Entry:
        """Return the nearest scan of `candidates[rank]`."""
        return self.gallery.entries[self.candidates[rank].scan]


@dataclass(frozen=True)
class Verdict:
    """`tone` is a field of `Colours`."""

    icon: str
    tone: str
    headline: str
    detail: str


def find(gallery: OpenGallery, analysis: Analysis, key: str = "") -> Finding:
    """Search for a scan that was analysed under the gallery's settings."""
    from faceviewer.face import Face

    try:
        face = Face.of(analysis)
        identification = gallery.identify(face)
    except CannotMatchError as error:
        return Finding(analysis, gallery, refusal=str(error))
    is_enrolled = any(entry.key == key for entry in gallery.entries)
    return Finding(analysis, gallery, face, identification, is_enrolled=is_enrolled)


def verdict_of(finding: Finding) -> Verdict:
    if finding.identification is None:
        return Verdict("circle-x", "failed", "Cannot be matched", finding.refusal)
    detail = finding.identification.verdict.removeprefix("No match: ")
    detail = detail[:1].upper() + detail[1:]
    if finding.is_enrolled:
        detail += " This very scan is in the gallery."
    if finding.match is None:
        return Verdict("circle-minus", "warning", "No match", detail)
    return Verdict("circle-check", "ok", finding.match, detail)
