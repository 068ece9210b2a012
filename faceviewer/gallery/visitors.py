"""People enrolled from a live camera. They are held in memory only."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.gallery.file import checked_name
from faceviewer.gallery.search import OpenGallery
from faceviewer.matching.function import get_matcher
from faceviewer.matching.recogniser import Identification, Recogniser
from faceviewer.pipeline.live import Moment
from faceviewer.pipeline.source import analyse
from faceviewer.pipeline.stored import face_under

MIN_NAMED_FRAMES = 5
MIN_ENROLLED_FRAMES, MIN_ENROLLED_COVERAGE = 20, 0.6


@dataclass(frozen=True, eq=False)
class Visitor:
    """Someone's name, and the analysis of their fused scan."""

    name: str
    analysis: Analysis = field(repr=False)
    face: Face = field(repr=False)

    @classmethod
    def of(cls, name: str, moment: Moment, settings: Settings = PRESETS["default"]) -> Visitor:
        """Take the person in view. Raises `CannotMatchError` if they are not yet seen well."""
        name, scan = checked_name(name), moment.fused_scan()
        if scan is None or readiness(moment) < 1:
            raise CannotMatchError("Too little of the face has been seen. Stay, and turn slowly.")
        face = Face.of(analysis := analyse(scan, settings))
        if face.ambiguous:
            raise CannotMatchError("It is unclear which face is meant. Try one person at a time.")
        if face.doubtful:
            raise CannotMatchError("The face was not fitted for sure. Uncover it, and try again.")
        return cls(name, analysis, face)


def readiness(moment: Moment) -> float:
    """Return how near the person in view is to being seen well enough to enrol, from 0 to 1."""
    return min(moment.frames / MIN_ENROLLED_FRAMES, moment.coverage / MIN_ENROLLED_COVERAGE, 1)


class Reception:
    """Searches a gallery's people and the visitors together, for whoever is before the camera.

    Each search is of all the person's frames so far, as one scan. So the evidence grows only as
    that scan gets better; the frames' evidence is never added up.

    Parameters
    ----------
    visitors : sequence of Visitor
    gallery : OpenGallery, optional
        It is left unchanged. Its settings are used, if it is given.
    settings : Settings

    Examples
    --------
    >>> *_, moment = fv.Watcher(fv.open_clip("clip"))
    >>> fv.Reception([], fv.open_gallery("gallery")).identify(moment).match
    'Ada'
    """

    def __init__(
        self,
        visitors: Sequence[Visitor],
        gallery: OpenGallery | None = None,
        settings: Settings = PRESETS["default"],
    ) -> None:
        self.settings = gallery.settings if gallery else settings
        self._describe = get_matcher(self.settings).describe
        known = [
            (e.template, e.subject) for e in (gallery.entries if gallery else ()) if e.template
        ]
        known += [(self._describe(face_under(v.face, self.settings)), v.name) for v in visitors]
        self.recogniser = Recogniser(self.settings, [t for t, _ in known], [n for _, n in known])

    def identify(self, moment: Moment) -> Identification | None:
        """Search for the person in view; None until a few frames of them have been fused."""
        scan = moment.fused_scan() if moment.frames >= MIN_NAMED_FRAMES else None
        if scan is None:
            return None
        try:
            return self.recogniser.identify(self._describe(Face.of(analyse(scan, self.settings))))
        except CannotMatchError:
            return None

    def check(self, visitor: Visitor) -> None:
        """Refuse a new visitor whose name is someone else's, or whose face has another name."""
        face = face_under(visitor.face, self.settings)
        match = self.recogniser.identify(self._describe(face)).match
        if match not in (None, visitor.name):
            raise CannotMatchError("This person is enrolled already, under another name.")
        if match is None and visitor.name in self.recogniser.people:
            raise CannotMatchError("Someone else has that name. Choose another.")
