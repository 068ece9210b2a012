"""Find scans whose face contradicts their name: two faces under one name, or one under two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from faceviewer.core.settings import PRESETS, Settings
from faceviewer.core.threads import one_thread
from faceviewer.datasets.grouping import Scans
from faceviewer.gallery.members import entries_of
from faceviewer.matching import evidence
from faceviewer.matching.fused import identity_of, population_of
from faceviewer.matching.plda import Estimate, PldaScorer
from faceviewer.matching.recogniser import MIN_SUPPORT
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.result import ScanResult

# A name is given at one stranger in a hundred. To hold back as many would be a nuisance.
SAME_FALSE_ACCEPT_RATE = 0.001
REFIT_GROWTH = 1.25

Kind = Literal["different face", "same face"]


@dataclass(frozen=True)
class Contradiction:
    """`scan` is of a "different face" than `other` of its name, or the "same face" as another's."""

    kind: Kind
    scan: ScanResult
    other: ScanResult
    likelihood_ratio: float

    def __str__(self) -> str:
        if self.kind == "same face":
            return f"It shows the same person as {self.other.label}, of {self.other.subject}."
        return f"It shows another person than {self.other.label}, also of {self.other.subject}."


def checking_settings(settings: Settings) -> Settings:
    """Return the settings that faces are checked under: only `fused` can rule a person out."""
    return replace(settings, registration=Settings.registration, matcher=Settings.matcher)


class CrossCheck:
    """Duplicate and mislabel checks by PLDA, against the `fused` templates accepted so far."""

    def __init__(self, entries: Sequence[ScanResult] = ()) -> None:
        self._entries = [entry for entry in entries if _is_usable(entry)]
        self._subjects = np.array([entry.subject for entry in self._entries], object)
        self._fitted = -1

    def check(self, entries: Sequence[ScanResult]) -> list[Contradiction]:
        """Check some scans of one person against the accepted ones and, if new, each other."""
        entries = [entry for entry in entries if _is_usable(entry)]
        if not entries:
            return []
        scans = [_identity(entry) for entry in entries]
        is_own = self._subjects == entries[0].subject
        min_same = evidence.min_log_ratio(SAME_FALSE_ACCEPT_RATE, len(self._entries))
        found = []
        with one_thread():
            self._refit(len(scans[0].variances))
            peers = None if is_own.any() else PldaScorer(scans, self._population)
            for place, (entry, scan) in enumerate(zip(entries, scans, strict=True)):
                ratios = self._scorer.log_ratios(scan)
                own, rival = (_best(ratios, chosen) for chosen in (is_own, ~is_own))
                if rival[1] > max(min_same, own[1]):
                    found.append(_contradiction("same face", entry, self._entries, *rival))
                elif peers is None and own[1] < evidence.DIFFERENT_LOG_RATIO:
                    found.append(_contradiction("different face", entry, self._entries, *own))
                elif peers is not None and len(scans) > 1:
                    ratios = peers.log_ratios(scan)
                    if np.median(np.delete(ratios, place) < evidence.DIFFERENT_LOG_RATIO) == 1:
                        worst = int(ratios.argmin()), ratios.min()
                        found.append(_contradiction("different face", entry, entries, *worst))
        return found

    def accept(self, entries: Sequence[ScanResult]) -> None:
        for entry in filter(_is_usable, entries):
            self._entries.append(entry)
            self._subjects = np.append(self._subjects, np.array([entry.subject], object))
            if self._fitted >= 0:
                self._scorer.add(_identity(entry))

    def _refit(self, size: int) -> None:
        """Learn the population again whenever it has grown by a share, which keeps this linear."""
        if len(self._entries) > REFIT_GROWTH * self._fitted:
            self._fitted = len(self._entries)
            templates = [entry.template for entry in self._entries if entry.template]
            self._population = population_of((templates, self._subjects.tolist()), size)
            self._scorer = PldaScorer([*map(identity_of, templates)], self._population)


def audit_gallery(
    gallery: Scans, settings: Settings = PRESETS["default"], batch: Batch = DEFAULT_BATCH
) -> list[Contradiction]:
    """Find two faces under one name, and one face under two.

    Parameters
    ----------
    gallery : path or scans
        A gallery file, or labelled scans.
    settings : Settings
        Faces are always compared by `fused`, under the default registration.
    batch : Batch

    Returns
    -------
    list of Contradiction

    Examples
    --------
    >>> fv.audit_gallery("gallery")
    []
    """
    people = defaultdict(list)
    for entry in entries_of(gallery, checking_settings(settings), batch):
        people[entry.subject].append(entry)
    meter = ProgressMeter(batch, "Checking the people", len(people))
    cross_check, found = CrossCheck(), []
    for entries in people.values():
        found += cross_check.check(entries)
        cross_check.accept(entries)
        meter.advance()
    # Two scans that only contradict each other are one finding.
    return list({frozenset((each.scan, each.other)): each for each in found}.values())


def _is_usable(entry: ScanResult) -> bool:
    """A scan that can name nobody can contradict nobody."""
    return entry.template is not None and float(entry.template["support"]) >= MIN_SUPPORT


def _identity(entry: ScanResult) -> Estimate:
    assert entry.template is not None
    return identity_of(entry.template)


def _best(log_ratios: np.ndarray, chosen: np.ndarray) -> tuple[int, float]:
    ratios = np.append(np.where(chosen, log_ratios, -np.inf), -np.inf)
    return int(ratios.argmax()), float(ratios.max())


def _contradiction(
    kind: Kind, scan: ScanResult, others: Sequence[ScanResult], place: int, log_ratio: float
) -> Contradiction:
    return Contradiction(kind, scan, others[place], float(np.exp(min(log_ratio, 700))))
