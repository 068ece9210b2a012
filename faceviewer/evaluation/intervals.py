"""95% confidence intervals by resampling subjects, since one person's scans are not independent."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.evaluation.metrics import Roc

RESAMPLES = 1000
THRESHOLDS = 400
Z = 1.959964


@dataclass(frozen=True)
class Figure:
    """A fraction with its 95% interval."""

    value: float
    low: float
    high: float


def figure_of(value: float, resampled: np.ndarray, trials: int) -> Figure:
    """Take the middle 95% of `resampled`, but no less than Wilson's interval over `trials`.

    Resampling alone would call a run without errors certain.
    """
    low, high = np.percentile(resampled, [2.5, 97.5])
    centre = (value * trials + Z**2 / 2) / (trials + Z**2)
    reach = Z * math.sqrt(value * (1 - value) * trials + Z**2 / 4) / (trials + Z**2)
    low, high = min(low, centre - reach, value), max(high, centre + reach, value)
    return Figure(float(value), max(float(low), 0.0), min(float(high), 1.0))


def resampled_sums(counts: np.ndarray, subjects: np.ndarray) -> np.ndarray:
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


def rate_of(successes: np.ndarray, subjects: np.ndarray) -> Figure | None:
    """Return the mean over probes of `successes`, or None if there are no probes."""
    if not len(successes):
        return None
    won, tried = resampled_sums(np.column_stack([successes, np.ones(len(subjects))]), subjects).T
    return figure_of(float(np.mean(successes)), won / tried, len(successes))


def resampled_rocs(
    distances: np.ndarray,
    genuine: np.ndarray,
    impostor: np.ndarray,
    subjects: np.ndarray,
    thresholds: np.ndarray,
    attempts: np.ndarray | None = None,
) -> list[Roc]:
    """Return the curve at `thresholds` for each draw of subjects.

    Parameters
    ----------
    distances, genuine, impostor : ndarray of shape (probes, N)
        The two masks pick each probe's distances of either kind.
    attempts : ndarray of shape (probes,)
        As in `roc_curve`.
    """
    bounds = np.r_[-np.inf, thresholds, np.inf].astype(distances.dtype)

    def accepted(mask: np.ndarray) -> np.ndarray:
        rows = (np.sort(row[chosen]) for row, chosen in zip(distances, mask, strict=True))
        return resampled_sums(np.array([r.searchsorted(bounds, "right") for r in rows]), subjects)

    false, true = accepted(impostor), accepted(genuine)
    wholes = true[:, -1] if attempts is None else resampled_sums(attempts[:, None], subjects)[:, 0]
    return [
        Roc(f / f[-1], t / whole, 1 / f[-1])
        for f, t, whole in zip(false, true, wholes, strict=True)
        if f[-1] and whole
    ]


def telling_thresholds(genuine: np.ndarray, impostor: np.ndarray) -> np.ndarray:
    """Choose from sorted distances those where a curve moves: the tails that overlap."""

    def tail(count: int) -> np.ndarray:
        return np.geomspace(1, count, THRESHOLDS // 2).astype(int) - 1 if count else np.r_[:0]

    return np.unique(np.r_[genuine[::-1][tail(len(genuine))], impostor[tail(len(impostor))]])
