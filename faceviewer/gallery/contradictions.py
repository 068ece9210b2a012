"""Find scans whose face contradicts their name: two faces under one name, or one under two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from faceviewer.batch.labelling import Scans
from faceviewer.batch.progress import DEFAULT_BATCH, Batch, Meter
from faceviewer.compute import one_thread
from faceviewer.gallery.members import Entry, entries_of
from faceviewer.matching import evidence
from faceviewer.matching.fused import measurement_of, population_of
from faceviewer.matching.plda import Enrolled, Measurement
from faceviewer.matching.recogniser import LEAST_SUPPORT
from faceviewer.settings import PRESETS, Settings

# Lower, and more strangers pass under a name; higher, and more of a noisy camera's scans are held.
DIFFERENT_LOG_RATIO = np.log(1 / 300)
# A name is given at one stranger in a hundred. To hold back as many would be a nuisance.
SAME_FALSE_RATE = 0.001
REFIT_GROWTH = 1.25

Kind = Literal["different face", "same face"]


@dataclass(frozen=True)
class Contradiction:
    """`scan` is of a "different face" than `other` of its name, or the "same face" as another's."""

    kind: Kind
    scan: Entry
    other: Entry
    likelihood_ratio: float

    def __str__(self) -> str:
        if self.kind == "same face":
            return f"It shows the same person as {self.other.label}, of {self.other.subject}."
        return f"It shows another person than {self.other.label}, also of {self.other.subject}."


def checking_settings(settings: Settings) -> Settings:
    """Return the settings that faces are checked under: only `fused` can rule a person out."""
    return replace(settings, registration=Settings.registration, matcher=Settings.matcher)


class CrossCheck:
    """The scans accepted so far, which others are checked against. Templates are `fused`'s."""

    def __init__(self, entries: Sequence[Entry] = ()) -> None:
        self._entries = [entry for entry in entries if _is_sound(entry)]
        self._subjects = np.array([entry.subject for entry in self._entries], object)
        self._fitted = -1

    def check(self, entries: Sequence[Entry]) -> list[Contradiction]:
        """Check some scans of one person against the accepted ones and, if new, each other."""
        entries = [entry for entry in entries if _is_sound(entry)]
        if not entries:
            return []
        scans = [_measured(entry) for entry in entries]
        is_own = self._subjects == entries[0].subject
        least_same = evidence.min_log_ratio(SAME_FALSE_RATE, len(self._entries))
        found = []
        with one_thread():
            self._refit(len(scans[0].values))
            peers = None if is_own.any() else Enrolled(scans, self._population)
            for place, (entry, scan) in enumerate(zip(entries, scans, strict=True)):
                ratios = self._enrolled.log_ratios(scan)
                own, rival = (_best(ratios, chosen) for chosen in (is_own, ~is_own))
                if rival[1] > max(least_same, own[1]):
                    found.append(_told("same face", entry, self._entries, *rival))
                elif peers is None and own[1] < DIFFERENT_LOG_RATIO:
                    found.append(_told("different face", entry, self._entries, *own))
                elif peers is not None and len(scans) > 1:
                    ratios = peers.log_ratios(scan)
                    if np.median(np.delete(ratios, place) < DIFFERENT_LOG_RATIO) == 1:
                        odd = int(ratios.argmin())
                        found.append(_told("different face", entry, entries, odd, ratios[odd]))
        return found

    def accept(self, entries: Sequence[Entry]) -> None:
        for entry in filter(_is_sound, entries):
            self._entries.append(entry)
            self._subjects = np.append(self._subjects, np.array([entry.subject], object))
            if self._fitted >= 0:
                self._enrolled.add(_measured(entry))

    def _refit(self, size: int) -> None:
        """Learn the population again whenever it has grown by a share, which keeps this linear."""
        if len(self._entries) > REFIT_GROWTH * self._fitted:
            self._fitted = len(self._entries)
            templates = [entry.template for entry in self._entries if entry.template]
            self._population = population_of((templates, self._subjects.tolist()), size)
            self._enrolled = Enrolled([*map(measurement_of, templates)], self._population)


def audit_gallery(
    gallery: Scans, settings: Settings = PRESETS["default"], batch: Batch = DEFAULT_BATCH
) -> list[Contradiction]:
    """List the contradictions in a gallery file, or in a folder of scans."""
    people = defaultdict(list)
    for entry in entries_of(gallery, checking_settings(settings), batch):
        people[entry.subject].append(entry)
    meter, cross_check, found = Meter(batch, "Checking the people", len(people)), CrossCheck(), []
    for entries in people.values():
        found += cross_check.check(entries)
        cross_check.accept(entries)
        meter.advance()
    # Two scans that only contradict each other are one finding.
    return list({frozenset((each.scan, each.other)): each for each in found}.values())


def _is_sound(entry: Entry) -> bool:
    """A scan that can name nobody can contradict nobody."""
    return entry.template is not None and float(entry.template["support"]) >= LEAST_SUPPORT


def _measured(entry: Entry) -> Measurement:
    assert entry.template is not None
    return measurement_of(entry.template)


def _best(log_ratios: np.ndarray, chosen: np.ndarray) -> tuple[int, float]:
    ratios = np.append(np.where(chosen, log_ratios, -np.inf), -np.inf)
    return int(ratios.argmax()), float(ratios.max())


def _told(
    kind: Kind, scan: Entry, others: Sequence[Entry], place: int, log_ratio: float
) -> Contradiction:
    return Contradiction(kind, scan, others[place], float(np.exp(min(log_ratio, 700))))
