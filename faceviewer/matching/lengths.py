"""What the isometric matchers share: the lips that they cut out, and how lengths are compared."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import ClassVar

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.errors import CannotMatchError
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    mean_of_known,
    stacked,
)
from faceviewer.model.face_model import FaceModel

MAX_DEVIATION = 4.0
MAX_NUISANCE = 8.0  # the deviation that the nuisance directions heed
MIN_OVERLAP = 0.15
LIP_HEIGHT_MM = 8.0


def lip_ellipse(model: FaceModel) -> tuple[np.ndarray, np.ndarray]:
    """Return the centre and the semi-axes, in x and y, of the average face's lips."""
    right, left = model.landmark_mean_mm[-2:, :2]
    return (left + right) / 2, np.array([left[0], LIP_HEIGHT_MM])


class LengthMatcher(Matcher):
    """A weighted, truncated L1 distance between templates of "lengths", NaN where unknown.

    The main ways in which one person's lengths change together are projected out first.
    """

    nuisances: ClassVar[int]  # how many such directions

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """Return rows of L: within-person deviations, Fisher-like weights, then the nuisances."""
        pairs, measure = [], cache(self.measure)  # an enrolled face is in many pairs
        for pair in zip(enrolled, probes, strict=True):
            try:
                pairs.append([measure(face)["lengths"] for face in pair])
            except CannotMatchError:
                continue
        first, second = np.array(pairs).transpose(1, 0, 2)
        within = mean_of_known(np.abs(first - second), axis=0) + 0.02
        between = mean_of_known(np.abs(first - np.roll(second, len(second) // 2, axis=0)), axis=0)
        useful = np.isfinite(within) & np.isfinite(between)
        weights = np.maximum(np.where(useful, between, 0) / within - 1, 0) ** 2
        within = np.where(useful, within, 1)
        changes = _bounded((first - second) / within) * np.sqrt(weights)
        nuisances = np.linalg.svd(changes, full_matrices=False)[2][
            : min(self.nuisances, len(pairs) // 8)
        ]
        return np.vstack([within, weights, nuisances]).astype(np.float32)

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        enrolled = stacked(gallery[0], "lengths")
        learned = np.ones((2, enrolled.shape[1])) if self.weights is None else self.weights
        (within, weights), nuisances = learned[:2], learned[2:]
        onto, back = nuisances * np.sqrt(weights), nuisances / np.sqrt(weights + 1e-9)

        def compare(probe: Template) -> Scores:
            changes = (enrolled - probe["lengths"]) / within
            shared, changes = np.isfinite(changes), _bounded(changes)
            deviations = np.minimum(np.abs(changes - changes @ onto.T @ back), MAX_DEVIATION)
            total = shared @ weights
            mean = np.where(shared, deviations, 0) @ weights / np.maximum(total, 1e-9)
            return Scores(np.where(total >= MIN_OVERLAP * weights.sum(), mean, np.inf))

        return compare


def _bounded(changes: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(changes), changes.clip(-MAX_NUISANCE, MAX_NUISANCE), 0)
