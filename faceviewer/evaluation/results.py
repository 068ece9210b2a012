"""One matcher's distances in one experiment, and what became of each probe."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.evaluation.figures import Figures
from faceviewer.evaluation.intervals import Figure
from faceviewer.evaluation.metrics import ranks_of
from faceviewer.settings import Settings

if TYPE_CHECKING:
    from faceviewer.gallery.members import Entry


@dataclass(frozen=True)
class ProbeOutcome:
    """What became of one probe.

    Attributes
    ----------
    member : bool
        Whether its person has another scan in the gallery.
    rank : int or None
        None for a stranger, and for a miss at every rank.
    own, rival : Entry or None
        The nearest gallery scans of its own person and of the nearest other person.
    match : str or None
        Whom the matcher named.
    """

    probe: Entry
    member: bool
    rank: int | None
    own: Entry | None
    own_distance: float | None
    rival: Entry | None
    rival_distance: float | None
    match: str | None

    @property
    def verdict(self) -> str:
        if self.probe.failed:
            return "failed"
        if not self.member:
            return "stranger"
        return f"rank {self.rank}" if self.rank else "not compared"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One matcher, or one of its classifiers or regions, on one gallery and its probes.

    Attributes
    ----------
    gallery, probes : tuple of Entry
        Failed scans too.
    is_copy : ndarray of shape (probes, gallery scans)
        The pairs that are one capture, and so were left out.
    distances : ndarray of shape (probes, gallery scans)
        NaN where a pair was not scored.
    person_distances : ndarray of shape (probes, people)
        What orders the candidates, as `identify` gives it.
    matches : tuple or None
        Whom the matcher named for each probe. None for a classifier or region: they name nobody.
    family : str
        What it is compared with: "matchers", or a kind of part such as "ssd regions".
    """

    label: str
    settings: Settings
    gallery: tuple[Entry, ...]
    probes: tuple[Entry, ...]
    is_copy: np.ndarray
    distances: np.ndarray
    person_distances: np.ndarray
    matches: tuple[str | None, ...] | None
    remarks: tuple[str, ...] = ()
    family: str = "matchers"

    def __repr__(self) -> str:
        sizes = f"{len(self.probes):,} probes against {len(self.people):,} people"
        return f"<Evaluation of {self.label}: {sizes}>"

    @cached_property
    def figures(self) -> Figures:
        """Every curve, and every figure with its interval."""
        return Figures(self, np.arange(len(self.probes)))

    @property
    def rank1(self) -> float | None:
        return value_of(self.figures.rank1)

    @property
    def cmc(self) -> np.ndarray:
        return self.figures.cmc

    @property
    def eer(self) -> float | None:
        return value_of(self.figures.eer)

    @property
    def vr_at_far(self) -> float | None:
        """The verification rate at 0.1% false accepts."""
        return value_of(self.figures.vr_at_far)

    @cached_property
    def counts(self) -> dict[str, int]:
        genuine, impostor = self.figures.pair_counts
        counts = {
            "people": len(self.people),
            "gallery_scans": len(self.gallery),
            "failed_gallery_scans": sum(entry.failed for entry in self.gallery),
            "probes": len(self.probes),
            "member_probes": self.is_member.sum(),
            "stranger_probes": (~self.is_member).sum(),
            "failed_probes": self.is_failed.sum(),
            "rank1_hits": (self.ranks == 1).sum(),
            "genuine_pairs": genuine,
            "impostor_pairs": impostor,
            "unscored_pairs": (~self.is_copy).sum() - genuine - impostor,
            "self_pairs": self.is_copy.sum(),
            "corrected_scans": len({e.key for e in (*self.gallery, *self.probes) if e.corrected}),
        }
        return {name: int(count) for name, count in counts.items()}

    @property
    def notes(self) -> list[str]:
        """What a reader must know to understand the figures."""
        counts = self.counts
        told = {
            "failed_probes": "Probes that failed, counted as misses and left out of the pairs",
            "failed_gallery_scans": "Gallery scans that failed, whose people stay enrolled",
            "stranger_probes": "Probes of people with no other gallery scan, reported apart",
            "self_pairs": "Pairs of a scan with itself or a copy, whole or cropped, left out",
            "corrected_scans": "Scans with manual corrections",
        }
        notes = [f"{text}: {counts[name]:,}." for name, text in told.items() if counts[name]]
        if not counts["member_probes"]:
            notes.append("No probe is of a person in the gallery. Check the subjects' names.")
        elif not len(self.figures.strangers):
            notes.append("For the open set, each probe also plays a stranger to the other people.")
        return [*notes, *self.remarks, *self.figures.too_few.values()]

    @cached_property
    def people(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.subject for entry in self.gallery))

    @cached_property
    def subjects(self) -> np.ndarray:
        """A number for each probe's person: a place in `people`, or a higher one for a stranger."""
        names = dict.fromkeys([*self.people, *(probe.subject for probe in self.probes)])
        numbers = {name: number for number, name in enumerate(names)}
        return np.array([numbers[probe.subject] for probe in self.probes])

    @cached_property
    def owners(self) -> np.ndarray:
        """Each gallery scan's place in `people`."""
        numbers = {name: number for number, name in enumerate(self.people)}
        return np.array([numbers[entry.subject] for entry in self.gallery])

    @cached_property
    def is_genuine(self) -> np.ndarray:
        return (self.subjects[:, None] == self.owners) & ~self.is_copy

    @cached_property
    def is_member(self) -> np.ndarray:
        return np.count_nonzero(self.is_genuine, axis=1) > 0

    @cached_property
    def is_failed(self) -> np.ndarray:
        return np.array([probe.failed for probe in self.probes])

    @cached_property
    def is_named(self) -> np.ndarray:
        return np.array([match is not None for match in self._matches])

    @cached_property
    def is_named_rightly(self) -> np.ndarray:
        return np.array([m == p.subject for m, p in zip(self._matches, self.probes, strict=True)])

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each probe's rank; 0 for a miss or a stranger."""
        return ranks_of(self.person_distances, np.where(self.is_member, self.subjects, -1))

    @cached_property
    def own_distances(self) -> np.ndarray:
        return _least(self.person_distances, self._is_own_person)

    @cached_property
    def rival_distances(self) -> np.ndarray:
        return _least(self.person_distances, ~self._is_own_person)

    @cached_property
    def nearest_is_own(self) -> np.ndarray:
        return _least(self.distances, self.is_genuine) < _least(self.distances, ~self.is_genuine)

    def outcome(self, index: int) -> ProbeOutcome:
        """Tell what became of `probes[index]`."""
        row, subject = self.distances[index], self.subjects[index]
        others = np.where(self._is_own_person[index], np.nan, self.person_distances[index])
        rival = int(np.nanargmin(others)) if np.isfinite(others).any() else -1

        def nearest(person: int, distance: float) -> tuple[Entry | None, float | None]:
            theirs = np.flatnonzero((self.owners == person) & ~self.is_copy[index])
            if not len(theirs):
                return None, None
            best = theirs[np.nan_to_num(row[theirs], nan=np.inf).argmin()]
            return self.gallery[best], float(distance) if np.isfinite(distance) else None

        return ProbeOutcome(
            self.probes[index],
            bool(self.is_member[index]),
            int(self.ranks[index]) or None,
            *nearest(subject, self.own_distances[index]),
            *nearest(rival, self.rival_distances[index]),
            self._matches[index],
        )

    def name_of(self, entry: Entry) -> str:
        """Tell a scan from the others, without the folders that they all share."""
        return os.path.relpath(entry.path, self._root) if entry.path and self._root else entry.label

    @cached_property
    def _root(self) -> str | None:
        paths = [entry.path for entry in (*self.gallery, *self.probes) if entry.path]
        try:
            return os.path.commonpath([os.path.abspath(path.parent) for path in paths])  # noqa: PTH100
        except ValueError:  # on several drives
            return None

    def worst_first(self, probes: np.ndarray) -> np.ndarray:
        """Order probes: failures and misses, named strangers, by falling rank, then by margin."""
        ranks = np.where(self.is_member, self.ranks, np.where(self.is_named, 2, 1)).astype(float)
        ranks[self.is_failed | (ranks == 0)] = np.inf
        margins = np.nan_to_num(self.rival_distances) - np.where(
            np.isfinite(self.own_distances), self.own_distances, 0
        )
        return probes[np.lexsort((margins[probes], -ranks[probes]))]

    @property
    def mistakes(self) -> np.ndarray:
        """The probes that failed, were not ranked first, or were given a wrong name."""
        wrong = self.is_member & (self.ranks != 1) | self.is_named & ~self.is_named_rightly
        return self.worst_first(np.flatnonzero(wrong | self.is_failed))

    def of_part(self, name: str, distances: np.ndarray) -> Evaluation:
        """Evaluate one classifier or region alone. A person is as near as their nearest scan."""
        order = np.argsort(self.owners, kind="stable")
        starts = np.searchsorted(self.owners[order], np.arange(len(self.people)))
        kind, _, part = name.rpartition("/")
        return replace(
            self,
            label=f"{self.label}: {part}",
            family=f"{self.label} {kind or 'part'}s",
            distances=distances,
            person_distances=np.fmin.reduceat(distances[:, order], starts, axis=1),
            matches=None,
            remarks=(),
        )

    @property
    def _matches(self) -> tuple[str | None, ...]:
        return self.matches or (None,) * len(self.probes)

    @cached_property
    def _is_own_person(self) -> np.ndarray:
        return self.subjects[:, None] == np.arange(len(self.people))


def value_of(figure: Figure | None) -> float | None:
    return None if figure is None else figure.value


def _least(distances: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(distances, axis=1, where=chosen, initial=np.inf)
