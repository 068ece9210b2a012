"""Who is in each scan, and what part it plays in an evaluation."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from faceviewer.errors import FaceviewerError

Role = Literal["gallery", "probe", "training"]

ROLE_WORDS: dict[str, Role] = {
    "gallery": "gallery",
    "probe": "probe",
    "probes": "probe",
    "query": "probe",
    "training": "training",
    "train": "training",
}


@dataclass(frozen=True)
class LabelledScan:
    """A scan's file and what is known of it. `conditions` holds the expression, yaw and so on."""

    path: Path
    subject: str
    role: Role | None = None
    conditions: dict[str, str] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Grouping:
    """Scans with their labels.

    Attributes
    ----------
    scheme : str
        Where the subjects came from: "given subject", "manifest", "folders", a database's name,
        or several of those joined by " and ".
    notes : tuple of str
        What the user should be told, such as which files were left out.
    """

    scans: tuple[LabelledScan, ...]
    scheme: str
    notes: tuple[str, ...] = ()

    def by_subject(self) -> dict[str, list[LabelledScan]]:
        groups: dict[str, list[LabelledScan]] = {}
        for scan in self.scans:
            groups.setdefault(scan.subject, []).append(scan)
        return groups

    def with_role(self, role: Role | None) -> tuple[LabelledScan, ...]:
        return tuple(scan for scan in self.scans if scan.role == role)

    def with_subject(self, paths: Collection[Path], subject: str) -> Grouping:
        """Return a copy in which the scans at `paths` belong to `subject`."""
        if not subject.strip():
            raise FaceviewerError("A subject needs a name.")
        return self._changed(paths, subject=subject.strip())

    def with_role_set(self, paths: Collection[Path], role: Role | None) -> Grouping:
        """Return a copy in which the scans at `paths` have `role`."""
        return self._changed(paths, role=role)

    def without(self, paths: Collection[Path]) -> Grouping:
        chosen = set(paths)
        return replace(self, scans=tuple(s for s in self.scans if s.path not in chosen))

    def _changed(self, paths: Collection[Path], **changes: Any) -> Grouping:
        chosen = set(paths)
        scans = (replace(s, **changes) if s.path in chosen else s for s in self.scans)
        return replace(self, scans=tuple(scans))


class UnclearSubjectsError(FaceviewerError):
    """The folders can be read in two ways. `guess` is one, for a person to review."""

    def __init__(self, doubt: str, guess: Grouping) -> None:
        super().__init__(
            f"It is unclear whose scans these are: {doubt} Say so in a manifest or, for one "
            'person, with --subject; or use a folder named "gallery" or "probes" that holds one '
            "file or one folder for each person."
        )
        self.guess = replace(guess, notes=(f"Check the subjects: {doubt}", *guess.notes))
