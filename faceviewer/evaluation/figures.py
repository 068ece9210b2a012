"""The curves and figures of one set of probes."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.evaluation.intervals import (
    Figure,
    figure_of,
    rate_of,
    resampled_rocs,
    telling_thresholds,
)
from faceviewer.evaluation.metrics import Roc, cmc_curve, pairs_needed, roc_curve

if TYPE_CHECKING:
    from faceviewer.evaluation.results import Evaluation

FALSE_ACCEPT_RATE = 0.001
FALSE_ALARM_RATE = 0.01
FEW_GENUINE_PAIRS = 30
TITLES = {
    "rank1": "Rank-1",
    "nearest_neighbour": "Nearest neighbour",
    "eer": "EER",
    "vr_at_far_0.001": "VR at 0.1% FAR",
    "dir_at_fpir_0.01": "Open set at 1%",
    "named_rightly": "Named rightly",
    "named_wrongly": "Named wrongly",
    "strangers_named": "Strangers named",
}
MEANINGS = {
    "rank1": "Probes whose own person came first.",
    "nearest_neighbour": "Probes whose nearest gallery scan is of their own person.",
    "eer": "Equal error rate: where false accepts and false rejects are as frequent.",
    "vr_at_far_0.001": "Genuine pairs accepted when 0.1% of impostor pairs are.",
    "dir_at_fpir_0.01": "Probes found first and accepted when 1% of strangers are given a name.",
    "named_rightly": "Probes of enrolled people given their own name, at the matcher's threshold.",
    "named_wrongly": "Probes of enrolled people given another's name, at the matcher's threshold.",
    "strangers_named": "Probes of other people given a name, at the matcher's threshold.",
}


@dataclass(frozen=True, eq=False)
class Figures:
    """Results over the probes `rows` of an evaluation. A figure with no trials is None."""

    evaluation: Evaluation
    rows: np.ndarray

    @cached_property
    def members(self) -> np.ndarray:
        """The probes of people in the gallery, failed ones too."""
        return self.rows[self.evaluation.is_member[self.rows]]

    @cached_property
    def strangers(self) -> np.ndarray:
        """The probes of people outside the gallery that could be searched for."""
        return self.rows[(~self.evaluation.is_member & ~self.evaluation.is_failed)[self.rows]]

    def rate(self, successes: np.ndarray, rows: np.ndarray) -> Figure | None:
        """Return the mean of `successes`, which covers all probes, over `rows`."""
        return rate_of(successes[rows], self.evaluation.subjects[rows])

    @cached_property
    def cmc(self) -> np.ndarray:
        ranks = self.evaluation.ranks[self.members]
        return cmc_curve(ranks, len(self.evaluation.people)) if len(ranks) else np.empty(0)

    @cached_property
    def rank1(self) -> Figure | None:
        return self.rate(self.evaluation.ranks == 1, self.members)

    @cached_property
    def nearest_neighbour(self) -> Figure | None:
        return self.rate(self.evaluation.nearest_is_own, self.members)

    @cached_property
    def named_rightly(self) -> Figure | None:
        return self._named(self.evaluation.is_named_rightly, self.members)

    @cached_property
    def named_wrongly(self) -> Figure | None:
        run = self.evaluation
        return self._named(run.is_named & ~run.is_named_rightly, self.members)

    @cached_property
    def strangers_named(self) -> Figure | None:
        return self._named(self.evaluation.is_named, self.strangers)

    def _named(self, successes: np.ndarray, rows: np.ndarray) -> Figure | None:
        return None if self.evaluation.matches is None else self.rate(successes, rows)

    @property
    def pair_counts(self) -> tuple[int, int]:
        """The numbers of genuine and of impostor pairs that were scored."""
        return self._verification.genuine_count, self._verification.impostor_count

    @property
    def roc(self) -> Roc | None:
        return self._verification.curve

    @property
    def eer(self) -> Figure | None:
        return self._verification.equal_error_rate

    @property
    def vr_at_far(self) -> Figure | None:
        """The verification rate at 0.1% false accepts."""
        return self._verification.rate

    @property
    def open_set(self) -> Roc | None:
        """Members found first and accepted, against searches of strangers that end in a name."""
        return self._open_set.curve

    @property
    def dir_at_fpir(self) -> Figure | None:
        """The open-set rate at 1% false alarms."""
        return self._open_set.rate

    @cached_property
    def by_name(self) -> dict[str, Figure | None]:
        """Every figure, under its name in `TITLES`."""
        figures = (
            self.rank1, self.nearest_neighbour, self.eer, self.vr_at_far, self.dir_at_fpir,
            self.named_rightly, self.named_wrongly, self.strangers_named,
        )  # fmt: skip
        return dict(zip(TITLES, figures, strict=True))

    @property
    def too_few_pairs(self) -> dict[str, str]:
        genuine, impostor = self.pair_counts
        notes = {}
        if min(genuine, impostor) < FEW_GENUINE_PAIRS:
            notes["eer"] = (
                f"Too few pairs for the equal error rate: {genuine:,} genuine and {impostor:,} "
                f"impostor pairs, where {FEW_GENUINE_PAIRS} of each are needed."
            )
        if impostor < (needed := pairs_needed(FALSE_ACCEPT_RATE)) or genuine < FEW_GENUINE_PAIRS:
            notes["vr_at_far_0.001"] = (
                f"Too few pairs for the rate at 0.1% false accepts: {genuine:,} genuine and "
                f"{impostor:,} impostor pairs, where {FEW_GENUINE_PAIRS} and {needed:,} are needed."
            )
        return notes

    @property
    def too_few(self) -> dict[str, str]:
        """Say, by a figure's name, where there are too few trials to trust it."""
        searches, notes = self._open_set.impostor_count, self.too_few_pairs
        if searches < (needed := pairs_needed(FALSE_ALARM_RATE)):
            notes["dir_at_fpir_0.01"] = (
                f"Too few strangers for the open-set rate at 1% false alarms: {searches:,} "
                f"searches, where {needed} are needed."
            )
        return notes

    @cached_property
    def _verification(self) -> _TradeOff:
        run = self.evaluation
        distances, own = run.distances[self.rows], run.is_genuine[self.rows]
        scored = ~np.isnan(distances)
        subjects = run.subjects[self.rows]
        return _trade_off(distances, scored & own, scored & ~own, subjects, FALSE_ACCEPT_RATE)

    @cached_property
    def _open_set(self) -> _TradeOff:
        """With no strangers, each member also plays one, with their own person taken out."""
        run, rows = self.evaluation, self.rows
        distances = np.column_stack([run.own_distances[rows], run.rival_distances[rows]])
        found = np.outer(run.ranks[rows] == 1, [True, False])
        alarming = ~run.is_failed[rows] & (~run.is_member[rows] | (not len(self.strangers)))
        alarms = np.outer(alarming, [False, True])
        attempts = run.is_member[rows]
        return _trade_off(distances, found, alarms, run.subjects[rows], FALSE_ALARM_RATE, attempts)


@dataclass(frozen=True)
class _TradeOff:
    genuine_count: int
    impostor_count: int
    curve: Roc | None = None
    equal_error_rate: Figure | None = None
    rate: Figure | None = None


def _trade_off(
    distances: np.ndarray,
    is_genuine: np.ndarray,
    is_impostor: np.ndarray,
    subjects: np.ndarray,
    false_rate: float,
    attempts: np.ndarray | None = None,
) -> _TradeOff:
    genuine, impostor = np.sort(distances[is_genuine]), np.sort(distances[is_impostor])
    trials = len(genuine) if attempts is None else int(attempts.sum())
    if not trials or not len(impostor):
        return _TradeOff(len(genuine), len(impostor))
    curve, thresholds = roc_curve(genuine, impostor, trials), telling_thresholds(genuine, impostor)
    draws = resampled_rocs(distances, is_genuine, is_impostor, subjects, thresholds, attempts)
    errors, rates = np.transpose([(c.equal_error_rate, c.rate_at(false_rate)) for c in draws])
    return _TradeOff(
        len(genuine),
        len(impostor),
        curve,
        figure_of(curve.equal_error_rate, errors, trials),
        figure_of(curve.rate_at(false_rate), rates, trials),
    )
