"""Search a gallery with any matcher, and decide whether to name anyone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.errors import CannotMatchError
from faceviewer.matching.matcher import Labelled, Scores, Template, get_matcher
from faceviewer.matching.thresholds import FEWEST_TAIL_PAIRS, Tail, tail_for_size
from faceviewer.settings import Settings

# The model's people are not the user's, so its threshold is set as for at least this many.
SMALLEST_ASSUMED_GALLERY = 2000
FEWEST_PEOPLE_TO_RECALIBRATE = 4
UNCHECKED_SHARE = 0.85  # a smaller gallery cannot show whether its people are more alike than usual
RECALIBRATION_PROBES = 20
PAIRWISE_RECALIBRATION_SCANS = 10
WHOLE_SUPPORT, LEAST_SUPPORT = 0.75, 0.2
PARTIAL_STRICTNESS = 0.25  # the threshold would fall by this share as the support fell to nothing


@dataclass(frozen=True, slots=True)
class Candidate:
    """A person, and the distance to the nearest of their scans, which is number `scan`."""

    subject: str
    distance: float
    scan: int


@dataclass(frozen=True, eq=False)
class Identification:
    """Candidates, best first; the `match`, or None; and the reason in plain words, without names.

    `threshold` is the one applied to this probe and its best candidate.
    """

    candidates: tuple[Candidate, ...]
    match: str | None
    threshold: float
    verdict: str
    scores: Scores


class Recogniser:
    """A gallery of templates, each with its subject, ready to search."""

    def __init__(
        self,
        settings: Settings,
        templates: Sequence[Template],
        subjects: Sequence[str],
        training: Labelled | None = None,
    ) -> None:
        if not templates:
            raise CannotMatchError("The gallery has no usable scan. Enrol someone first.")
        self.matcher = get_matcher(settings)
        self.people = tuple(dict.fromkeys(subjects))
        self._templates, self._subjects = templates, subjects
        numbers = {subject: number for number, subject in enumerate(self.people)}
        self._owners = np.array([numbers[subject] for subject in subjects])
        self.compare = self.matcher.prepare(
            (templates, subjects), training or (templates, subjects)
        )

    @cached_property
    def threshold(self) -> float:
        """The stricter of the model's threshold and the one that the gallery itself calls for."""
        rate, people = self.matcher.settings.false_accept_rate, len(self.people)
        table = self.matcher.model.matching.get(f"{self.matcher.variant}/tails")
        own = np.empty(0) if self.matcher.relative else self._distances_between_people()
        if table is None:
            return Tail.of(own).threshold(rate, people) if len(own) >= FEWEST_TAIL_PAIRS else 0.0
        tail = tail_for_size(table, people)
        shipped = tail.threshold(rate, max(len(self._subjects), SMALLEST_ASSUMED_GALLERY))
        if self.matcher.relative:
            return shipped
        if people < FEWEST_PEOPLE_TO_RECALIBRATE or not len(own):
            return UNCHECKED_SHARE * shipped
        return min(shipped, tail.moved_to(own).threshold(rate, len(self._subjects)))

    def identify(self, template: Template) -> Identification:
        return self.decide(template, self.compare(template))

    def decide(
        self, template: Template, scores: Scores, skip: Collection[int] = ()
    ) -> Identification:
        """Rank the people by `scores`, leaving out the gallery scans in `skip`."""
        if len(skip):
            skipped = np.isin(np.arange(len(self._subjects)), list(skip))
            scores = self.matcher.without(scores, skipped, self._subjects)
        distances = np.asarray(scores.distances, float)
        order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
        nearest = order[np.sort(np.unique(self._owners[order], return_index=True)[1])]
        candidates = tuple(
            Candidate(self._subjects[scan], distance, scan)
            for scan, distance in zip(nearest.tolist(), distances[nearest].tolist(), strict=True)
        )
        if not candidates:
            verdict = "No match: the scan shows nothing that the gallery's scans show."
            return Identification((), None, self.threshold, verdict, scores)
        best = candidates[0]
        support = float(min(template["support"], self._templates[best.scan]["support"]))
        threshold = self.threshold * (1 - PARTIAL_STRICTNESS * max(0, 1 - support / WHOLE_SUPPORT))
        if support < LEAST_SUPPORT:
            whose = (
                "this scan" if template["support"] < LEAST_SUPPORT else "the nearest enrolled scan"
            )
            threshold, doubt = 0.0, f"{whose} is too doubtful or incomplete to name anyone"
        elif best.distance > threshold:
            doubt = "nobody in the gallery is close enough"
        elif scores.votes and scores.majority != best.subject:
            doubt = "the four classifiers have no majority"
        elif len(candidates) > 1 and candidates[1].distance <= min(threshold, 1.1 * best.distance):
            doubt = "two enrolled people are equally close, and may be the same person"
        else:
            verdict = "Match: closer than a stranger would be."
            return Identification(candidates, best.subject, threshold, verdict, scores)
        return Identification(candidates, None, threshold, f"No match: {doubt}.", scores)

    def _distances_between_people(self) -> np.ndarray:
        scans = np.unique(self._owners, return_index=True)[1]
        compare, owners = self.compare, self._owners
        most = PAIRWISE_RECALIBRATION_SCANS if self.matcher.pairwise else RECALIBRATION_PROBES
        scans = scans[:: -(-len(scans) // most)]
        if self.matcher.pairwise or len(self._templates) > 1000:
            few = ([self._templates[s] for s in scans], [self._subjects[s] for s in scans])
            compare, owners = self.matcher.prepare(few, few), owners[scans]
        rows = [compare(self._templates[s]).distances[owners != self._owners[s]] for s in scans]
        distances = np.concatenate(rows)
        return distances[np.isfinite(distances)]
