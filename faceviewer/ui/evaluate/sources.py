"""From the folders and files chosen in the window to an experiment."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.batch.labelling import grouped
from faceviewer.errors import FaceviewerError
from faceviewer.evaluation.protocols import TWO_SETS, Experiment, database_in, plan_experiment
from faceviewer.gallery.members import is_gallery_file
from faceviewer.io.labels import Grouping, Role, UnclearSubjectsError
from faceviewer.io.splits import standard_splits


@dataclass(frozen=True)
class Selection:
    """Labelled scans, which the user may correct, and the standard splits that suit them."""

    grouping: Grouping
    gallery_file: Path | None = None
    splits: tuple[tuple[str, str], ...] = ()
    is_guess: bool = False

    def experiment(self, protocol: str) -> Experiment:
        if self.is_guess:
            raise FaceviewerError("It is unclear whose scans these are. Review the grouping.")
        if protocol != TWO_SETS:
            return plan_experiment(self.grouping, protocol=protocol)
        role = self.grouping.with_role
        gallery, training = self.gallery_file or role("gallery"), role("training") or None
        probes = replace(self.grouping, scans=role("probe"))
        return plan_experiment(gallery, probes, training=training)


def select_two_sets(
    gallery: Path, probes: Path, manifest: Path | None, training: Path | None
) -> Selection:
    parts = [_part(grouped, probes, manifest, "probe")]
    if is_gallery_file(gallery):
        return replace(_joined(parts, training), gallery_file=gallery)
    return _joined([_part(grouped, gallery, manifest, "gallery"), *parts], training)


def select_database(database: Path, manifest: Path | None, training: Path | None) -> Selection:
    part = _part(database_in, database, manifest)
    splits = tuple((split.name, split.about) for split in standard_splits(part.grouping)[:-1])
    return replace(_joined([part], training), splits=splits)


def _part(
    label: Callable[[Path, Path | None], Grouping],
    path: Path,
    manifest: Path | None,
    role: Role | None = None,
) -> Selection:
    try:
        grouping, is_guess = label(path, manifest), False
    except UnclearSubjectsError as error:
        grouping, is_guess = error.guess, True
    if role:
        grouping = grouping.with_role_set([scan.path for scan in grouping.scans], role)
    return Selection(grouping, is_guess=is_guess)


def _joined(parts: list[Selection], training: Path | None) -> Selection:
    if training is not None:
        parts = [*parts, _part(grouped, training, None, "training")]
    grouping = Grouping(
        tuple(scan for part in parts for scan in part.grouping.scans),
        " and ".join(dict.fromkeys(part.grouping.scheme for part in parts)),
        tuple(note for part in parts for note in part.grouping.notes),
    )
    return Selection(grouping, is_guess=any(part.is_guess for part in parts))
