"""One search of the gallery. It touches no widget, so it runs in a job."""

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

    @property
    def is_doubtful(self) -> bool:
        return self.face is not None and self.face.doubtful

    @property
    def votes(self) -> dict[str, str]:
        """Each classifier's choice of person, for a matcher that votes."""
        return self.identification.scores.votes if self.identification else {}

    def scores_of(self, subject: str, kind: str) -> dict[str, float]:
        """Return a person's distance in each "region", or to each "classifier", of the matcher."""
        scan = next((c.scan for c in self.candidates if c.subject == subject), None)
        if self.identification is None or scan is None:
            return {}
        return {
            name.removeprefix(f"{kind}/"): float(distances[scan])
            for name, distances in self.identification.scores.parts.items()
            if name.startswith(f"{kind}/")
        }

    def entry(self, rank: int) -> Entry:
        """Return the nearest scan of `candidates[rank]`."""
        return self.gallery.entries[self.candidates[rank].scan]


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
