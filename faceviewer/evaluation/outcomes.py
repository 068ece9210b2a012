"""One matcher's score matrix in one experiment, and what became of each probe."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from faceviewer.core.settings import Settings
from faceviewer.evaluation.metrics import ranks_of
from faceviewer.pipeline.result import ScanResult


@dataclass(frozen=True)
class ProbeOutcome:
    """What became of one probe.

    Attributes
    ----------
    member : bool
        Whether its person has another scan in the gallery.
    rank : int or None
        None for a stranger, and for a miss at every rank.
    own, rival : ScanResult or None
        The nearest gallery scans of its own person and of the nearest other person.
    match : str or None
        Whom the matcher named.
    """

    probe: ScanResult
    member: bool
    rank: int | None
    own: ScanResult | None
    own_distance: float | None
    rival: ScanResult | None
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
class ScoreMatrix:
    """One matcher, or one of its classifiers or regions, on one gallery and its probes.

    Attributes
    ----------
    gallery, probes : tuple of ScanResult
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
    base_threshold : float or None
        The distance that the matcher's rule for naming starts from.
    source : Path or None
        The file of scores that were made elsewhere. Then `settings` mean nothing.
    sign : int
        A score is this times its distance: -1 if that file holds similarities.
    """

    label: str
    settings: Settings
    gallery: tuple[ScanResult, ...]
    probes: tuple[ScanResult, ...]
    is_copy: np.ndarray
    distances: np.ndarray
    person_distances: np.ndarray
    matches: tuple[str | None, ...] | None
    remarks: tuple[str, ...] = ()
    family: str = "matchers"
    base_threshold: float | None = None
    source: Path | None = None
    sign: int = 1

    @property
    def score_kind(self) -> str:
        return "distance" if self.sign > 0 else "similarity"

    def score_of(self, distance: float | None) -> float | None:
        return None if distance is None else self.sign * distance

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
    def is_misnamed(self) -> np.ndarray:
        return self.is_named & ~self.is_named_rightly

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each probe's rank; 0 for a miss or a stranger."""
        return ranks_of(self.person_distances, np.where(self.is_member, self.subjects, -1))

    @cached_property
    def own_distances(self) -> np.ndarray:
        return _min_where(self.person_distances, self._is_own_person)

    @cached_property
    def rival_distances(self) -> np.ndarray:
        return _min_where(self.person_distances, ~self._is_own_person)

    @cached_property
    def nearest_is_own(self) -> np.ndarray:
        own = _min_where(self.distances, self.is_genuine)
        return own < _min_where(self.distances, ~self.is_genuine)

    @cached_property
    def sorted_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The genuine and the impostor distances that were scored, each rising."""
        scored, own = ~np.isnan(self.distances), self.is_genuine
        return np.sort(self.distances[scored & own]), np.sort(self.distances[scored & ~own])

    def by_person(self, distances: np.ndarray) -> np.ndarray:
        """Reduce (probes, gallery scans) to (probes, people): each is as near as their nearest."""
        order = np.argsort(self.owners, kind="stable")
        starts = np.searchsorted(self.owners[order], np.arange(len(self.people)))
        return np.fmin.reduceat(distances[:, order], starts, axis=1)

    def outcome(self, index: int) -> ProbeOutcome:
        """Tell what became of `probes[index]`."""
        row, subject = self.distances[index], self.subjects[index]
        others = np.where(self._is_own_person[index], np.nan, self.person_distances[index])
        rival = int(np.nanargmin(others)) if np.isfinite(others).any() else -1

        def nearest(person: int, distance: float) -> tuple[ScanResult | None, float | None]:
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

    def name_of(self, entry: ScanResult) -> str:
        """Tell a scan from the others, without the folders that they all share."""
        is_file = entry.id is None and self.source is None
        return os.path.relpath(entry.path, self._root) if is_file and self._root else entry.label

    @cached_property
    def _root(self) -> str | None:
        paths = [entry.path for entry in (*self.gallery, *self.probes) if entry.id is None]
        try:
            return os.path.commonpath([os.path.abspath(path.parent) for path in paths])  # noqa: PTH100
        except ValueError:  # on several drives
            return None

    def worst_first(self, probes: np.ndarray) -> np.ndarray:
        """Order probes: failures and misses, named strangers, by falling rank, then by margin."""
        ranks = np.where(self.is_member, self.ranks, np.where(self.is_named, 2, 1)).astype(float)
        ranks[self.is_failed | (ranks == 0)] = np.inf
        own = np.where(np.isfinite(self.own_distances), self.own_distances, 0)
        margins = np.nan_to_num(self.rival_distances) - own
        return probes[np.lexsort((margins[probes], -ranks[probes]))]

    @property
    def mistakes(self) -> np.ndarray:
        """The probes that failed, were not ranked first, or were given a wrong name."""
        wrong = self.is_member & (self.ranks != 1) | self.is_misnamed
        return self.worst_first(np.flatnonzero(wrong | self.is_failed))

    @property
    def _matches(self) -> tuple[str | None, ...]:
        return self.matches or (None,) * len(self.probes)

    @cached_property
    def _is_own_person(self) -> np.ndarray:
        return self.subjects[:, None] == np.arange(len(self.people))


def _min_where(distances: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.fmin.reduce(distances, axis=1, where=chosen, initial=np.inf)
