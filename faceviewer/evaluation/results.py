"""One matcher's evaluation: every curve and figure of its score matrix."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faceviewer.core.display import html_of
from faceviewer.evaluation.metrics import (
    Estimate,
    Roc,
    RocEstimate,
    bootstrap_rate,
    bootstrap_roc,
    cmc_curve,
    pairs_needed,
)
from faceviewer.evaluation.outcomes import ScoreMatrix

FALSE_ACCEPT_RATE = 0.001
OPEN_SET_FPIR = 0.01
MIN_PAIRS = 30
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
    """Curves and rates over the probes `rows` of a score matrix. A rate with no trials is None."""

    evaluation: ScoreMatrix
    rows: np.ndarray

    @cached_property
    def members(self) -> np.ndarray:
        """The mated probes: those of people in the gallery, failed ones too."""
        return self.rows[self.evaluation.is_member[self.rows]]

    @cached_property
    def strangers(self) -> np.ndarray:
        """The non-mated probes, of people outside the gallery, that did not fail."""
        return self.rows[(~self.evaluation.is_member & ~self.evaluation.is_failed)[self.rows]]

    def rate(self, successes: np.ndarray, rows: np.ndarray) -> Estimate | None:
        """Return the mean of `successes`, which covers all probes, over `rows`."""
        return bootstrap_rate(successes[rows], self.evaluation.subjects[rows])

    @cached_property
    def cmc(self) -> np.ndarray:
        ranks = self.evaluation.ranks[self.members]
        return cmc_curve(ranks, len(self.evaluation.people)) if len(ranks) else np.empty(0)

    @cached_property
    def rank1(self) -> Estimate | None:
        return self.rate(self.evaluation.ranks == 1, self.members)

    @cached_property
    def nearest_neighbour(self) -> Estimate | None:
        return self.rate(self.evaluation.nearest_is_own, self.members)

    @cached_property
    def named_rightly(self) -> Estimate | None:
        return self._named(self.evaluation.is_named_rightly, self.members)

    @cached_property
    def named_wrongly(self) -> Estimate | None:
        return self._named(self.evaluation.is_misnamed, self.members)

    @cached_property
    def strangers_named(self) -> Estimate | None:
        return self._named(self.evaluation.is_named, self.strangers)

    def _named(self, successes: np.ndarray, rows: np.ndarray) -> Estimate | None:
        return None if self.evaluation.matches is None else self.rate(successes, rows)

    @property
    def pair_counts(self) -> tuple[int, int]:
        """The numbers of genuine and of impostor pairs that were scored."""
        return self._verification.genuine_count, self._verification.impostor_count

    @property
    def roc(self) -> Roc | None:
        return self._verification.curve

    @property
    def eer(self) -> Estimate | None:
        return self._verification.equal_error_rate

    @property
    def vr_at_far(self) -> Estimate | None:
        """The verification rate, 1 - FNMR, at an FMR of 0.1%."""
        return self._verification.rate

    @property
    def open_set(self) -> Roc | None:
        """Members found first and accepted, against searches of strangers that end in a name."""
        return self._open_set.curve

    @property
    def dir_at_fpir(self) -> Estimate | None:
        """The detection and identification rate, 1 - FNIR, at an FPIR of 1%."""
        return self._open_set.rate

    @cached_property
    def by_name(self) -> dict[str, Estimate | None]:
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
        if min(genuine, impostor) < MIN_PAIRS:
            notes["eer"] = (
                f"Too few pairs for the equal error rate: {genuine:,} genuine and {impostor:,} "
                f"impostor pairs, where {MIN_PAIRS} of each are needed."
            )
        if impostor < (needed := pairs_needed(FALSE_ACCEPT_RATE)) or genuine < MIN_PAIRS:
            notes["vr_at_far_0.001"] = (
                f"Too few pairs for the rate at 0.1% false accepts: {genuine:,} genuine and "
                f"{impostor:,} impostor pairs, where {MIN_PAIRS} and {needed:,} are needed."
            )
        return notes

    @property
    def too_few(self) -> dict[str, str]:
        """Say, by a figure's name, where there are too few trials to trust it."""
        searches, notes = self._open_set.impostor_count, self.too_few_pairs
        if searches < (needed := pairs_needed(OPEN_SET_FPIR)):
            notes["dir_at_fpir_0.01"] = (
                f"Too few strangers for the open-set rate at 1% false alarms: {searches:,} "
                f"searches, where {needed} are needed."
            )
        return notes

    @cached_property
    def _verification(self) -> RocEstimate:
        run = self.evaluation
        distances, own = run.distances[self.rows], run.is_genuine[self.rows]
        scored = ~np.isnan(distances)
        subjects = run.subjects[self.rows]
        return bootstrap_roc(distances, scored & own, scored & ~own, subjects, FALSE_ACCEPT_RATE)

    @cached_property
    def _open_set(self) -> RocEstimate:
        """With no strangers, each member also plays one, with their own person taken out."""
        run, rows = self.evaluation, self.rows
        distances = np.column_stack([run.own_distances[rows], run.rival_distances[rows]])
        found = np.outer(run.ranks[rows] == 1, [True, False])
        alarming = ~run.is_failed[rows] & (~run.is_member[rows] | (not len(self.strangers)))
        alarms = np.outer(alarming, [False, True])
        attempts = run.is_member[rows]
        return bootstrap_roc(distances, found, alarms, run.subjects[rows], OPEN_SET_FPIR, attempts)


