"""Any two scans, with no gallery: how their surfaces differ, and whether they show one person."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from faceviewer.analysis.difference import SurfaceDifference, surface_difference
from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.display import html_of
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.problems import casts_doubt
from faceviewer.core.settings import Settings
from faceviewer.core.threads import one_thread
from faceviewer.matching.function import get_matcher
from faceviewer.matching.verification import LETTERS, Decision, Verdict, verify
from faceviewer.pipeline.source import ScanSource, analyse
from faceviewer.pipeline.stored import face_under

SIGN = "Red (+): B lies outside A. Blue (−): inside. Dark grey: not compared."
MEASURES = ("RMS distance", "Half within", "95% within", "Area compared")


@dataclass(frozen=True, eq=False)
class ScanComparison:
    """Two analysed scans, their `verdict`, and their `difference` unless the `notes` say why."""

    a: Analysis
    b: Analysis
    difference: SurfaceDifference | None
    verdict: Verdict

    def __repr__(self) -> str:
        return f"<ScanComparison: {self.verdict}>"

    def _repr_html_(self) -> str:
        return html_of(self)

    @property
    def measures(self) -> list[tuple[str, str]]:
        """The figures of the `difference` as people read them: a title and a value each."""
        if (found := self.difference) is None:
            return []
        sizes = [f"{mm:.2f} mm" for mm in (found.rms_mm, found.median_mm, found.p95_mm)]
        return list(zip(MEASURES, [*sizes, f"{found.area_mm2 / 100:.0f} cm²"], strict=True))

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the millimetres."""
        notes = [*_doubts(self.a, "A"), *_doubts(self.b, "B")]
        if self.a.scan.key == self.b.scan.key:
            notes.append("A and B are the very same scan.")
        if self.difference is None and _has_face(self.a) and _has_face(self.b):
            notes.append("As registered, the scans share too little skin to measure between them.")
        return notes


def compare(
    a: Analysis | ScanSource,
    b: Analysis | ScanSource,
    settings: Settings | None = None,
    corrections: Callable[[str], Corrections] | None = None,
) -> ScanComparison:
    """Measure how far B's skin lies outside A's, and tell whether they are one person.

    Parameters
    ----------
    a, b : Analysis, Scan or path
    settings : Settings, optional
        `settings.matcher` gives the verdict. By default an `Analysis` keeps its own settings, and
        the first one lends them to the rest.
    corrections : callable, optional
        `load_corrections` gives the saved ones. An `Analysis` keeps its own.

    Returns
    -------
    ScanComparison
        A scan with no face does not raise: there is no `difference`, and the verdict says why.

    Examples
    --------
    >>> both = fv.compare("gallery/Ada/neutral.ply", "scan.ply")
    >>> both.verdict.headline, both.difference.rms_mm < 1
    ('Same person', True)
    >>> both.difference.section("x", 0).b_mm.shape
    (191,)
    """
    own = [scan.settings for scan in (a, b) if isinstance(scan, Analysis)]
    chosen = settings or next(iter(own), Settings())
    matching: dict[str, Any] = chosen.of_stages("matching")

    def analysed(scan: Analysis | ScanSource) -> Analysis:
        if not isinstance(scan, Analysis):
            return analyse(scan, chosen, corrections or NO_CORRECTIONS)
        wanted = settings or replace(scan.settings, **matching)
        is_current = wanted == scan.settings
        return scan if is_current else analyse(scan.scan, wanted, scan.corrections, scan)

    a, b = analysed(a), analysed(b)
    with one_thread():
        difference = surface_difference(a, b) if _has_face(a) and _has_face(b) else None
        return ScanComparison(a, b, difference, _verdict(a, b))


def _has_face(analysis: Analysis) -> bool:
    return bool(analysis.depth and analysis.registration and analysis.registration.fit)


def _verdict(a: Analysis, b: Analysis) -> Verdict:
    matcher, templates = get_matcher(a.settings), []
    for letter, analysis in zip(LETTERS, (a, b), strict=True):
        try:
            face = Face.of(analysis, with_texture=False)  # weighing pictures takes a gallery
            templates.append(matcher.describe(face_under(face, a.settings)))
        except CannotMatchError as error:
            return Verdict(Decision.UNDECIDED, f"{letter} cannot be matched. {error}")
    return verify(templates[0], templates[1], matcher)


def _doubts(analysis: Analysis, letter: str) -> Iterator[str]:
    if not (analysis.registration and _has_face(analysis)):
        yield f"No face was found in {letter}, so nothing is measured."
        return
    if casts_doubt(analysis.problems):
        yield f"The registration of {letter} is doubtful: check it before you trust a distance."
    if analysis.registration.units is None:
        yield f"The size of {letter} was estimated, so its millimetres are not true ones."
