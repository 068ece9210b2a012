"""Search a gallery with any matcher, and decide whether to name anyone."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from faceviewer.errors import CannotMatchError
from faceviewer.matching import evidence
from faceviewer.matching.matcher import Labelled, Scores, Template, get_matcher
from faceviewer.matching.thresholds import FEWEST_TAIL_PAIRS, Tail, tail_for_size
from faceviewer.settings import Settings

# The model's people are not the user's, so its threshold is set as for at least this many.
SMALLEST_ASSUMED_GALLERY = 10_000
FEWEST_PEOPLE_TO_RECALIBRATE = 4
UNCHECKED_SHARE = 0.85  # a smaller gallery cannot show whether its people are more alike than usual
RECALIBRATION_PROBES = 20
PAIRWISE_RECALIBRATION_SCANS = 10
WHOLE_SUPPORT, LEAST_SUPPORT = 0.75, 0.2
PARTIAL_STRICTNESS = 0.25  # the threshold would fall by this share as the support fell to nothing
TIED = "No match: two enrolled people are equally close, and may be the same person."


class Outcome(StrEnum):
    MATCH = "match"
    UNKNOWN = "unknown"  # the scan is good enough to show that its person is not enrolled
    TOO_POOR = "too poor"  # it, or the nearest enrolled scan, shows too little to tell
    UNDECIDED = "undecided"  # between two people or two faces, or by a matcher that cannot say why


@dataclass(frozen=True, slots=True)
class Candidate:
    """A person, and the distance to the nearest of their scans, which is number `scan`."""

    subject: str
    distance: float
    scan: int


@dataclass(frozen=True, eq=False)
class Identification:
    """Candidates, best first; the `match`, or None; and the reason in plain words, without names.

    Attributes
    ----------
    threshold : float
        The distance applied to this probe and its best candidate.
    likelihood_ratio : float or None
        How many times likelier the scan is if it shows the best candidate than if it shows a
        stranger. None unless the matcher weighs evidence.
    strength : str or None
        Of such a matcher's match: "weak", "moderate", "strong" or "very strong".
    """

    candidates: tuple[Candidate, ...]
    match: str | None
    threshold: float
    verdict: str
    scores: Scores
    outcome: Outcome
    likelihood_ratio: float | None = None
    strength: str | None = None

    def __repr__(self) -> str:
        return f"<Identification: match={self.match!r}. {self.verdict}>"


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
        if self.matcher.weighs_evidence:
            return float(evidence.distance_of(evidence.min_log_ratio(rate, len(self._subjects))))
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
        """Rank the people by `scores`, leaving out the gallery scans in `skip`.

        A doubtful or partial scan of the best candidate does not bar a match to a sounder one.
        """
        found = again = self._decide(template, scores, skip)
        left_out, best = list(skip), found.candidates[0].subject if found.candidates else None
        while not again.match and again.candidates and again.candidates[0].subject == best:
            nearest = again.candidates[0].scan
            theirs = np.flatnonzero(self._owners == self._owners[nearest]).tolist()
            supports = [self._templates[scan]["support"] for scan in theirs if scan not in left_out]
            if self._templates[nearest]["support"] >= min(max(supports), WHOLE_SUPPORT):
                break
            left_out.append(nearest)
            again = self._decide(template, scores, left_out)
        if again is found or again.match != best:
            return found
        return replace(again, scores=replace(again.scores, distances=found.scores.distances))

    def _decide(self, template: Template, scores: Scores, skip: Collection[int]) -> Identification:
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
            return Identification((), None, self.threshold, verdict, scores, Outcome.TOO_POOR)
        best = candidates[0]
        support = float(min(template["support"], self._templates[best.scan]["support"]))
        found = Identification(candidates, None, self.threshold, "", scores, Outcome.UNDECIDED)
        if template["ambiguous"]:
            verdict = "No match: the scan has several faces, and it is unclear which is meant."
            return replace(found, threshold=0.0, verdict=verdict)
        if support < LEAST_SUPPORT:
            whose = "this" if template["support"] < LEAST_SUPPORT else "the nearest enrolled"
            verdict = f"No match: {whose} scan is too doubtful or incomplete to name anyone."
            return replace(found, threshold=0.0, verdict=verdict, outcome=Outcome.TOO_POOR)
        if self.matcher.weighs_evidence:
            return _by_evidence(found, evidence.log_ratio_of(distances[nearest]), len(distances))
        return _by_distance(found, support)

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


def _by_evidence(found: Identification, log_ratios: np.ndarray, scans: int) -> Identification:
    """Decide by each candidate's likelihood ratio, which allows for all that a scan lacks."""
    best, found = found.candidates[0], replace(found, likelihood_ratio=float(np.exp(log_ratios[0])))
    if log_ratios[0] < evidence.RULED_OUT:
        verdict = "No match: an unknown person. The scan differs from everyone in the gallery."
        return replace(found, verdict=verdict, outcome=Outcome.UNKNOWN)
    if best.distance > found.threshold:
        verdict = "No match: the scan is too poor to tell whether this person is in the gallery."
        return replace(found, verdict=verdict, outcome=Outcome.TOO_POOR)
    if len(log_ratios) > 1 and log_ratios[0] - log_ratios[1] < evidence.MIN_LEAD:
        return replace(found, verdict=TIED)
    strength = evidence.strength_of(log_ratios[0], scans)
    verdict = f"Match: the evidence is {strength}."
    return replace(
        found, match=best.subject, verdict=verdict, outcome=Outcome.MATCH, strength=strength
    )


def _by_distance(found: Identification, support: float) -> Identification:
    """Decide by a threshold that is stricter for a partial scan, and by any vote."""
    threshold = found.threshold * (1 - PARTIAL_STRICTNESS * max(0, 1 - support / WHOLE_SUPPORT))
    (best, *others), found = found.candidates, replace(found, threshold=threshold)
    if best.distance > threshold:
        return replace(found, verdict="No match: nobody in the gallery is close enough.")
    if found.scores.votes and found.scores.majority != best.subject:
        return replace(found, verdict="No match: the four classifiers have no majority.")
    if others and others[0].distance <= min(threshold, 1.1 * best.distance):
        return replace(found, verdict=TIED)
    verdict = "Match: closer than a stranger would be."
    return replace(found, match=best.subject, verdict=verdict, outcome=Outcome.MATCH)
