"""Compare the identity that the face model fits to each scan, whatever its expression."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.explanation import Explanation
from faceviewer.matching.matcher import Comparer, Labelled, Matcher, Scores, Template, stacked
from faceviewer.matching.resting import explain_at_rest


class StatisticalMatcher(Matcher):
    """The Mahalanobis distance between identities, under what the two scans leave uncertain.

    It is scaled so that two unrelated people are about 1 apart, however little the probe shows.
    It measures only the difference: two people who are unusual in the same way gain nothing.
    Size is left out.
    """

    def measure(self, face: Face) -> Template:
        spread = face.identity_spread
        return {
            "identity": face.coefficients[: self.model.identities].astype(np.float32),
            "spread": spread[np.tril_indices_from(spread)],
        }

    def learn_weights(self, enrolled: Sequence[Face], probes: Sequence[Face]) -> np.ndarray:
        """The uncertainty of a usual enrolled scan; a gallery's own would make distances vary."""
        spreads = np.array([face.identity_spread for face in enrolled], np.float32)
        return (spreads @ spreads.transpose(0, 2, 1)).mean(axis=0)

    def prepare(self, gallery: Labelled, training: Labelled) -> Comparer:
        identities = stacked(gallery[0], "identity")
        count = self.model.identities
        lower, prior = np.tril(np.ones((count, count), bool)), np.eye(count, dtype=np.float32)

        def compare(probe: Template) -> Scores:
            spread = np.zeros((count, count), np.float32)
            spread[lower] = probe["spread"]
            own = spread @ spread.T
            usual = own if self.weights is None else self.weights
            # Both estimates are drawn towards the average face, and so towards each other.
            shared = own @ usual
            metric = np.linalg.inv(own + usual - shared - shared.T)
            gaps = identities - probe["identity"]
            squares = np.einsum("gi,gi->g", gaps @ metric, gaps)
            growing = self.model.growth[:count] + probe["identity"]
            pull = metric @ growing
            squares -= (gaps @ pull) ** 2 / (growing @ pull)
            strangers = np.sum(metric * (2 * prior - own - usual))
            return Scores(np.sqrt(np.maximum(squares, 0) / strangers))

        return compare

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        return explain_at_rest(probe, enrolled, self.model)


MATCHER = StatisticalMatcher