class Evaluation(ScoreMatrix):
    """One matcher's `ScoreMatrix`, with its figures. A figure with no trials is None.

    Attributes
    ----------
    distances : ndarray of shape (probes, gallery scans)
        NaN where a pair was not scored.
    rank1, eer, vr_at_far : float or None
        Fractions: rank-1 identification, equal error rate, and 1 - FNMR at an FMR of 0.1%.
    cmc : ndarray of shape (people,)
        The share of mated probes that are found by each rank.

    Examples
    --------
    >>> run = fv.evaluate("gallery", "probes")
    >>> run.outcome(0).verdict, run.figures.rank1.low < run.rank1
    ('rank 1', True)
    """

    def __repr__(self) -> str:
        sizes = f"{len(self.probes):,} probes against {len(self.people):,} people"
        return f"<Evaluation of {self.label}: {sizes}>"

    def _repr_html_(self) -> str:
        return html_of(self)

    @cached_property
    def figures(self) -> Figures:
        """Every curve, and every figure with its interval."""
        return Figures(self, np.arange(len(self.probes)))

    @property
    def rank1(self) -> float | None:
        return value_of(self.figures.rank1)

    @property
    def cmc(self) -> np.ndarray:
        return self.figures.cmc

    @property
    def eer(self) -> float | None:
        return value_of(self.figures.eer)

    @property
    def vr_at_far(self) -> float | None:
        return value_of(self.figures.vr_at_far)

    @cached_property
    def counts(self) -> dict[str, int]:
        genuine, impostor = self.figures.pair_counts
        counts = {
            "people": len(self.people),
            "gallery_scans": len(self.gallery),
            "failed_gallery_scans": sum(entry.failed for entry in self.gallery),
            "probes": len(self.probes),
            "member_probes": self.is_member.sum(),
            "stranger_probes": (~self.is_member).sum(),
            "failed_probes": self.is_failed.sum(),
            "rank1_hits": (self.ranks == 1).sum(),
            "members_named_rightly": (self.is_named_rightly & self.is_member).sum(),
            "members_named_wrongly": (self.is_misnamed & self.is_member).sum(),
            "strangers_named": (self.is_misnamed & ~self.is_member).sum(),
            "genuine_pairs": genuine,
            "impostor_pairs": impostor,
            "unscored_pairs": (~self.is_copy).sum() - genuine - impostor,
            "self_pairs": self.is_copy.sum(),
            "corrected_scans": len({e.key for e in (*self.gallery, *self.probes) if e.corrected}),
        }
        return {name: int(count) for name, count in counts.items()}

    @property
    def notes(self) -> list[str]:
        """What a reader must know to understand the figures."""
        counts = self.counts
        meanings = {
            "failed_probes": "Probes that failed, counted as misses and left out of the pairs",
            "failed_gallery_scans": "Gallery scans that failed, whose people stay enrolled",
            "stranger_probes": "Probes of people with no other gallery scan, reported apart",
            "self_pairs": "Pairs of a scan with itself or a copy, whole or cropped, left out",
            "corrected_scans": "Scans with manual corrections",
        }
        notes = [f"{text}: {counts[name]:,}." for name, text in meanings.items() if counts[name]]
        if not counts["member_probes"]:
            notes.append("No probe is of a person in the gallery. Check the subjects' names.")
        elif not len(self.figures.strangers):
            notes.append("For the open set, each probe also plays a stranger to the other people.")
        return [*notes, *self.remarks, *self.figures.too_few.values()]

    def of_part(self, name: str, distances: np.ndarray) -> Evaluation:
        """Evaluate one classifier or region alone."""
        kind, _, part = name.rpartition("/")
        return replace(
            self,
            label=f"{self.label}: {part}",
            family=f"{self.label} {kind or 'part'}s",
            distances=distances,
            person_distances=self.by_person(distances),
            matches=None,
            remarks=(),
            base_threshold=None,
        )


def value_of(figure: Estimate | None) -> float | None:
    return None if figure is None else figure.value
