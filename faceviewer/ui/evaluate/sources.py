"""From the folders and files chosen in the window to an experiment."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.batch.labelling import grouped
from faceviewer.evaluation.protocols import TWO_SETS, Experiment, database_in, plan_experiment
from faceviewer.gallery.members import is_gallery_file
from faceviewer.io.labels import Grouping, Role
from faceviewer.io.splits import standard_splits


@dataclass(frozen=True)
class Selection:
    """Labelled scans, which the user may correct, and the standard splits that suit them."""

    grouping: Grouping
    gallery_file: Path | None = None
    splits: tuple[tuple[str, str], ...] = ()

    def experiment(self, protocol: str) -> Experiment:
        if protocol != TWO_SETS:
            return plan_experiment(self.grouping, protocol=protocol)
        role = self.grouping.with_role
        gallery, training = self.gallery_file or role("gallery"), role("training") or None
        plan = plan_experiment(gallery, role("probe"), training=training)
        return replace(plan, notes=self.grouping.notes)


def select_two_sets(
    gallery: Path, probes: Path, manifest: Path | None, training: Path | None
) -> Selection:
    parts = [_as("probe", grouped(probes, manifest))]
    if is_gallery_file(gallery):
        return Selection(_joined(parts, training), gallery)
    return Selection(_joined([_as("gallery", grouped(gallery, manifest)), *parts], training))


def select_database(database: Path, manifest: Path | None, training: Path | None) -> Selection:
    grouping = database_in(database, manifest)
    splits = tuple((split.name, split.about) for split in standard_splits(grouping)[:-1])
    return Selection(_joined([grouping], training), splits=splits)


def _as(role: Role, grouping: Grouping) -> Grouping:
    return grouping.with_role_set([scan.path for scan in grouping.scans], role)


def _joined(parts: list[Grouping], training: Path | None) -> Grouping:
    if training is not None:
        parts = [*parts, _as("training", grouped(training))]
    return Grouping(
        tuple(scan for part in parts for scan in part.scans),
        " and ".join(dict.fromkeys(part.scheme for part in parts)),
        tuple(note for part in parts for note in part.notes),
    )
