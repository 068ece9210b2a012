"""People enrolled from a live camera. They are held in memory only."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.gallery.contradictions import checking_settings
from faceviewer.gallery.file import checked_name
from faceviewer.gallery.search import OpenGallery
from faceviewer.matching.evidence import log_ratio_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Template
from faceviewer.matching.recogniser import Identification, Outcome, Recogniser
from faceviewer.pipeline.live import Moment
from faceviewer.pipeline.source import analyse
from faceviewer.pipeline.stored import face_under

MIN_NAMED_FRAMES = 5
MIN_ENROLLED_FRAMES, MIN_ENROLLED_COVERAGE = 20, 0.6
UNCLEAR = "It is unclear which face is meant. Try one person at a time."
MAX_EVIDENCE = 100.0  # stands for a distance of zero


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
            raise CannotMatchError(UNCLEAR)
        if face.doubtful:
            raise CannotMatchError("The face was not fitted for sure. Uncover it, and try again.")
        return cls(name, analysis, face)


def readiness(moment: Moment) -> float:
    """Return how near the person in view is to being seen well enough to enrol, from 0 to 1."""
    return min(moment.frames / MIN_ENROLLED_FRAMES, moment.coverage / MIN_ENROLLED_COVERAGE, 1)


def evidence_of(found: Identification) -> float | None:
    """Return the evidence for the best candidate, where 1 is the least that can name them.

    It is the log-likelihood ratio over its threshold, so below 0 it speaks against them; or,
    if the matcher gives none, the threshold over the distance. None if there is no threshold.
    """
    if not found.candidates or found.threshold <= 0:
        return None
    distance = found.candidates[0].distance
    if found.likelihood_ratio is None:
        return found.threshold / max(distance, found.threshold / MAX_EVIDENCE)
    return float(log_ratio_of(distance) / log_ratio_of(found.threshold))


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

    Attributes
    ----------
    people : tuple of str
        Everyone who can be named.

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
        self.visitors, self.gallery = tuple(visitors), gallery
        on_file = gallery.people if gallery else ()
        self.people = tuple(dict.fromkeys([*on_file, *(visitor.name for visitor in visitors)]))

    @cached_property
    def recogniser(self) -> Recogniser:
        """Raises `CannotMatchError` if there is nobody, or the matcher cannot work on them."""
        if self.gallery and not self.visitors:
            return self.gallery.recogniser
        entries = self.gallery.entries if self.gallery else ()
        known = [(entry.template, entry.subject) for entry in entries if entry.template]
        known += [(self._describe(visitor.face), visitor.name) for visitor in self.visitors]
        return Recogniser(self.settings, [t for t, _ in known], [name for _, name in known])

    @cached_property
    def trouble(self) -> str:
        """Why nobody can be named, if that is so. Asking also prepares the first search."""
        if not self.people:
            return "Nobody is enrolled yet."
        try:
            self.recogniser.limits  # noqa: B018
        except CannotMatchError as error:
            return str(error)
        return ""

    def identify(self, moment: Moment) -> Identification | None:
        """Search for the person in view; None until a few frames of them have made a face.

        Raises `CannotMatchError` with the `trouble`, or if the matcher cannot use this face.
        """
        if self.trouble:
            raise CannotMatchError(self.trouble)
        scan = moment.fused_scan() if moment.frames >= MIN_NAMED_FRAMES else None
        if scan is None:
            return None
        try:
            face = Face.of(analyse(scan, self.settings))
        except CannotMatchError:
            return None
        return self.recogniser.identify(self._describe(face))

    def check_name(self, name: str) -> str:
        """Return a new visitor's name as it is kept, or refuse one that is in use."""
        name = checked_name(name)
        if name.casefold() in map(str.casefold, self.people):
            raise CannotMatchError("That name is taken. Choose another.")
        return name

    def check(self, visitor: Visitor) -> None:
        """Refuse a new visitor whose name is taken, or whose face is enrolled already."""
        self.check_name(visitor.name)
        checking = checking_settings(self.settings)
        # Most matchers cannot tell with so few people, so the gallery's checker is asked too.
        others = [Reception(self.visitors, None, checking)] * (checking != self.settings)
        if any(reception._knows(visitor.face) for reception in (self, *others)):
            raise CannotMatchError("This person is enrolled already.")

    def _knows(self, face: Face) -> bool:
        """A face that is tied between two people gets no name, but is no newcomer's either."""
        try:
            found = self.recogniser.identify(self._describe(face))
        except CannotMatchError:
            return False
        return found.outcome is Outcome.MATCH or found.is_tied

    def _describe(self, face: Face) -> Template:
        return get_matcher(self.settings).describe(face_under(face, self.settings))
