"""One-to-one verification: whether two faces are of one person, with no gallery."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from faceviewer.core.settings import Settings
from faceviewer.matching import evidence
from faceviewer.matching.matcher import Matcher, Template
from faceviewer.matching.recogniser import MIN_SUPPORT, Identification, Outcome, Recogniser

LETTERS = "AB"
TOO_WEAK = "The evidence is too weak to say either way."
SHAPE_ONLY = "Only the shapes were compared, since weighing pictures takes a gallery."


class Decision(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    UNDECIDED = "undecided"


HEADLINES = {
    Decision.SAME: "Same person",
    Decision.DIFFERENT: "Different people",
    Decision.UNDECIDED: "Cannot tell",
}


@dataclass(frozen=True)
class Verdict:
    """Whether two scans show one person, and the `reason` in plain words.

    Attributes
    ----------
    strength : str or None
        Of the evidence for the `decision`: "moderate", "strong" or "very strong". Weak
        evidence decides nothing.
    likelihood_ratio : float or None
        How many times likelier the scans are if they show one person than if they show two.
    distance : float or None
        The matcher's, in its own units.
    """

    decision: Decision
    reason: str
    strength: str | None = None
    likelihood_ratio: float | None = None
    distance: float | None = None

    @property
    def headline(self) -> str:
        return HEADLINES[self.decision]

    def __str__(self) -> str:
        return f"{self.headline}. {self.reason}"


def verify(a: Template, b: Template, matcher: Matcher) -> Verdict:
    """Search for each face in a gallery of the other alone. Both searches must agree."""
    for letter, template in zip(LETTERS, (a, b), strict=True):
        if template["ambiguous"]:
            reason = f"{letter} has several faces, and it is unclear which is meant."
            return Verdict(Decision.UNDECIDED, reason)
        if template["support"] < MIN_SUPPORT:
            reason = f"{letter} has a doubtful registration, or shows too little of the face."
            return Verdict(Decision.UNDECIDED, reason)
    needs_gallery = Verdict(
        Decision.UNDECIDED,
        f"The {matcher.name} matcher cannot decide without a gallery of other people. "
        f"The {Settings.matcher} matcher can.",
    )
    if matcher.relative and not matcher.weighs_evidence:
        return needs_gallery
    searches = [
        Recogniser(matcher.settings, [enrolled], ["the other"]).identify(probe)
        for enrolled, probe in ((a, b), (b, a))
    ]
    if not all(found.candidates for found in searches):
        return Verdict(Decision.UNDECIDED, "The scans share nothing that this matcher compares.")
    if matcher.weighs_evidence:
        verdict = _by_evidence(searches)
        if matcher.settings.reads_colour and any(found.remark for found in searches):
            return replace(verdict, reason=f"{verdict.reason} {SHAPE_ONLY}")
        return verdict
    distance = max(found.candidates[0].distance for found in searches)
    if not all(found.threshold for found in searches):
        return replace(needs_gallery, distance=distance)
    if all(found.outcome is Outcome.MATCH for found in searches):
        reason = f"Closer than strangers would be. The {matcher.name} matcher gives no strength."
        return Verdict(Decision.SAME, reason, distance=distance)
    reason = f"Not close enough for the {matcher.name} matcher, which cannot rule a person out."
    return Verdict(Decision.UNDECIDED, reason, distance=distance)


def _by_evidence(searches: list[Identification]) -> Verdict:
    """Go by the search whose likelihood ratio says less."""
    distance = min((s.candidates[0].distance for s in searches), key=lambda d: abs(d - 1))
    log_ratio = float(evidence.log_ratio_of(distance))
    unsure = Verdict(Decision.UNDECIDED, TOO_WEAK, None, float(np.exp(log_ratio)), distance)
    strength, outcomes = evidence.strength_of(abs(log_ratio), 1), {s.outcome for s in searches}
    if strength == "weak" or outcomes not in ({Outcome.MATCH}, {Outcome.UNKNOWN}):
        return unsure
    decision = Decision.SAME if Outcome.MATCH in outcomes else Decision.DIFFERENT
    ratio = evidence.ratio_in_words(log_ratio)
    reason = f"The evidence is {strength}: a likelihood ratio of {ratio}."
    return replace(unsure, decision=decision, reason=reason, strength=strength)
