"""Who is in a gallery or a set of probes. It touches no widget, so it runs in a job."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from faceviewer.core.project import Review
from faceviewer.datasets.finding import natural_order
from faceviewer.datasets.labels import Grouping, LabelledScan
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.members import is_gallery_file
from faceviewer.pipeline.relabelling import automatic_grouping, regrouped, review_of


@dataclass(frozen=True, eq=False)
class Roster:
    """People, in the order of their names, with their scans. It has a `file` or a `grouping`."""

    path: Path
    people: dict[str, list[LabelledScan]]
    file: GalleryFile | None = None
    grouping: Grouping | None = None
    review: Review = ()

    @classmethod
    def of(cls, path: Path, grouping: Grouping | None = None, review: Review = ()) -> Roster:
        """List a gallery file or a folder, without analysing any scan.

        A folder may come with the `grouping` that the user has just reviewed, or a kept `review`.
        """
        file = GalleryFile(path) if is_gallery_file(path) else None
        if file:
            listed = Grouping(tuple(file.scans()), "")
        elif grouping:
            found, doubt = automatic_grouping(path)
            listed, review = grouping, review_of(grouping, found, doubt is not None)
        else:
            listed = regrouped(path, review)
        people = sorted(listed.by_subject().items(), key=lambda item: natural_order(item[0]))
        return cls(path, dict(people), file, None if file else listed, review)

    @cached_property
    def members(self) -> list[LabelledScan]:
        return [scan for scans in self.people.values() for scan in scans]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.people, 1)}

    @property
    def scans(self) -> Path | Grouping:
        """What `open_gallery` and `evaluate` take."""
        return self.grouping or self.path

    @cached_property
    def files(self) -> dict[Path, None]:
        return (
            dict.fromkeys(s.path.absolute() for s in self.grouping.scans) if self.grouping else {}
        )
