"""A gallery made ready to search, and the search for many files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from faceviewer.batch.failures import cannot_match, reason_in
from faceviewer.batch.files import analyse_files
from faceviewer.batch.labelling import Scans
from faceviewer.batch.progress import DEFAULT_BATCH, Batch
from faceviewer.errors import CannotMatchError
from faceviewer.face import Face
from faceviewer.gallery.members import Entry, entries_of
from faceviewer.io import find_scans
from faceviewer.matching import Identification, Matcher, Recogniser, get_matcher
from faceviewer.problems import Problem, Status, overall_status
from faceviewer.settings import PRESETS, Settings


@dataclass(frozen=True, eq=False)
class OpenGallery:
    """A gallery as it stood when opened, under one set of settings.

    Attributes
    ----------
    entries
        The scans that are searched. `Candidate.scan` is an index into them.
    skipped
        Those that could not be used, with their problems.
    """

    settings: Settings
    entries: tuple[Entry, ...]
    skipped: tuple[Entry, ...]
    matcher: Matcher
    recogniser: Recogniser

    @property
    def people(self) -> tuple[str, ...]:
        return self.recogniser.people

    def __repr__(self) -> str:
        return f"<OpenGallery: {len(self.entries):,} scans of {len(self.people):,} people>"

    def face(self, index: int) -> Face:
        """Fetch the face of `entries[index]`, for a thumbnail or an explanation."""
        return self.entries[index].face(self.settings)

    def identify(self, face: Face) -> Identification:
        """Search for one face. One analysed under other settings is first rebuilt under these."""
        return self.recogniser.identify(self.matcher.describe(face.rebuilt(self.settings)))


@dataclass(frozen=True, eq=False)
class Search:
    """The answer for one file. `identification` is None if the scan failed."""

    path: Path
    problems: tuple[Problem, ...]
    corrected: bool
    identification: Identification | None

    @property
    def status(self) -> Status:
        return overall_status(self.problems)

    @property
    def match(self) -> str | None:
        return self.identification.match if self.identification else None


def open_gallery(
    source: Scans, settings: Settings = PRESETS["default"], batch: Batch = DEFAULT_BATCH
) -> OpenGallery:
    """Make a gallery file, a folder of scans or a list of labelled scans ready to search."""
    entries = entries_of(source, settings, batch)
    templates = [entry.template for entry in entries if entry.template is not None]
    usable = tuple(entry for entry in entries if entry.template is not None)
    skipped = tuple(entry for entry in entries if entry.template is None)
    if not usable:
        raise nothing_usable(skipped)
    batch.check()
    recogniser = Recogniser(settings, templates, [entry.subject for entry in usable])
    recogniser.threshold  # noqa: B018  (calibrates now, rather than during the first search)
    return OpenGallery(settings, usable, skipped, get_matcher(settings), recogniser)


def identify(
    gallery: OpenGallery, paths: Path | str | Iterable[Path | str], batch: Batch = DEFAULT_BATCH
) -> Iterator[Search]:
    """Search the gallery for each scan in the given files and folders, in their order."""
    files = find_scans(paths)
    for result in analyse_files(
        files, gallery.settings, batch, templates=True, ordered=True, task="Identifying"
    ):
        problems, identification = result.problems, None
        if result.template is not None:
            try:
                identification = gallery.recogniser.identify(result.template)
            except CannotMatchError as error:
                problems += (cannot_match(error),)
        yield Search(result.path, problems, result.summary.corrected, identification)


def nothing_usable(failed: tuple[Entry, ...]) -> CannotMatchError:
    """Explain why a gallery with only these failed scans cannot be searched."""
    if not failed:
        return CannotMatchError("The gallery is empty. Enrol some scans first.")
    reason = reason_in(failed[0].problems)
    return CannotMatchError(f"No scan of the gallery can be used. {failed[0].name}: {reason}")
