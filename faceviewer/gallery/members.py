"""The scans of a gallery with their templates, whether from a gallery file or from scan files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from faceviewer.batch.failures import cannot_match
from faceviewer.batch.files import analyse_files, load_face
from faceviewer.batch.labelling import Scans, grouped
from faceviewer.batch.likeness import Likeness
from faceviewer.batch.progress import Batch
from faceviewer.batch.summary import ScanSummary
from faceviewer.errors import CannotMatchError
from faceviewer.face import Face
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.rebuilding import load_templates
from faceviewer.io.grouping import LabelledScan
from faceviewer.io.reading import READERS, suffix_of
from faceviewer.matching import Template
from faceviewer.problems import Problem, Status, overall_status
from faceviewer.settings import Settings


@dataclass(frozen=True, eq=False)
class Entry:
    """A labelled scan, ready to compare unless it failed.

    Attributes
    ----------
    name : str
        Its file's name.
    key : str
        Names the scan by its points; empty if the file could not be read.
    corrected : bool
        Whether manual corrections are in force.
    path, summary
        None for a scan in a gallery file.
    stored : tuple or None
        That gallery file, and the scan's id in it.
    """

    subject: str
    name: str
    key: str
    corrected: bool
    problems: tuple[Problem, ...] = ()
    path: Path | None = None
    conditions: Mapping[str, str] = field(default_factory=dict)
    template: Template | None = field(default=None, repr=False)
    summary: ScanSummary | None = field(default=None, repr=False)
    stored: tuple[GalleryFile, int] | None = field(default=None, repr=False)
    likenesses: Sequence[Likeness] = field(default=(), repr=False)

    @property
    def failed(self) -> bool:
        return overall_status(self.problems) is Status.FAILED

    @property
    def label(self) -> str:
        """Tells the scan from all others."""
        return f"{self.name} (scan {self.stored[1]})" if self.stored else str(self.path)

    def face(self, settings: Settings) -> Face:
        """Fetch the face, to draw it or to explain a match. It may have to be analysed again."""
        if self.stored is not None:
            gallery, scan_id = self.stored
            return gallery.face(scan_id, settings, self.corrected)
        assert self.path is not None
        return load_face(self.path, settings, self.corrected)


def is_gallery_file(source: object) -> bool:
    """Tell whether a GALLERY argument is meant as a gallery file, rather than as scans."""
    if not isinstance(source, str | os.PathLike) or Path(source).is_dir():
        return False
    return suffix_of(Path(source)) not in READERS


def entries_of(source: Scans, settings: Settings, batch: Batch) -> list[Entry]:
    """Load a gallery file, or analyse a folder or a list of labelled scans."""
    if isinstance(source, str | Path) and is_gallery_file(source):
        return entries_of_gallery(Path(source), settings, batch)
    return entries_of_files(grouped(source).scans, settings, batch, "Reading the gallery")


def entries_of_gallery(path: Path, settings: Settings, batch: Batch) -> list[Entry]:
    """Load a gallery file's templates in bulk."""
    gallery, entries = GalleryFile(path), []
    likenesses = gallery.likenesses()
    for scan, built in load_templates(gallery, settings, batch):
        template = None if isinstance(built, CannotMatchError) else built
        entries.append(
            Entry(
                scan.subject,
                scan.name,
                scan.key,
                template is not None and bool(template["corrected"]),
                problems=(cannot_match(built),) if isinstance(built, CannotMatchError) else (),
                template=template,
                stored=(gallery, scan.id),
                likenesses=likenesses.get(scan.id, ()),
            )
        )
    return entries


def entries_of_files(
    scans: Iterable[LabelledScan], settings: Settings, batch: Batch, task: str = "Analysing scans"
) -> list[Entry]:
    """Analyse and describe scan files, each file once."""
    scans = list(scans)
    paths = dict.fromkeys(scan.path for scan in scans)
    results = {r.path: r for r in analyse_files(paths, settings, batch, templates=True, task=task)}
    return [
        Entry(
            scan.subject,
            scan.path.name,
            result.summary.key,
            result.summary.corrected,
            result.problems,
            scan.path,
            scan.conditions,
            result.template,
            result.summary,
            likenesses=result.summary.likenesses,
        )
        for scan in scans
        for result in [results[scan.path]]
    ]
