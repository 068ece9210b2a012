"""Compare the identity coefficients that the morphable model fits to each scan."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.matching.explanation import Explanation, explain_neutralised
from faceviewer.matching.matcher import (
    Comparator,
    LabelledTemplates,
    Matcher,
    Scores,
    Template,
    stacked,
)


class StatisticalMatcher(Matcher):
    """The Mahalanobis distance between identity coefficients, under both posterior covariances.

    With covariances ``A`` and ``B`` and a unit prior, the metric is ``inv(A + B - AB - BA)``. The
    direction of scale is projected out, and impostors are about 1 apart however little the probe
    shows. Unlike in a likelihood ratio, two people who are unusual in the same way gain nothing.
    """

    needs_lead = (
        True  # its distances allow for expression and noise, but not for a narrow population
    )

    def measure(self, face: Face) -> Template:
        factor = face.identity_covariance_factor
        return {
            "identity": face.coefficients[: self.model.identities].astype(np.float32),
            "spread": factor[np.tril_indices_from(factor)],
        }

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """Return the mean posterior covariance (I, I), so that no gallery changes distances."""
        factors = np.array([face.identity_covariance_factor for face in enrolled], np.float32)
        return (factors @ factors.transpose(0, 2, 1)).mean(axis=0)

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        identities = stacked(gallery[0], "identity")
        count = self.model.identities
        lower, prior = np.tril(np.ones((count, count), bool)), np.eye(count, dtype=np.float32)

        def compare(probe: Template) -> Scores:
            factor = np.zeros((count, count), np.float32)
            factor[lower] = probe["spread"]
            own = factor @ factor.T
            usual = own if self.weights is None else self.weights
            # Both estimates are drawn towards the average face, and so towards each other.
            shared = own @ usual
            metric = np.linalg.inv(own + usual - shared - shared.T)
            differences = identities - probe["identity"]
            squares = np.einsum("gi,gi->g", differences @ metric, differences)
            scaling = self.model.size_mode[:count] + probe["identity"]
            weighted = metric @ scaling
            squares -= (differences @ weighted) ** 2 / (scaling @ weighted)
            impostor_square = np.sum(metric * (2 * prior - own - usual))
            return Scores(np.sqrt(np.maximum(squares, 0) / impostor_square))

        return compare

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        return explain_neutralised(probe, enrolled, self.model)
