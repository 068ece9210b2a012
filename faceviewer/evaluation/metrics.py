"""Recognition figures from distances. Smaller is more alike, and a tie counts against the probe."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Roc:
    """The corners of a curve of accept rates, from (0, 0), by rising threshold.

    `finest_false_rate` is that of a single false accept.
    """

    false_accepts: np.ndarray
    true_accepts: np.ndarray
    finest_false_rate: float

    @property
    def equal_error_rate(self) -> float:
        """Where the curve, drawn straight between its corners, has equal errors of both kinds."""
        gap = self.false_accepts - (1 - self.true_accepts)
        return float(np.interp(0, gap, self.false_accepts))

    def rate_at(self, false_accept_rate: float) -> float:
        """Return the best true accept rate of any threshold within `false_accept_rate`."""
        return float(self.true_accepts[self.false_accepts <= false_accept_rate].max())


def roc_curve(genuine: np.ndarray, impostor: np.ndarray, attempts: int | None = None) -> Roc:
    """Return the ROC of sorted distances, where those up to a threshold are accepted.

    `attempts` replaces the number of genuine distances as the whole, for open-set identification,
    where some attempts fail at any threshold.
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
    """Return the share of probes found by each rank from 1. Rank 0 is a miss at every rank."""
    return np.bincount(ranks, minlength=people + 1)[1:].cumsum() / len(ranks)


def chance_of_rank1(ranks: np.ndarray, people: int, size: int) -> np.ndarray:
    """Return each probe's chance of coming first in a random gallery of `size` that includes it.

    That is the chance that none of the rank - 1 people ahead of it is drawn.
    """
    ahead = np.arange(people - 1)
    survives = np.clip((people - size - ahead) / (people - 1 - ahead), 0, None)
    return np.r_[0, 1, survives.cumprod()][ranks]


def pairs_needed(false_accept_rate: float) -> int:
    """Return how many trials without an error show, with 95% confidence, a rate this low."""
    return math.ceil(3 / false_accept_rate)
