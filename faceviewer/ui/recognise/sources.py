"""Who is in a gallery or a set of probes. It touches no widget, so it runs in a job."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from faceviewer.io.finding import natural_order
from faceviewer.problems import Status

if TYPE_CHECKING:
    from faceviewer.gallery import Entry, GalleryFile
    from faceviewer.io.labels import Grouping


@dataclass(frozen=True)
class Source:
    """A gallery file or a folder. `grouping` is the folder's, once the user has reviewed it."""

    path: Path
    grouping: Grouping | None = None


@dataclass(frozen=True, eq=False)
class Member:
    """One scan of a person. Only a gallery file knows its `status` and day of enrolment."""

    entry: Entry
    status: Status = Status.OK
    enrolled_on: str = ""

    @property
    def id(self) -> int:
        assert self.entry.stored is not None
        return self.entry.stored[1]


@dataclass(frozen=True, eq=False)
class Roster:
    """People, in the order of their names, with their scans. It has a `file` or a `grouping`."""

    path: Path
    people: dict[str, list[Member]]
    file: GalleryFile | None = None
    grouping: Grouping | None = None

    @cached_property
    def scan_count(self) -> int:
        return sum(map(len, self.people.values()))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.people, 1)}

    @property
    def scans(self) -> Path | Grouping:
        """What `open_gallery` and `evaluate` take."""
        return self.grouping or self.path

    @cached_property
    def files(self) -> tuple[Path, ...]:
        return tuple(s.path.absolute() for s in self.grouping.scans) if self.grouping else ()


def read_roster(source: Source) -> Roster:
    """List a source without analysing any scan."""
    from faceviewer.batch.labelling import grouped
    from faceviewer.gallery.file import GalleryFile
    from faceviewer.gallery.members import Entry, is_gallery_file

    file = grouping = None
    if is_gallery_file(source.path):
        file = GalleryFile(source.path)
        members = [
            Member(
                Entry(scan.subject, scan.name, scan.key, scan.corrected, stored=(file, scan.id)),
                scan.status,
                scan.enrolled_at[:10],
            )
            for scan in file.scans()
        ]
    else:
        grouping = source.grouping or grouped(source.path)
        members = [
            Member(Entry(scan.subject, scan.path.name, "", corrected=True, path=scan.path))
            for scan in grouping.scans
        ]
    people: dict[str, list[Member]] = {}
    for member in members:
        people.setdefault(member.entry.subject, []).append(member)
    in_order = {name: people[name] for name in sorted(people, key=natural_order)}
    return Roster(source.path, in_order, file, grouping)
