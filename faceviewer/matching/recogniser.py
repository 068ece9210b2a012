"""Open-set identification: search a gallery with any matcher, and name someone or nobody."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import Settings
from faceviewer.matching import evidence
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import LabelledTemplates, Scores, Template
from faceviewer.matching.thresholds import (
    MIN_CALIBRATION_PEOPLE,
    impostors_for_size,
    threshold_from_gallery,
)

# The model's people are not the user's, so its threshold is set as for at least this many.
MIN_ASSUMED_GALLERY = 10_000
MIN_PEOPLE_TO_RECALIBRATE = 4
UNCHECKED_SHARE = 0.85  # a smaller gallery cannot show whether its people are more alike than usual
RECALIBRATION_PROBES = 20
PAIRWISE_RECALIBRATION_SCANS = 10
FULL_SUPPORT, MIN_SUPPORT = 0.75, 0.2
PARTIAL_STRICTNESS = 0.25  # the threshold would fall by this share as the support fell to nothing
UNCALIBRATED = (
    "No match: this matcher takes its threshold from the gallery, "
    f"which needs at least {MIN_CALIBRATION_PEOPLE} different people for that."
)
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
    """A gallery of templates, ready to search.

    Parameters
    ----------
    templates, subjects : sequences of length G
        From `Matcher.describe` under the `settings`, and the person that each shows.
    training : (templates, subjects), optional
        What a matcher that learns is trained on, in place of the gallery.
    """

    def __init__(
        self,
        settings: Settings,
        templates: Sequence[Template],
        subjects: Sequence[str],
        training: LabelledTemplates | None = None,
    ) -> None:
        if not templates:
            raise CannotMatchError("The gallery has no usable scan. Enrol someone first.")
        self.matcher = get_matcher(settings)
        self.people = tuple(dict.fromkeys(subjects))
        self._templates, self._subjects = templates, subjects
        numbers = {subject: number for number, subject in enumerate(self.people)}
        self._owners = np.array([numbers[subject] for subject in subjects])
        gallery = templates, subjects
        self.compare = self.matcher.prepare(gallery, training or gallery)

    @cached_property
    def threshold(self) -> float:
        """The stricter of the model's threshold and the one that the gallery itself calls for."""
        rate, people = self.matcher.settings.false_accept_rate, len(self.people)
        if self.matcher.weighs_evidence:
            return float(evidence.distance_of(evidence.min_log_ratio(rate, len(self._subjects))))
        table = self.matcher.model.matching.get(f"{self.matcher.variant}/tails")
        distances = np.empty(0) if self.matcher.relative else self._impostor_distances()
        if table is None:
            return threshold_from_gallery(distances, rate, people, len(self._subjects))
        impostors = impostors_for_size(table, people)
        shipped = impostors.threshold(rate, max(len(self._subjects), MIN_ASSUMED_GALLERY))
        if self.matcher.relative:
            return shipped
        if people < MIN_PEOPLE_TO_RECALIBRATE or not len(distances):
            return UNCHECKED_SHARE * shipped
        return min(shipped, impostors.moved_to(distances).threshold(rate, len(self._subjects)))

    def identify(self, template: Template) -> Identification:
        return self.decide(template, self.compare(template))

    def decide(
        self, template: Template, scores: Scores, skip: Collection[int] = ()
    ) -> Identification:
        """Rank the people by `scores`, leaving out the gallery scans in `skip`.

        A doubtful or partial scan of the best candidate does not bar a match to a better one.
        """
        found = again = self._decide(template, scores, skip)
        left_out, best = list(skip), found.candidates[0].subject if found.candidates else None
        while not again.match and again.candidates and again.candidates[0].subject == best:
            nearest = again.candidates[0].scan
            theirs = np.flatnonzero(self._owners == self._owners[nearest]).tolist()
            supports = [self._templates[scan]["support"] for scan in theirs if scan not in left_out]
            if self._templates[nearest]["support"] >= min(max(supports), FULL_SUPPORT):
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
        if support < MIN_SUPPORT:
            whose = "this" if template["support"] < MIN_SUPPORT else "the nearest enrolled"
            verdict = f"No match: {whose} scan is too doubtful or incomplete to name anyone."
            return replace(found, threshold=0.0, verdict=verdict, outcome=Outcome.TOO_POOR)
        if self.matcher.weighs_evidence:
            return _by_log_ratio(found, evidence.log_ratio_of(distances[nearest]), len(distances))
        return _by_distance(found, support)

    def _impostor_distances(self) -> np.ndarray:
        scans = np.unique(self._owners, return_index=True)[1]
        compare, owners = self.compare, self._owners
        count = PAIRWISE_RECALIBRATION_SCANS if self.matcher.pairwise else RECALIBRATION_PROBES
        scans = scans[:: -(-len(scans) // count)]
        if self.matcher.pairwise or len(self._templates) > 1000:
            few = ([self._templates[s] for s in scans], [self._subjects[s] for s in scans])
            compare, owners = self.matcher.prepare(few, few), owners[scans]
        rows = [compare(self._templates[s]).distances[owners != self._owners[s]] for s in scans]
        distances = np.concatenate(rows)
        return distances[np.isfinite(distances)]


def _by_log_ratio(found: Identification, log_ratios: np.ndarray, scans: int) -> Identification:
    """Decide by each candidate's likelihood ratio, which allows for all that a scan lacks."""
    best, found = found.candidates[0], replace(found, likelihood_ratio=float(np.exp(log_ratios[0])))
    if log_ratios[0] < evidence.EXCLUSION_LOG_RATIO:
        verdict = "No match: an unknown person. The scan differs from everyone in the gallery."
        return replace(found, verdict=verdict, outcome=Outcome.UNKNOWN)
    if best.distance > found.threshold:
        verdict = "No match: the scan is too poor to tell whether this person is in the gallery."
        return replace(found, verdict=verdict, outcome=Outcome.TOO_POOR)
    if len(log_ratios) > 1 and log_ratios[0] - log_ratios[1] < evidence.MIN_MARGIN:
        return replace(found, verdict=TIED)
    strength = evidence.strength_of(log_ratios[0], scans)
    verdict = f"Match: the evidence is {strength}."
    found = replace(found, match=best.subject, strength=strength)
    return replace(found, verdict=verdict, outcome=Outcome.MATCH)


def _by_distance(found: Identification, support: float) -> Identification:
    """Decide by a threshold that is stricter for a partial scan, and by any vote."""
    threshold = found.threshold * (1 - PARTIAL_STRICTNESS * max(0, 1 - support / FULL_SUPPORT))
    (best, *others), found = found.candidates, replace(found, threshold=threshold)
    if not threshold:
        return replace(found, verdict=UNCALIBRATED)
    if best.distance > threshold:
        return replace(found, verdict="No match: nobody in the gallery is close enough.")
    if found.scores.votes and found.scores.majority != best.subject:
        return replace(found, verdict="No match: the four classifiers have no majority.")
    if others and others[0].distance <= min(threshold, 1.1 * best.distance):
        return replace(found, verdict=TIED)
    verdict = "Match: closer than a stranger would be."
    return replace(found, match=best.subject, verdict=verdict, outcome=Outcome.MATCH)
