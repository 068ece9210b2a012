"""Biometric performance from distances: ROC, EER and CMC, with 95% confidence intervals.

Smaller is more alike, and a tie counts against the probe. Intervals come from a cluster bootstrap
over subjects, since one person's scans are not independent.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

RESAMPLES = 1000
MAX_THRESHOLDS = 400  # on each resampled curve
Z = 1.959964  # the normal deviate of a 95% interval


@dataclass(frozen=True)
class Estimate:
    """A fraction with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Roc:
    """The corners of a receiver operating characteristic, from (0, 0), by rising threshold.

    Attributes
    ----------
    false_accepts, true_accepts : ndarray of shape (K,)
        FMR and 1 - FNMR; in open-set identification, FPIR and 1 - FNIR.
    finest_false_rate : float
        That of a single false accept.
    """

    false_accepts: np.ndarray
    true_accepts: np.ndarray
    finest_false_rate: float

    @property
    def equal_error_rate(self) -> float:
        """The EER: where FMR = FNMR, on the curve drawn straight between its corners."""
        excess = self.false_accepts - (1 - self.true_accepts)
        return float(np.interp(0, excess, self.false_accepts))

    def rate_at(self, false_accept_rate: float) -> float:
        """Return the best true accept rate of any threshold within `false_accept_rate`."""
        return float(self.true_accepts[self.false_accepts <= false_accept_rate].max())


def roc_curve(genuine: np.ndarray, impostor: np.ndarray, attempts: int | None = None) -> Roc:
    """Return the ROC, where distances up to a threshold are accepted.

    Parameters
    ----------
    genuine, impostor : ndarray of shapes (N,) and (M,)
        Sorted distances.
    attempts : int, optional
        Replaces N as the denominator in open-set identification, where some fail at any threshold.
    """
    steps = np.unique(genuine)

    def shares(distances: np.ndarray, whole: int) -> np.ndarray:
        below, up_to = distances.searchsorted(steps), distances.searchsorted(steps, "right")
        return np.r_[0, np.column_stack([below, up_to]).ravel(), len(distances)] / whole

    false, true = shares(impostor, len(impostor)), shares(genuine, attempts or len(genuine))
    return Roc(false, true, 1 / len(impostor))


def ranks_of(distances: np.ndarray, mates: np.ndarray) -> np.ndarray:
    """Return each probe's rank, or 0 where its own person could not be compared.

    Parameters
    ----------
    distances : ndarray of shape (probes, people)
    mates : ndarray of shape (probes,)
        The column of each probe's own person, or -1.
    """
    own = distances[np.arange(len(mates)), mates]
    found = (mates >= 0) & np.isfinite(own)
    return np.where(found, (distances <= own[:, None]).sum(axis=1), 0)


def cmc_curve(ranks: np.ndarray, people: int) -> np.ndarray:
    """Return the cumulative match characteristic (people,). Rank 0 is a miss at every rank."""
    return np.bincount(ranks, minlength=people + 1)[1:].cumsum() / len(ranks)


def chance_of_rank1(ranks: np.ndarray, people: int, size: int) -> np.ndarray:
    """Return each probe's chance of coming first in a random gallery of `size` that includes it.

    That is the hypergeometric chance that none of the rank - 1 people ahead of it is drawn.
    """
    ahead = np.arange(people - 1)
    survives = np.clip((people - size - ahead) / (people - 1 - ahead), 0, None)
    return np.r_[0, 1, survives.cumprod()][ranks]


def pairs_needed(false_accept_rate: float) -> int:
    """Return how many trials without an error show a rate this low, by the rule of three."""
    return math.ceil(3 / false_accept_rate)


def _with_interval(value: float, resampled: np.ndarray | list[float], trials: int) -> Estimate:
    """Take the percentile interval of `resampled`, widened to Wilson's interval over `trials`.

    Resampling alone would call a run without errors certain.
    """
    low, high = np.percentile(resampled, [2.5, 97.5])
    centre = (value * trials + Z**2 / 2) / (trials + Z**2)
    half_width = Z * math.sqrt(value * (1 - value) * trials + Z**2 / 4) / (trials + Z**2)
    low, high = min(low, centre - half_width, value), max(high, centre + half_width, value)
    return Estimate(float(value), max(float(low), 0.0), min(float(high), 1.0))


