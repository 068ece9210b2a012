"""How close a stranger can come by chance, and so how close a match must be."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

TAIL_SHARES = np.geomspace(0.0005, 0.05, 8)
MIN_IMPOSTOR_PAIRS = 150
MIN_CALIBRATION_PEOPLE = 5
# Set on simulated scans, so that the worst of five plausible functions names about 1% of strangers.
LOW_SHARE, MIN_LOW_DISTANCES = 0.25, 30  # fitted; the rest tell of hair and holes, not of likeness
DEGREES_A_PERSON, MAX_DEGREES = 3, 150  # of freedom
COHORT_PEOPLE, MIN_COHORT = 3, 2  # the next nearest people, whom the nearest must lead
LEAD_SHARES = np.geomspace(0.01, 0.15, 8)
LEAD_RATE_SHARE = 0.4  # of the false accept rate; the rest is a margin for other populations
FULL_SUPPORT = 0.75
PARTIAL_STRICTNESS = 0.25  # the threshold would fall by this share as the support fell to nothing
PROBE_MARGIN = 0.84  # a partial or noisy probe can come nearer a stranger than enrolled scans do


@dataclass(frozen=True)
class ImpostorModel:
    """The logarithm of distances between different people: normal at its low end.

    `quartile` is its lower quartile, which a few pairs are enough to measure.
    """

    mean: float
    spread: float
    quartile: float

    @classmethod
    def of(cls, distances: np.ndarray) -> ImpostorModel:
        logs = _logs(distances)
        shares = np.maximum(TAIL_SHARES, np.linspace(3, 12, len(TAIL_SHARES)) / len(logs)).clip(
            0, 0.5
        )
        scores = [NormalDist().inv_cdf(share) for share in shares]
        spread, mean = np.polyfit(scores, np.quantile(logs, shares), 1)
        return cls(float(mean), float(spread), float(np.quantile(logs, 0.25)))

    def moved_to(self, distances: np.ndarray) -> ImpostorModel:
        """Shift this tail to the population that these distances come from."""
        quartile = float(np.quantile(_logs(distances), 0.25))
        return replace(self, mean=self.mean + quartile - self.quartile, quartile=quartile)

    def threshold(self, false_accept_rate: float, chances: float) -> float:
        """Return the distance that a stranger gets within, in any of `chances`, at this rate."""
        return float(
            np.exp(self.mean + self.spread * NormalDist().inv_cdf(false_accept_rate / chances))
        )


@dataclass(frozen=True)
class LeadModel:
    """By how much a stranger's nearest person leads the cohort, by chance.

    The lead is the logarithm of the nearest distance over `cohort_distance`. The gaps between
    extreme values have exponential tails, so its quantiles are a line in the logarithm of the rate.
    """

    intercept: float
    slope: float

    @classmethod
    def of(cls, leads: np.ndarray) -> LeadModel:
        slope, intercept = np.polyfit(np.log(LEAD_SHARES), np.quantile(leads, LEAD_SHARES), 1)
        return cls(float(intercept), float(slope))

    def max_ratio(self, false_accept_rate: float) -> float:
        """Return the share of the cohort's distance that a stranger gets within, at this rate."""
        lead = self.intercept + self.slope * np.log(LEAD_RATE_SHARE * false_accept_rate)
        return float(np.exp(min(lead, 0)))


def cohort_distance(distances: np.ndarray) -> float:
    """Return the mean distance of the people after the first, given all of them in order.

    An expression or a noisy sensor makes a probe far from everyone, and this measures by how much.
    Zero if there are too few.
    """
    cohort = distances[1 : 1 + COHORT_PEOPLE]
    return float(cohort.mean()) if len(cohort) >= MIN_COHORT else 0.0


def strictness(support: float) -> float:
    """Return the factor on a threshold for a scan that shows this share of the face."""
    return 1 - PARTIAL_STRICTNESS * max(0, 1 - support / FULL_SUPPORT)


def row_for_size(table: np.ndarray, people: int) -> list[float]:
    """Interpolate rows of a gallery size and a model's fields, and return the fields."""
    sizes, *columns = table.T
    return [float(np.interp(np.log(people), np.log(sizes), column)) for column in columns]


def threshold_from_gallery(
    distances: np.ndarray, false_accept_rate: float, people: int, scans: int
) -> float:
    """Set a threshold from the distances between a gallery's own people.

    A line through the low end of the log distances' normal Q-Q plot gives their mean and sd. The
    threshold is a margin below Student's prediction bound, with Bonferroni's correction:
    ``mean + sd * t(rate / scans) * sqrt(1 + 1 / people)``. Pairs share people, so the degrees of
    freedom grow with people, not pairs.

    Parameters
    ----------
    distances : ndarray of shape (N,)
    false_accept_rate, people, scans
        The rate is for a whole search, of `scans` scans of `people` people.

    Returns
    -------
    float
        Zero, which names nobody, if there are too few people or their distances do not vary.
    """
    from scipy.special import ndtri, stdtrit  # only a plug-in's search waits for scipy

    logs = np.sort(_logs(distances))
    low = logs[: max(int(LOW_SHARE * len(logs)), MIN_LOW_DISTANCES)]
    if people < MIN_CALIBRATION_PEOPLE or len(logs) < people or not np.ptp(low):
        return 0.0
    sd, mean = np.polyfit(ndtri(np.arange(1, len(low) + 1) / (len(logs) + 1)), low, 1)
    t = stdtrit(min(DEGREES_A_PERSON * people, MAX_DEGREES), false_accept_rate / scans)
    return PROBE_MARGIN * float(np.exp(mean + sd * t * np.sqrt(1 + 1 / people)))


def _logs(distances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(distances[np.isfinite(distances)], 1e-9))
