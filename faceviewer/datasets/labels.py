"""Who is in each scan, and what part it plays in an evaluation."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Status
from faceviewer.core.signatures import MomentSignature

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
    """Where a scan is, and whose. Every result about a scan extends this one record.

    Attributes
    ----------
    path : Path
        Its file; for an enrolled scan, the gallery file.
    subject : str
    role : {"gallery", "probe", "training"} or None
    conditions : dict
        Its expression, yaw and so on, as text.
    id, enrolled_name, enrolled_at
        Of an enrolled scan: its number in the gallery, its file's name, and an ISO 8601 time.
    key, status, confidence, corrected, signatures
        As in `ScanSummary`, once the scan has been analysed.

    Examples
    --------
    >>> fv.LabelledScan(Path("ada/smile.ply"), "Ada").name
    'smile.ply'
    """

    path: Path
    subject: str
    role: Role | None = None
    conditions: Mapping[str, str] = field(default_factory=dict, hash=False)
    _: KW_ONLY
    id: int | None = None
    enrolled_name: str = field(default="", repr=False)
    enrolled_at: str = field(default="", repr=False)
    key: str = field(default="", repr=False)
    status: Status = field(default=Status.OK, repr=False)
    confidence: float = field(default=0.0, repr=False)
    corrected: bool = field(default=False, repr=False)
    signatures: Sequence[MomentSignature] = field(default=(), repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.enrolled_name or self.path.name

    @property
    def label(self) -> str:
        """Tells the scan from all others."""
        return str(self.path) if self.id is None else f"{self.name} (scan {self.id})"

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED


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

    def __init__(self, ambiguity: str, guess: Grouping) -> None:
        super().__init__(
            f"It is unclear whose scans these are: {ambiguity} Say so in a manifest or, for one "
            'person, with --subject; or use a folder named "gallery" or "probes" that holds one '
            "file or one folder for each person."
        )
        self.guess = replace(guess, notes=(f"Check the subjects: {ambiguity}", *guess.notes))
