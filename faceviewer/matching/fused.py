"""The default matcher: PLDA likelihood ratios on the whole surface."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.threads import one_thread
from faceviewer.matching.displacements import (
    Variation,
    WithinPersonCovariance,
    displacement_basis,
    load_variation,
)
from faceviewer.matching.evidence import distance_of
from faceviewer.matching.explanation import Explanation, explain_neutralised
from faceviewer.matching.matcher import Comparator, LabelledTemplates, Matcher, Scores, Template
from faceviewer.matching.plda import (
    CompactEstimate,
    Estimate,
    IdentityEstimate,
    PldaScorer,
    Population,
)
from faceviewer.model.face_model import FaceModel, fingerprint_of

MAX_PEOPLE_IN_MEAN = 200
ERROR_SHARE = 0.7  # of the covariance that `WithinPersonCovariance` gives, in a typical scan
ANY_IDENTITY_VARIANCE = 0.4  # about the average face, whatever the population
MIN_NUISANCE, MAX_NUISANCE = 0.1, 1.5  # of the mean effect of glasses or a beard


class FusedMatcher(Matcher):
    """PLDA on normal displacements from the mean face, with a covariance for each scan.

    The displacements fuse the fitted morphable model with the measured offsets from it. Pose,
    scale, expression, glasses and a beard are marginalised, and the prior is adapted to the
    gallery's people. A distance is `evidence.distance_of` the log-likelihood ratio.
    """

    version, trains, weighs_evidence = 2, True, True

    @property
    def fingerprint(self) -> str:
        return fingerprint_of(super().fingerprint, load_variation().fingerprint)

    def measure(self, face: Face) -> Template:
        return template_of(face, self.model, load_variation())

    def compacted(self, template: Template) -> Template:
        rest = {name: array for name, array in template.items() if name not in ("axes", "values")}
        return rest | vars(CompactEstimate.of(identity_of(template).expanded()))

    def prepare(self, gallery: LabelledTemplates, training: LabelledTemplates) -> Comparator:
        population = population_of(training, len(gallery[0][0]["variances"]))
        scorer = PldaScorer([identity_of(template) for template in gallery[0]], population)
        return lambda probe: Scores(distance_of(scorer.log_ratios(identity_of(probe))))

    def explain(self, probe: Face, enrolled: Face) -> Explanation:
        return explain_neutralised(probe, enrolled, self.model)


def population_of(scans: LabelledTemplates, size: int) -> Population:
    """Estimate the population from each person's scan of most support."""
    best: dict[str, Template] = {}
    for template, subject in zip(*scans, strict=True):
        if subject not in best or template["support"] > best[subject]["support"]:
            best[subject] = template
    people = [identity_of(t) for t in best.values() if t["support"] > 0]
    return Population(people[:: 1 + len(people) // MAX_PEOPLE_IN_MEAN], size)


def template_of(face: Face, model: FaceModel, variation: Variation) -> Template:
    """Estimate a face's latent identity by generalised least squares, over the vertices seen."""
    from scipy.linalg import cholesky, solve_triangular  # a cached search needs no scipy

    with one_thread():
        x = displacement_basis(model).displacements(face).astype(np.float32)
        seen = np.flatnonzero(np.isfinite(x))
        covariance = _within_person(model, variation).of(face).take(seen, 0).take(seen, 1)
        factor = cholesky(covariance.T, lower=True, overwrite_a=True, check_finite=False)
        columns = np.column_stack([x, variation.identity, variation.glasses, variation.beard])
        whitened = solve_triangular(factor, columns[seen], lower=True, check_finite=False)
        gram = _marginalise_nuisance((whitened.T @ whitened).astype(float), variation) / ERROR_SHARE
        found = IdentityEstimate.from_normal_equations(gram[1:, 1:], gram[0, 1:])
    return {
        "axes": found.axes.astype(np.float16),
        "values": found.values.astype(np.float32),
        "variances": found.variances.astype(np.float32),
    }


def _marginalise_nuisance(gram: np.ndarray, variation: Variation) -> np.ndarray:
    """Eliminate glasses and beard from the Gram matrix of ``[x, U, glasses, beard]``.

    Each subspace's prior is scaled by the estimated amount of its mean effect. The result is the
    Schur complement, for ``[x, U]``.
    """
    size = variation.identity.shape[1]
    ranks = [variation.glasses.shape[1], variation.beard.shape[1]]
    unknowns = np.r_[1 : 1 + size, 1 + size, 1 + size + ranks[0]]
    prior = np.diag(np.r_[np.full(size, 1 / ANY_IDENTITY_VARIANCE), 1, 1])
    amounts = np.linalg.solve(gram[np.ix_(unknowns, unknowns)] + prior, gram[0, unknowns])[size:]
    precision = np.diag(np.repeat(amounts.clip(MIN_NUISANCE, MAX_NUISANCE) ** -2, ranks))
    kept, nuisance = slice(1 + size), slice(1 + size, None)
    explained = np.linalg.solve(gram[nuisance, nuisance] + precision, gram[nuisance, kept])
    return gram[kept, kept] - gram[kept, nuisance] @ explained


@lru_cache(maxsize=2)
def _within_person(model: FaceModel, variation: Variation) -> WithinPersonCovariance:
    return WithinPersonCovariance(displacement_basis(model), variation)


def identity_of(template: Template) -> Estimate:
    if "axes" in template:
        return IdentityEstimate(template["axes"], template["values"], template["variances"])
    return CompactEstimate(template["gains"], template["moments"], template["variances"])
