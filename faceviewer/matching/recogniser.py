"""Open-set identification: search a gallery with any matcher, and name someone or nobody."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np

from faceviewer.core.errors import CannotMatchError
from faceviewer.core.settings import Settings
from faceviewer.matching import evidence
from faceviewer.matching.function import get_matcher
from faceviewer.matching.matcher import LabelledTemplates, Scores, Template
from faceviewer.matching.thresholds import (
    COHORT_PEOPLE,
    FULL_SUPPORT,
    MIN_CALIBRATION_PEOPLE,
    ImpostorModel,
    LeadModel,
    cohort_distance,
    row_for_size,
    strictness,
    threshold_from_gallery,
)

# The model's people are not the user's, so its threshold is set as for at least this many.
MIN_ASSUMED_GALLERY = 10_000
MIN_PEOPLE_TO_RECALIBRATE = 4
UNCHECKED_SHARE = 0.85  # a smaller gallery cannot show whether its people are more alike than usual
RECALIBRATION_PROBES = 20
PAIRWISE_RECALIBRATION_SCANS = 10
MIN_SUPPORT = 0.2
UNCALIBRATED = (
    "No match: this matcher takes its threshold from the gallery, "
    f"which needs at least {MIN_CALIBRATION_PEOPLE} different people for that."
)
TOO_FAR = "No match: nobody in the gallery is close enough."
NO_LEAD = "No match: the nearest person is not clearly closer than the next few."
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


class Ranking(Sequence[Candidate]):
    """Candidates, best first. Each is made when it is asked for, since a gallery may be vast."""

    def __init__(self, subjects: Sequence[str], distances: np.ndarray, scans: np.ndarray) -> None:
        self._subjects, self._distances, self._scans = subjects, distances, scans

    def __len__(self) -> int:
        return len(self._scans)

    @overload
    def __getitem__(self, rank: int) -> Candidate: ...
    @overload
    def __getitem__(self, rank: slice) -> tuple[Candidate, ...]: ...
    def __getitem__(self, rank: int | slice) -> Candidate | tuple[Candidate, ...]:
        if isinstance(rank, slice):
            return tuple(map(self._candidate, self._scans[rank].tolist()))
        return self._candidate(int(self._scans[rank]))

    def __iter__(self) -> Iterator[Candidate]:
        return map(self._candidate, self._scans.tolist())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranking | tuple) and self[:] == other[:]

    def __repr__(self) -> str:
        return repr(self[:])

    def _candidate(self, scan: int) -> Candidate:
        return Candidate(self._subjects[scan], self._distances.item(scan), scan)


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
    remark : str
        What the comparison went without, such as colour. The `verdict` ends with it.
    is_tied : bool
        The outcome is undecided because two enrolled people are both close enough.
    """

    candidates: Sequence[Candidate]
    match: str | None
    threshold: float
    verdict: str
    scores: Scores
    outcome: Outcome
    likelihood_ratio: float | None = None
    strength: str | None = None
    remark: str = ""
    is_tied: bool = False

    def __repr__(self) -> str:
        return f"<Identification: match={self.match!r}. {self.verdict}>"


