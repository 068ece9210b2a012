"""Which scans are searched, which are searched for, and which are learned from."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import SCORE_FILE as SCORE_FILE
from faceviewer.core.project import TWO_SETS
from faceviewer.datasets.databases import apply_split
from faceviewer.datasets.grouping import Scans, group_scans, grouped
from faceviewer.datasets.labels import Grouping, LabelledScan, Role, UnclearSubjectsError
from faceviewer.gallery.file import GalleryFile
from faceviewer.gallery.members import is_gallery_file

LEAVE_ONE_OUT = "leave-one-out"
FIRST_NEUTRAL = "first-neutral"
BY_ROLE = "roles"


@dataclass(frozen=True)
class Experiment:
    """A protocol applied to scans, as `plan_experiment` returns it.

    Attributes
    ----------
    gallery, probes, training : tuple of LabelledScan
        `gallery` is a path when it is a gallery file.

    Examples
    --------
    >>> experiment = fv.plan_experiment("gallery", "probes")
    >>> experiment.protocol, experiment.probes[0].subject
    ('gallery-and-probes', 'Ada')
    """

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


@dataclass(frozen=True, eq=False)
class Selection:
    """Labelled scans, which may be reviewed before they are divided.

    Attributes
    ----------
    grouping : Grouping
        Scans that were given as gallery, probes or training set have that role.
    is_divided : bool
        Whether gallery and probes were given apart.
    gallery_file : Path or None
    doubt : UnclearSubjectsError or None
        Set while the subjects are a guess, from which no experiment is made.
    """

    grouping: Grouping
    is_divided: bool = False
    gallery_file: Path | None = None
    doubt: UnclearSubjectsError | None = None

    def experiment(self, protocol: str | None = None) -> Experiment:
        """Divide the scans by a protocol of `plan_experiment`."""
        if self.doubt:
            raise self.doubt
        training = self.grouping.with_role("training")
        if self.is_divided:
            if protocol not in (None, TWO_SETS):
                raise FaceviewerError(
                    f"The {protocol} protocol divides one set of scans. Give just one."
                )
            return self._by_role(TWO_SETS, self.grouping, training)
        grouping = self.grouping.without([scan.path for scan in training])
        has_roles = grouping.with_role("gallery") and grouping.with_role("probe")
        protocol = protocol or (BY_ROLE if has_roles else FIRST_NEUTRAL)
        if protocol == LEAVE_ONE_OUT:
            return Experiment(protocol, grouping.scans, grouping.scans, training, grouping.notes)
        if protocol != BY_ROLE:
            grouping = apply_split(grouping, protocol, [BY_ROLE, LEAVE_ONE_OUT])
        return self._by_role(protocol, grouping, training)

    def _by_role(
        self, protocol: str, grouping: Grouping, training: tuple[LabelledScan, ...]
    ) -> Experiment:
        gallery = self.gallery_file or grouping.with_role("gallery")
        probes = grouping.with_role("probe")
        if not gallery or not probes:
            raise FaceviewerError(
                f"The {protocol} protocol leaves no {'probes' if gallery else 'gallery'}. It needs "
                "two scans of some people: put each person's in one folder, or give a manifest."
            )
        enrolled = GalleryFile(gallery).scans() if isinstance(gallery, Path) else gallery
        _refuse_namesakes({scan.subject for scan in enrolled}, replace(grouping, scans=probes))
        notes = grouping.notes
        if unused := grouping.with_role(None):
            notes += (f"Scans left out because they have no role: {len(unused):,}.",)
        return Experiment(protocol, gallery, probes, training, notes)


def select_scans(
    scans: Scans,
    probes: Scans | None = None,
    *,
    training: Scans | None = None,
    manifest: Path | str | None = None,
) -> Selection:
    """Label the scans of an experiment, without yet dividing them.

    Parameters
    ----------
    scans, probes, training, manifest
        As in `plan_experiment`.

    Returns
    -------
    Selection
        Where the folders are ambiguous, it holds a guess, and its `doubt` says why.

    Examples
    --------
    >>> selection = fv.select_scans("gallery", "probes")
    >>> len(selection.grouping.scans), len(selection.experiment().probes)
    (8, 4)
    """
    gallery_file = None
    parts: dict[Role | None, Scans | None] = {None: scans}
    if isinstance(scans, str | Path):
        if probes is None and manifest is None and Path(scans).suffix.lower() in (".csv", ".tsv"):
            parts = {None: group_scans([], manifest=scans)}
        elif is_gallery_file(scans) and probes is not None:
            gallery_file = Path(scans)
        elif is_gallery_file(scans) and Path(scans).exists():
            raise FaceviewerError(f"{scans} is no folder. After a gallery file, name the probes.")
    if probes is not None:
        parts = {"gallery": None if gallery_file else scans, "probe": probes}
    parts["training"], groupings, doubt = training, [], None
    for role, given in parts.items():
        if given is None:
            continue
        try:
            found = grouped(given, None if role == "training" else manifest)
        except UnclearSubjectsError as error:
            found, doubt = error.guess, doubt or error
        paths = [scan.path for scan in found.scans]
        groupings.append(found.with_role_set(paths, role) if role else found)
    joined = Grouping(
        tuple(scan for each in groupings for scan in each.scans),
        " and ".join(dict.fromkeys(each.scheme for each in groupings)),
        tuple(note for each in groupings for note in each.notes),
    )
    return Selection(joined, probes is not None, gallery_file, doubt)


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
    scans : path or scans
        With `probes`, the gallery: a gallery file or scans. Without, the whole database: scans, a
        `Grouping` or a manifest.
    probes : path or scans, optional
    protocol : str, optional
        For a whole database: "roles", as its manifest, folders or standard split give them;
        "first-neutral"; "leave-one-out"; or the name of another of its standard splits. The
        default is "roles" where it has them, else "first-neutral".
    training : path or scans, optional
        For the matchers that learn, in place of the gallery.
    manifest : path, optional
        A CSV file with each scan's subject and, if wanted, role and conditions.

    Returns
    -------
    Experiment

    Examples
    --------
    >>> len(fv.plan_experiment(["gallery", "probes"], protocol="leave-one-out").probes)
    8
    """
    return select_scans(scans, probes, training=training, manifest=manifest).experiment(protocol)


def _refuse_namesakes(enrolled: Collection[str], probes: Grouping) -> None:
    """Stop where only the folder above, as in "day/01" and "night/01", makes all strangers."""
    asked = probes.by_subject()
    if "folders" not in probes.scheme or not asked.keys().isdisjoint(enrolled):
        return
    by_ending = {name.rpartition("/")[2]: name for name in enrolled}
    for name in asked:
        if namesake := by_ending.get(name.rpartition("/")[2]):
            raise FaceviewerError(
                f"It is unclear whether the probes' {name} is the gallery's {namesake}. If so, "
                'name the two folders "gallery" and "probes"; if not, give a manifest.'
            )
