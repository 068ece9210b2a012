"""How close a stranger can come by chance, and so how close a match must be."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

TAIL_SHARES = np.geomspace(0.0005, 0.05, 8)
FEWEST_TAIL_PAIRS = 150


@dataclass(frozen=True)
class Tail:
    """The logarithm of distances between different people: normal at its low end.

    `quartile` is its lower quartile, which a few pairs are enough to measure.
    """

    mean: float
    spread: float
    quartile: float

    @classmethod
    def of(cls, distances: np.ndarray) -> Tail:
        logs = _logs(distances)
        shares = np.maximum(TAIL_SHARES, np.linspace(3, 12, len(TAIL_SHARES)) / len(logs)).clip(
            0, 0.5
        )
        scores = [NormalDist().inv_cdf(share) for share in shares]
        spread, mean = np.polyfit(scores, np.quantile(logs, shares), 1)
        return cls(float(mean), float(spread), float(np.quantile(logs, 0.25)))

    def moved_to(self, distances: np.ndarray) -> Tail:
        """Shift this tail to the population that these distances come from."""
        quartile = float(np.quantile(_logs(distances), 0.25))
        return replace(self, mean=self.mean + quartile - self.quartile, quartile=quartile)

    def threshold(self, false_accept_rate: float, chances: int) -> float:
        """Return the distance that a stranger gets within, in any of `chances`, at this rate."""
        return float(
            np.exp(self.mean + self.spread * NormalDist().inv_cdf(false_accept_rate / chances))
        )


def tail_for_size(table: np.ndarray, people: int) -> Tail:
    """Interpolate rows of (gallery size, mean, spread, quartile)."""
    sizes, *columns = table.T
    return Tail(*(float(np.interp(np.log(people), np.log(sizes), column)) for column in columns))


def _logs(distances: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(distances[np.isfinite(distances)], 1e-9))
