"""The default: weigh all that two scans show of a face against what each sensor can tell."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.evidence import distance_of
from faceviewer.matching.explanation import Explanation
from faceviewer.matching.matcher import Comparer, Labelled, Matcher, Scores, Template
from faceviewer.matching.plda import Enrolled, Measurement, Population
from faceviewer.matching.relief import relief_frame
from faceviewer.matching.resting import explain_at_rest
from faceviewer.matching.scan_errors import ScanErrors
from faceviewer.matching.variation import Variation, load_variation
from faceviewer.model.face_model import FaceModel, fingerprint_of

MAX_PEOPLE_IN_MEAN = 200
ERROR_SHARE = 0.7  # of the covariance that `ScanErrors` gives, in a typical scan
ANY_IDENTITY_VARIANCE = 0.4  # about the average face, whatever the population
MIN_COVER, MAX_COVER = 0.1, 1.5  # of the average effect of glasses or a beard


class FusedMatcher(Matcher):
    """The fitted face and the measured surface as one relief, compared by likelihood ratio.

    Size is left out. What it learns from the gallery is the average of its people.
    """

    version, trains, weighs_evidence = 2, True, True

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(super().fingerprint, load_variation().fingerprint)

    def measure(self, face: Face) -> Template:
        return template_of(face, self.model, load_variation())

    def prepare(self, gallery: Labelled, training: Labelled) -> Comparer:
        population = population_of(training, len(gallery[0][0]["values"]))
        enrolled = Enrolled([measurement_of(template) for template in gallery[0]], population)
        return lambda probe: Scores(distance_of(enrolled.log_ratios(measurement_of(probe))))

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        return explain_at_rest(probe, enrolled, self.model)


def population_of(scans: Labelled, size: int) -> Population:
    """Estimate the population from each person's soundest scan."""
    best: dict[str, Template] = {}
    for template, subject in zip(*scans, strict=True):
        if subject not in best or template["support"] > best[subject]["support"]:
            best[subject] = template
    people = [measurement_of(t) for t in best.values() if t["support"] > 0]
    return Population(people[:: 1 + len(people) // MAX_PEOPLE_IN_MEAN], size)


def template_of(face: Face, model: FaceModel, variation: Variation) -> Template:
    """Measure a face's identity by generalised least squares, allowing for glasses and a beard."""
    from scipy.linalg import cholesky, solve_triangular

    from faceviewer.compute import one_thread

    with one_thread():
        relief = relief_frame(model).relief(face).astype(np.float32)
        seen = np.flatnonzero(np.isfinite(relief))
        covariance = _scan_errors(model, variation).covariance(face).take(seen, 0).take(seen, 1)
        factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        columns = np.column_stack([relief, variation.identity, variation.glasses, variation.beard])
        whitened = solve_triangular(factor, columns[seen], lower=True, check_finite=False)
        gram = _without_covers((whitened.T @ whitened).astype(float), variation) / ERROR_SHARE
        found = Measurement.of(gram[1:, 1:], gram[0, 1:])
    return {
        "axes": found.axes.astype(np.float16),
        "values": found.values.astype(np.float32),
        "variances": found.variances.astype(np.float32),
    }


def _without_covers(gram: np.ndarray, variation: Variation) -> np.ndarray:
    """Estimate how much of each cover there is, and marginalise that much (a Schur complement)."""
    size, ranks = (
        variation.identity.shape[1],
        [variation.glasses.shape[1], variation.beard.shape[1]],
    )
    unknowns = np.r_[1 : 1 + size, 1 + size, 1 + size + ranks[0]]
    prior = np.diag(np.r_[np.full(size, 1 / ANY_IDENTITY_VARIANCE), 1, 1])
    amounts = np.linalg.solve(gram[np.ix_(unknowns, unknowns)] + prior, gram[0, unknowns])[size:]
    precisions = np.repeat(amounts.clip(MIN_COVER, MAX_COVER) ** -2, ranks)
    kept, covers = slice(1 + size), slice(1 + size, None)
    explained = np.linalg.solve(gram[covers, covers] + np.diag(precisions), gram[covers, kept])
    return gram[kept, kept] - gram[kept, covers] @ explained


@lru_cache(maxsize=2)
def _scan_errors(model: FaceModel, variation: Variation) -> ScanErrors:
    return ScanErrors(relief_frame(model), variation)


def measurement_of(template: Template) -> Measurement:
    return Measurement(template["axes"], template["values"], template["variances"])


MATCHER = FusedMatcher