def _bootstrap_sums(counts: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Sum the rows of `counts` (probes, K) over each draw of subjects. Gives (RESAMPLES, K)."""
    names, owner = np.unique(subjects, return_inverse=True)
    by_subject = np.zeros((len(names), counts.shape[1]))
    np.add.at(by_subject, owner, counts)
    return _draws(len(names)) @ by_subject


@lru_cache(maxsize=2)
def _draws(subjects: int) -> np.ndarray:
    """How often each subject is drawn in each resample."""
    evenly = np.full(subjects, 1 / subjects)
    return np.random.default_rng(0).multinomial(subjects, evenly, RESAMPLES).astype(float)


def bootstrap_rate(successes: np.ndarray, subjects: np.ndarray) -> Estimate | None:
    """Return the mean of `successes` (probes,) with its interval; None without probes."""
    if not len(successes):
        return None
    hits, trials = _bootstrap_sums(np.column_stack([successes, np.ones(len(subjects))]), subjects).T
    return _with_interval(float(np.mean(successes)), hits / trials, len(successes))


@dataclass(frozen=True)
class RocEstimate:
    """A ROC with its EER and one true accept `rate`. They are None without trials of both kinds."""

    genuine_count: int
    impostor_count: int
    curve: Roc | None = None
    equal_error_rate: Estimate | None = None
    rate: Estimate | None = None


def bootstrap_roc(
    distances: np.ndarray,
    is_genuine: np.ndarray,
    is_impostor: np.ndarray,
    subjects: np.ndarray,
    false_accept_rate: float,
    attempts: np.ndarray | None = None,
) -> RocEstimate:
    """Return the ROC, and intervals for its EER and its true accept rate at `false_accept_rate`.

    Parameters
    ----------
    distances, is_genuine, is_impostor : ndarray of shape (probes, N)
        The two masks pick each probe's distances of either kind.
    subjects, attempts : ndarray of shape (probes,)
        Each probe's person, and whether it counts among the `attempts` of `roc_curve`.
    """
    genuine, impostor = np.sort(distances[is_genuine]), np.sort(distances[is_impostor])
    trials = len(genuine) if attempts is None else int(attempts.sum())
    if not trials or not len(impostor):
        return RocEstimate(len(genuine), len(impostor))
    # The resampled curves are read only where they move: on the two tails that overlap.
    thresholds = np.unique(np.r_[_near_start(genuine[::-1]), _near_start(impostor)])
    bounds = np.r_[-np.inf, thresholds, np.inf].astype(distances.dtype)

    def accepted(mask: np.ndarray) -> np.ndarray:
        rows = (np.sort(row[chosen]) for row, chosen in zip(distances, mask, strict=True))
        return _bootstrap_sums(np.array([r.searchsorted(bounds, "right") for r in rows]), subjects)

    false, true = accepted(is_impostor), accepted(is_genuine)
    wholes = true[:, -1] if attempts is None else _bootstrap_sums(attempts[:, None], subjects)[:, 0]
    counts = zip(false, true, wholes, strict=True)
    draws = [Roc(f / f[-1], t / whole, 1 / f[-1]) for f, t, whole in counts if f[-1] and whole]
    curve = roc_curve(genuine, impostor, trials)
    eer = _with_interval(curve.equal_error_rate, [c.equal_error_rate for c in draws], trials)
    rates = [c.rate_at(false_accept_rate) for c in draws]
    rate = _with_interval(curve.rate_at(false_accept_rate), rates, trials)
    return RocEstimate(len(genuine), len(impostor), curve, eer, rate)


def _near_start(values: np.ndarray) -> np.ndarray:
    """Sample `values` at geometrically growing indices."""
    if not len(values):
        return values
    return values[np.geomspace(1, len(values), MAX_THRESHOLDS // 2).astype(int) - 1]
