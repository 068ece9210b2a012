"""What a plain threshold would make of an evaluation's scores. It never changes how we name."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.evaluation.outcomes import ProbeOutcome
from faceviewer.evaluation.results import OPEN_SET_FPIR, Evaluation

FATES = {
    "named": "Named rightly",
    "missed": "Missed",
    "mistaken": "Mistaken",
    "strangers_named": "Strangers named",
}


@dataclass(frozen=True, eq=False)
class OperatingPoint:
    """Each probe takes the name of its nearest person, if their score reaches the `threshold`.

    A tie counts against the probe.

    Attributes
    ----------
    probes : dict of ndarray of int
        "named", "missed" and "mistaken" share the probes of enrolled people, failed ones too.
        "strangers_named" is of the others.
    false_accept_rate, false_reject_rate : float or None
        Of the impostor and the genuine pairs that were scored.
    """

    evaluation: Evaluation
    threshold: float

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(rows):,} {fate}" for fate, rows in self.probes.items())
        return f"<OperatingPoint at {self.threshold:g}: {counts}>"

    @cached_property
    def probes(self) -> dict[str, np.ndarray]:
        run = self.evaluation
        return fates_of(run, self._is_named, self._is_named & (run.ranks == 1))

    @property
    def named_if_absent(self) -> np.ndarray:
        """The probes of enrolled people who would get a name with their own person taken out."""
        run = self.evaluation
        return np.flatnonzero(run.is_member & (run.rival_distances <= self._distance))

    @property
    def false_accept_rate(self) -> float | None:
        return self._accepted(self.evaluation.sorted_pairs[1])

    @property
    def false_reject_rate(self) -> float | None:
        accepted = self._accepted(self.evaluation.sorted_pairs[0])
        return None if accepted is None else 1 - accepted

    @property
    def rule(self) -> str:
        """Say what this is, and what it is not."""
        words = "At this threshold, a probe takes the name of its best-scoring person, or none. "
        if self.evaluation.source:
            return words + "It plays no part in how faceviewer names anyone."
        return words + (
            "It is only a trial: identify keeps its own rule, which also weighs the scan's quality "
            "and the lead over the next person."
        )

    def outcome(self, index: int) -> ProbeOutcome:
        """Tell what became of a probe, with the `match` that this threshold gives."""
        found = self.evaluation.outcome(index)
        nearest = found.own if found.rank == 1 else found.rival
        return replace(found, match=nearest.subject if nearest and self._is_named[index] else None)

    @cached_property
    def _is_named(self) -> np.ndarray:
        run = self.evaluation
        return np.minimum(run.own_distances, run.rival_distances) <= self._distance

    @property
    def _distance(self) -> np.ndarray:
        """In the scores' own precision, so that one copied from an export is within itself."""
        run = self.evaluation
        limit = float(np.finfo(run.distances.dtype).max)
        return np.array(np.clip(run.sign * self.threshold, -limit, limit), run.distances.dtype)

    def _accepted(self, distances: np.ndarray) -> float | None:
        count = int(distances.searchsorted(self._distance, "right"))
        return count / len(distances) if len(distances) else None


def apply_threshold(evaluation: Evaluation, threshold: float) -> OperatingPoint:
    """See who would be named, missed or mistaken by a threshold alone.

    Parameters
    ----------
    evaluation : Evaluation
    threshold : float
        The largest distance that is accepted; for loaded similarities, the smallest similarity.

    Returns
    -------
    OperatingPoint

    Examples
    --------
    >>> fv.apply_threshold(fv.evaluate("gallery", "probes"), 0)
    <OperatingPoint at 0: 0 named, 4 missed, 0 mistaken, 0 strangers_named>
    """
    check_threshold(threshold)
    return OperatingPoint(evaluation, float(threshold))


def check_threshold(threshold: float) -> None:
    if not math.isfinite(threshold):
        raise FaceviewerError(f"The threshold is {threshold}, but must be a finite number.")


def starting_point(run: Evaluation) -> OperatingPoint:
    """At the matcher's own threshold; without one, just short of the nearest 1% of rivals."""
    rivals, decimals = np.sort(run.rival_distances), decimals_for(run)
    rivals = rivals[np.isfinite(rivals)]
    near_rival = rivals[int(OPEN_SET_FPIR * len(rivals))] - 10.0**-decimals if len(rivals) else 0
    return OperatingPoint(run, round(run.sign * float(run.base_threshold or near_rival), decimals))


def decimals_for(run: Evaluation) -> int:
    """Return enough decimals to divide the range of the scores into a thousand steps."""
    ends = [float(each[i]) for each in run.sorted_pairs if len(each) for i in (0, len(each) // 2)]
    return max(3 - math.floor(math.log10(max(ends, default=1) - min(ends, default=0) or 1)), 0)


def fates_of(run: Evaluation, is_named: np.ndarray, is_right: np.ndarray) -> dict[str, np.ndarray]:
    """Divide the probes among the `FATES`, by whether each was named, and named rightly."""
    member = run.is_member
    masks = member & is_right, member & ~is_named, member & is_named & ~is_right, ~member & is_named
    return dict(zip(FATES, map(np.flatnonzero, masks), strict=True))
