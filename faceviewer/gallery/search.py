"""A gallery made ready to search, and the search for many files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from faceviewer.analysis.face import Face
from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.datasets.finding import find_scans
from faceviewer.datasets.grouping import Scans
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.members import entries_of, face_of
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import Matcher
from faceviewer.matching.recogniser import Candidate, Identification, Recogniser
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch
from faceviewer.pipeline.result import ScanResult, problem_of
from faceviewer.pipeline.source import ScanSource, analyse
from faceviewer.pipeline.stored import face_under
from faceviewer.pipeline.summary import ScanSummary


@dataclass(frozen=True, eq=False)
class OpenGallery:
    """A gallery as it stood when opened, under one set of settings.

    Attributes
    ----------
    entries
        The scans that are searched. `Candidate.scan` is an index into them.
    skipped
        Those that could not be used, with their problems.

    Examples
    --------
    >>> fv.open_gallery("gallery")
    <OpenGallery: 4 scans of 4 people>
    """

    settings: Settings
    entries: tuple[ScanResult, ...]
    skipped: tuple[ScanResult, ...]
    matcher: Matcher
    recogniser: Recogniser

    @property
    def people(self) -> tuple[str, ...]:
        return self.recogniser.people

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(entry.key for entry in self.entries)

    def __repr__(self) -> str:
        return f"<OpenGallery: {len(self.entries):,} scans of {len(self.people):,} people>"

    def face(self, index: int) -> Face:
        """Fetch the face of `entries[index]`, for a thumbnail or an explanation."""
        return face_of(self.entries[index], self.settings)

    def identify(self, face: Face) -> Identification:
        """Search for one face. One analysed under other settings is first analysed under these."""
        return self.recogniser.identify(self.matcher.describe(face_under(face, self.settings)))

    def search(self, scan: Analysis | ScanSource) -> Search:
        """Search for one scan. One that cannot be matched gives a failed result.

        Parameters
        ----------
        scan : Analysis, Scan or path
            Unless it is analysed already, it is analysed from nothing, with no corrections.

        Returns
        -------
        Search
            With its `face` and `analysis`.

        Examples
        --------
        >>> found = fv.open_gallery("gallery").search("scan.ply")
        >>> found.match, found.entry(0).name, found.is_enrolled
        ('Ada', 'neutral.ply', False)
        """
        analysis = scan if isinstance(scan, Analysis) else analyse(scan, self.settings)
        brief = ScanSummary(
            analysis.scan.key, analysis.problems, corrected=bool(analysis.corrections)
        )
        label = LabelledScan(analysis.scan.source or Path(), "")
        found = Search.of(label, brief, gallery=self, analysis=analysis)
        try:
            face = Face.of(analysis, with_texture=self.settings.reads_colour)
            return replace(found, face=face, identification=self.identify(face))
        except CannotMatchError as error:
            return found if found.failed else found.failing(problem_of(error, found.path))


@dataclass(frozen=True, eq=False, kw_only=True)
class Search(ScanResult):
    """What a `gallery` made of one scan. `identification` is None if the scan failed."""

    gallery: OpenGallery = field(repr=False)
    identification: Identification | None = None
    analysis: Analysis | None = field(default=None, repr=False)

    @property
    def match(self) -> str | None:
        return self.identification.match if self.identification else None

    @property
    def candidates(self) -> Sequence[Candidate]:
        return self.identification.candidates if self.identification else ()

    @property
    def is_enrolled(self) -> bool:
        """Whether this very scan is in the gallery."""
        return self.key in self.gallery.keys

    @property
    def votes(self) -> dict[str, str]:
        """Each classifier's choice of person, for a matcher that votes."""
        return self.identification.scores.votes if self.identification else {}

    def entry(self, rank: int) -> ScanResult:
        """Return the nearest enrolled scan of `candidates[rank]`."""
        return self.gallery.entries[self.candidates[rank].scan]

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


def open_gallery(
    source: Scans,
    settings: Settings = PRESETS["default"],
    batch: Batch = DEFAULT_BATCH,
    *,
    previous: OpenGallery | None = None,
) -> OpenGallery:
    """Make a gallery ready to search, and set its threshold.

    Parameters
    ----------
    source : path or scans
        A gallery file, or labelled scans.
    settings : Settings
        `settings.matcher` chooses the matcher.
    batch : Batch
    previous : OpenGallery, optional
        The same gallery file before a change. Templates that it holds are not read again.

    Returns
    -------
    OpenGallery

    Examples
    --------
    >>> fv.open_gallery("gallery", fv.Settings(matcher="region")).people
    ('Ada', 'Ben', 'Cyd', 'Dee')
    """
    is_alike = previous and previous.matcher.fingerprint == get_matcher(settings).fingerprint
    loaded = previous.entries if previous and is_alike and not settings.has_outside_code else ()
    entries = entries_of(source, settings, batch, loaded)
    templates = [entry.template for entry in entries if entry.template is not None]
    usable = tuple(entry for entry in entries if entry.template is not None)
    skipped = tuple(entry for entry in entries if entry.template is None)
    if not usable:
        raise nothing_usable(skipped)
    batch.check()
    recogniser = Recogniser(settings, templates, [entry.subject for entry in usable])
    recogniser.limits  # noqa: B018  (calibrates now, rather than during the first search)
    return OpenGallery(settings, usable, skipped, get_matcher(settings), recogniser)


def identify(
    gallery: OpenGallery, paths: Path | str | Iterable[Path | str], batch: Batch = DEFAULT_BATCH
) -> Iterator[Search]:
    """Search a gallery for each scan in the given files and folders.

    Parameters
    ----------
    gallery : OpenGallery
    paths : path or iterable of path
    batch : Batch

    Yields
    ------
    Search
        In the order of the files.

    Examples
    --------
    >>> [search.match for search in fv.identify(fv.open_gallery("gallery"), "probes")]
    ['Ada', 'Ben', 'Cyd', 'Dee']
    """
    files = find_scans(paths)
    for result in analyse_files(
        files, gallery.settings, batch, templates=True, ordered=True, task="Identifying"
    ):
        found = Search.of(result, gallery=gallery, template=None)
        try:
            if result.template is not None:
                found = replace(found, identification=gallery.recogniser.identify(result.template))
        except CannotMatchError as error:
            found = found.failing(problem_of(error, found.path))
        yield found


def nothing_usable(failed: tuple[ScanResult, ...]) -> CannotMatchError:
    """Explain why a gallery with only these failed scans cannot be searched."""
    if not failed:
        return CannotMatchError("The gallery is empty. Enrol some scans first.")
    reason = failed[0].reason
    return CannotMatchError(f"No scan of the gallery can be used. {failed[0].name}: {reason}")
