"""Which scans are searched, which are searched for, and which are learned from."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.batch.labelling import Scans, grouped
from faceviewer.errors import FaceviewerError
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.members import is_gallery_file
from faceviewer.io.grouping import Grouping, LabelledScan, group_scans
from faceviewer.io.splits import apply_split

LEAVE_ONE_OUT = "leave-one-out"
FIRST_NEUTRAL = "first-neutral"
BY_ROLE = "roles"
TWO_SETS = "gallery-and-probes"


@dataclass(frozen=True)
class Experiment:
    """A protocol applied to scans. `gallery` is a path when it is a gallery file."""

    protocol: str
    gallery: tuple[LabelledScan, ...] | Path
    probes: tuple[LabelledScan, ...]
    training: tuple[LabelledScan, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def inputs(self) -> list[Path]:
        """Every file that the experiment reads."""
        gallery = self.gallery
        paths = [gallery] if isinstance(gallery, Path) else [scan.path for scan in gallery]
        return paths + [scan.path for scan in self.probes + self.training]


def plan_experiment(
    scans: Scans,
    probes: Scans | None = None,
    *,
    protocol: str | None = None,
    training: Scans | None = None,
    manifest: Path | str | None = None,
) -> Experiment:
    """Divide scans into gallery, probes and training set.

    Parameters
    ----------
    scans
        With `probes`, the gallery: a gallery file or scans. Without, the whole database: scans, a
        `Grouping` or a manifest.
    protocol
        For a whole database: "roles", as its manifest, folders or standard split give them;
        "first-neutral"; "leave-one-out"; or the name of another of its standard splits. The
        default is "roles" where it has them, else "first-neutral".
    training
        Scans for the matchers that learn, in place of the gallery.
    manifest
        A CSV file with each scan's subject and, if wanted, role and conditions.
    """
    learn_from = grouped(training).scans if training is not None else ()
    if probes is not None:
        if protocol not in (None, TWO_SETS):
            raise FaceviewerError(
                f"The {protocol} protocol divides one set of scans. Give just one."
            )
        asked = grouped(probes, manifest)
        if isinstance(scans, str | Path) and is_gallery_file(scans):
            _refuse_namesakes(GalleryFile(scans).people(), asked)
            return Experiment(TWO_SETS, Path(scans), asked.scans, learn_from, asked.notes)
        known = grouped(scans, manifest)
        _refuse_namesakes(known.by_subject(), asked)
        return Experiment(TWO_SETS, known.scans, asked.scans, learn_from, known.notes + asked.notes)

    grouping = database_in(scans, manifest)
    learn_from += grouping.with_role("training")
    grouping = grouping.without([scan.path for scan in learn_from])
    has_roles = grouping.with_role("gallery") and grouping.with_role("probe")
    protocol = protocol or (BY_ROLE if has_roles else FIRST_NEUTRAL)
    if protocol == LEAVE_ONE_OUT:
        return Experiment(protocol, grouping.scans, grouping.scans, learn_from, grouping.notes)

    if protocol != BY_ROLE:
        grouping = apply_split(grouping, protocol, [BY_ROLE, LEAVE_ONE_OUT])
    gallery, searched_for = grouping.with_role("gallery"), grouping.with_role("probe")
    if not gallery or not searched_for:
        raise FaceviewerError(
            f"The {protocol} protocol leaves no {'probes' if gallery else 'gallery'}. It needs "
            "two scans of some people: put each person's in one folder, or give a manifest."
        )
    _refuse_namesakes({scan.subject for scan in gallery}, replace(grouping, scans=searched_for))
    notes = grouping.notes
    if unused := grouping.with_role(None):
        notes += (f"Scans left out because they have no role: {len(unused):,}.",)
    return Experiment(protocol, gallery, searched_for, learn_from, notes)


def database_in(scans: Scans, manifest: Path | str | None = None) -> Grouping:
    """Label a whole database, given as scans or as its manifest."""
    if isinstance(scans, str | Path):
        if Path(scans).suffix.lower() in (".csv", ".tsv") and manifest is None:
            return group_scans([], manifest=scans)
        if is_gallery_file(scans) and Path(scans).exists():
            raise FaceviewerError(f"{scans} is no folder. After a gallery file, name the probes.")
    return grouped(scans, manifest)


def _refuse_namesakes(enrolled: Collection[str], probes: Grouping) -> None:
    """Stop where only the folder above, as in "day/01" and "night/01", makes all strangers."""
    asked = probes.by_subject()
    if probes.scheme != "folders" or not asked.keys().isdisjoint(enrolled):
        return
    by_ending = {name.rpartition("/")[2]: name for name in enrolled}
    for name in asked:
        if namesake := by_ending.get(name.rpartition("/")[2]):
            raise FaceviewerError(
                f"It is unclear whether the probes' {name} is the gallery's {namesake}. If so, "
                'name the two folders "gallery" and "probes"; if not, give a manifest.'
            )
