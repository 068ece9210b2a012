"""Whether two variants differ on the same probes by more than chance."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from faceviewer.evaluation.results import Evaluation

SIGNIFICANCE = 0.05
RESAMPLES = 9999
RESAMPLED_TOGETHER = 1000
SUCCESSES: dict[str, Callable[[Evaluation], np.ndarray]] = {
    "rank1": lambda run: run.ranks == 1,
    "named_rightly": lambda run: run.is_named_rightly,
}
METHOD = (
    "Each test flips the sign of whole people's differences, since one person's probes are alike. "
    "Holm's method adjusts p for the number of pairs. “Not shown” does not mean equal: "
    "it takes at least six people who differ."
)


@dataclass(frozen=True, eq=False)
class PairedTest:
    """Two evaluations of the same probes, compared on one `figure`: "rank1" or "named_rightly".

    Attributes
    ----------
    only_first, only_second : ndarray of int
        The probes that one got right and the other did not.
    people : int
        Those whom one served better than the other. They are the test's sample.
    p_value, adjusted_p : float
        Two-sided; and by Holm's method, over all the pairs that were tested on this figure.
    """

    figure: str
    first: Evaluation
    second: Evaluation
    only_first: np.ndarray
    only_second: np.ndarray
    people: int
    p_value: float
    adjusted_p: float

    @property
    def better(self) -> Evaluation | None:
        """None unless they differ at the 5% level, after adjustment."""
        if self.adjusted_p > SIGNIFICANCE:
            return None
        return self.first if len(self.only_first) > len(self.only_second) else self.second


def paired_tests(
    evaluations: Sequence[Evaluation], check: Callable[[], object] = tuple
) -> tuple[PairedTest, ...]:
    """Test every two evaluations of one experiment. `check` may raise to stop the work."""
    pairs, tests = list(combinations(evaluations, 2)), []
    for figure, successes in SUCCESSES.items():
        found = []
        for first, second in pairs:
            check()
            is_mated = first.is_member & second.is_member
            gains = (successes(first).astype(int) - successes(second)) * is_mated
            by_person = np.bincount(first.subjects, gains)
            by_person = by_person[by_person != 0]
            only, p = (np.flatnonzero(gains > 0), np.flatnonzero(gains < 0)), sign_flip_p(by_person)
            found.append(PairedTest(figure, first, second, *only, len(by_person), p, p))
        adjusted = holm([test.p_value for test in found])
        tests += [replace(test, adjusted_p=p) for test, p in zip(found, adjusted, strict=True)]
    return tuple(tests)


def sign_flip_p(differences: np.ndarray) -> float:
    """Return the two-sided p of a permutation test that `differences` are symmetric about zero.

    It is exact for up to 13 of them, and where all are of one size, as McNemar's test.
    """
    if len(differences) < 2:
        return 1.0
    from scipy import stats  # only a comparison waits for it

    if not np.ptp(np.abs(differences)):
        return float(stats.binomtest(int((differences > 0).sum()), len(differences)).pvalue)
    test = stats.permutation_test(
        (differences,),
        np.sum,
        permutation_type="samples",
        n_resamples=RESAMPLES,
        batch=RESAMPLED_TOGETHER,
        random_state=0,
    )
    return float(test.pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's step-down method, which holds however the tests are related."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1).tolist()