class Limits(NamedTuple):
    """Distances that a stranger seldom gets within: of anyone in a `search`, and in one `pair`."""

    search: float
    pair: float = 0.0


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

    @property
    def threshold(self) -> float:
        return self.limits.search

    @cached_property
    def limits(self) -> Limits:
        """The stricter of the model's limits and those that the gallery itself calls for."""
        rate, people = self.matcher.settings.false_accept_rate, len(self.people)
        scans = len(self._subjects)
        if self.matcher.weighs_evidence:
            return Limits(float(evidence.distance_of(evidence.min_log_ratio(rate, scans))))
        table = self.matcher.calibration("tails")
        distances = np.empty(0) if self.matcher.relative else self._impostor_distances()
        if table is None:
            return Limits(threshold_from_gallery(distances, rate, people, scans))
        impostors = ImpostorModel(*row_for_size(table, people))
        search = impostors.threshold(rate, max(scans, MIN_ASSUMED_GALLERY))
        pair = impostors.threshold(rate, scans / people)
        if self.matcher.relative:
            return Limits(search, pair)
        if people < MIN_PEOPLE_TO_RECALIBRATE or not len(distances):
            return Limits(UNCHECKED_SHARE * search, UNCHECKED_SHARE * pair)
        own = impostors.moved_to(distances)
        return Limits(
            min(search, own.threshold(rate, scans)), min(pair, own.threshold(rate, scans / people))
        )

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
        if again is not found and again.match == best:
            found = replace(again, scores=replace(again.scores, distances=found.scores.distances))
        return self._remarked(found, template)

    def _remarked(self, found: Identification, template: Template) -> Identification:
        if not found.candidates:
            return found
        scan = found.candidates[0].scan
        remark = self.matcher.remark(template, self._templates[scan], found.scores, scan)
        return replace(found, verdict=f"{found.verdict} {remark}".strip(), remark=remark)

    def _decide(self, template: Template, scores: Scores, skip: Collection[int]) -> Identification:
        if len(skip):
            skipped = np.isin(np.arange(len(self._subjects)), list(skip))
            scores = self.matcher.without(scores, skipped, self._subjects)
        distances = np.asarray(scores.distances, float)
        order = np.argsort(distances, kind="stable")[: np.isfinite(distances).sum()]
        firsts = np.full(len(self.people), len(order))
        np.minimum.at(firsts, self._owners[order], np.arange(len(order)))
        nearest = order[np.sort(firsts[firsts < len(order)])]
        candidates = Ranking(self._subjects, distances, nearest)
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
        if best.distance <= self.threshold and (why := self.matcher.objection(scores, best.scan)):
            return replace(found, threshold=0.0, verdict=why)
        if self.matcher.weighs_evidence:
            return _by_log_ratio(
                found, evidence.log_ratio_of(distances[nearest[:2]]), len(distances)
            )
        threshold = self.threshold
        if by_lead := self._lead_threshold(candidates):
            threshold = (min if self.matcher.needs_lead else max)(threshold, by_lead)
        return _by_distance(found, threshold, support)

    def _lead_threshold(self, candidates: Sequence[Candidate]) -> float:
        """Return the distance within which the first candidate leads the rest beyond chance.

        A stranger also leads when only one enrolled scan is of their kind, such as a child's or a
        noisy camera's. So the distance must also be one that few strangers get to any one person.
        """
        table, limits = self.matcher.calibration("leads"), self.limits
        if table is None or not limits.pair:
            return 0.0
        own_scans = (self._owners == self._owners[candidates[0].scan]).sum()
        share_of_chances = min(len(self._owners) / len(self.people) / own_scans, 1)
        rate = self.matcher.settings.false_accept_rate * share_of_chances
        ratio = LeadModel(*row_for_size(table, len(candidates))).max_ratio(rate)
        nearest = np.array([each.distance for each in candidates[: 1 + COHORT_PEOPLE]])
        return min(ratio * cohort_distance(nearest), limits.pair)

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
        return replace(found, verdict=TIED, is_tied=True)
    strength = evidence.strength_of(log_ratios[0], scans)
    verdict = f"Match: the evidence is {strength}."
    found = replace(found, match=best.subject, strength=strength)
    return replace(found, verdict=verdict, outcome=Outcome.MATCH)


def _by_distance(found: Identification, threshold: float, support: float) -> Identification:
    """Decide by this probe's threshold, made stricter for a partial scan, and by any vote."""
    fixed, threshold = found.threshold * strictness(support), threshold * strictness(support)
    (best, *others), found = found.candidates[:2], replace(found, threshold=threshold)
    if not threshold:
        return replace(found, verdict=UNCALIBRATED)
    if best.distance > threshold:
        return replace(found, verdict=NO_LEAD if best.distance <= fixed else TOO_FAR)
    if found.scores.votes and found.scores.majority != best.subject:
        return replace(found, verdict="No match: the four classifiers have no majority.")
    is_clear_of_next = best.distance <= fixed and others and others[0].distance > fixed
    if others and others[0].distance <= 1.1 * best.distance and not is_clear_of_next:
        return replace(found, verdict=TIED, is_tied=True)
    verdict = "Match: closer than a stranger would be."
    return replace(found, match=best.subject, verdict=verdict, outcome=Outcome.MATCH)
