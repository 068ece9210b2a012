"""Decide whether a fitted surface is a face, and how far to trust it.

The model bends enough to lie close to an ear or an upside-down face, so closeness proves little.
What tells a true fit is that the scan's normals agree with a face's, at likely coefficients.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from faceviewer.core.geometry import apply, superimpose
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.fitting import TIP_RADIUS_MM, SurfaceFit, nose_mask
from faceviewer.registration.gauss_newton import Level
from faceviewer.registration.result import Confidence
from faceviewer.registration.search import SCORED_VERTICES, Pose, PoseSearch

# Set on right and wrong fits to real frames and to simulated scans and rooms. Of a thousand fits to
# necks, ears, cloth and upside-down faces the best reached 0.31, and 96% of the right fits 0.36.
MIN_FACE_SCORE, MIN_SURE_SCORE, MIN_NOSELESS_SCORE = 0.28, 0.36, 0.4
MIN_UNSCALED_SCORE, CERTAIN_AGREEMENT = 0.32, 0.34
CHI2_PENALTY, MIN_CHI2 = 0.28, 0.6
PROFILE_ALLOWANCE, PROFILE_NOSE_COVERAGE = 0.1, 0.3
NOISE_ALLOWANCE, CAMERA_NOISE_MM = 0.15, 0.7
MIN_NOSE_COVERAGE = 0.15
MIN_WHOLE_COVERAGE = 0.55
CLEAN_NOISE_MM, CLEAN_SCORE = 0.55, 0.5
MIN_INLIER_WEIGHT = 0.3
FULL_SCORE, FULL_COVERAGE = 0.7, 0.95  # of a good frontal scan


@dataclass(frozen=True)
class FitQuality:
    """Measures of a fit, and the decisions made on them.

    Attributes
    ----------
    normal_agreement, start_agreement : float
        See `PoseSearch.normal_agreement`; after the fit, and at its nearly rigid start.
    identity_chi2 : float
        Reduced chi-squared of the identity coefficients, size aside: their sum of squares over the
        effective degrees of freedom. Ordinary faces need 0.3 to 1.3.
    size : float
        Of the face, the average being one.
    coverage, nose_coverage, tip_coverage : float
        The share of inliers in each part.
    """

    normal_agreement: float
    start_agreement: float
    identity_chi2: float
    size: float
    fit_mm: float
    coverage: float
    nose_coverage: float
    tip_coverage: float
    noise_mm: float

    @property
    def fit_score(self) -> float:
        """The normal agreement, less for an unlikely shape. A clean, whole scan must show more.

        A profile can show less, and a scrap of surface earns nothing by a low chi-squared.
        """
        cleanness = self.coverage * max(0, CAMERA_NOISE_MM - self.noise_mm)
        excess = max(self.identity_chi2, MIN_CHI2) - 1
        unseen = (1 - self.coverage) * min(self.nose_found / PROFILE_NOSE_COVERAGE, 1)
        allowance = PROFILE_ALLOWANCE * unseen - NOISE_ALLOWANCE * cleanness
        penalty = CHI2_PENALTY * max(excess, excess * self.coverage)
        return self.normal_agreement + allowance - penalty

    @property
    def is_face(self) -> bool:
        if self.start_agreement >= CERTAIN_AGREEMENT:
            return True
        if self.nose_coverage < MIN_NOSE_COVERAGE:
            return self.fit_score >= MIN_NOSELESS_SCORE and self.coverage >= MIN_WHOLE_COVERAGE
        return self.fit_score >= MIN_FACE_SCORE

    @property
    def is_face_at_any_scale(self) -> bool:
        """With the scale free too, a torso can pass for half a face, so more is asked."""
        return self.fit_score >= MIN_UNSCALED_SCORE or self.start_agreement >= CERTAIN_AGREEMENT

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Orders fits, the better last."""
        return self.is_sure, self.is_face, self.fit_score

    @property
    def nose_found(self) -> float:
        return min(self.nose_coverage, self.tip_coverage)

    @property
    def lacks_nose(self) -> bool:
        """Whether the face is there, but the fit explains little of its nose."""
        return self.coverage >= MIN_WHOLE_COVERAGE > self.nose_found

    @property
    def may_be_local_minimum(self) -> bool:
        """Whether the scan is whole and clean enough that a right fit should look better."""
        is_clean = self.coverage >= MIN_WHOLE_COVERAGE and self.noise_mm < CLEAN_NOISE_MM
        return is_clean and self.fit_score < CLEAN_SCORE

    @property
    def is_sure(self) -> bool:
        return self.is_face and self.fit_score >= MIN_SURE_SCORE


def assess_fit(fit: SurfaceFit, start: Pose, search: PoseSearch, model: FaceModel) -> FitQuality:
    """Measure a fit from `start`. Expression is allowed for in the normal agreement."""
    x, y, _ = model.mean_mm.T
    centre, scored = (x / 55) ** 2 + ((y + 5) / 62) ** 2 < 1, SCORED_VERTICES
    weights, inliers = fit.inlier_weights, fit.inlier_weights > MIN_INLIER_WEIGHT
    size, identity = model.relative_size(fit.coefficients), slice(model.identities)
    deviation = (fit.coefficients - (size - 1) * model.size_mode)[identity]
    degrees_of_freedom = model.identities - np.trace(fit.covariance[identity, identity])
    changes = _normal_changes(model, fit.coefficients[model.identities :])
    posed = fit.to_scan(fit.shape_mm[scored])[None]
    agreement = search.normal_agreement(posed, fit.rotation[None], weights[None, scored], changes)
    residuals = np.abs(fit.residuals_mm[centre & (weights > 0.02)])
    return FitQuality(
        normal_agreement=float(agreement[0]),
        start_agreement=start.score,
        identity_chi2=float(deviation @ deviation / max(degrees_of_freedom, 1)),
        size=size * fit.scale,
        fit_mm=float(1.48 * np.median(residuals)) if len(residuals) else 0.0,  # sigma, from the MAD
        coverage=float(inliers[centre].mean()),
        nose_coverage=float(inliers[nose_mask(model)].mean()),
        tip_coverage=float(inliers[np.hypot(x, y) < TIP_RADIUS_MM].mean()),
        noise_mm=fit.sensor.noise_mm,
    )


def _normal_changes(model: FaceModel, expression: np.ndarray) -> np.ndarray:
    """Return what an expression adds to the average face's normals, at `SCORED_VERTICES`."""
    level, neutral = _expression_level(model)
    return level.surface(expression)[1] - neutral


@lru_cache(maxsize=2)
def _expression_level(model: FaceModel) -> tuple[Level, np.ndarray]:
    expressions, weights = np.arange(model.identities, model.size), np.ones(len(SCORED_VERTICES))
    level = Level.of(model, SCORED_VERTICES, expressions, weights)
    return level, GRID.normals(model.mean_mm, SCORED_VERTICES)


def confidence_of(fit: SurfaceFit, quality: FitQuality) -> Confidence:
    seen = min(quality.coverage, quality.nose_found) / FULL_COVERAGE
    score = float(np.clip(min(quality.fit_score / FULL_SCORE, seen), 0, 1))
    return Confidence(quality.fit_mm, quality.coverage, _symmetry_mm(fit), score)


def _symmetry_mm(fit: SurfaceFit) -> float | None:
    """Return the RMS point-to-plane distance from the scan to its aligned mirror image."""
    both = np.minimum(fit.inlier_weights, fit.inlier_weights[GRID.mirrored]) > MIN_INLIER_WEIGHT
    if both.mean() < 0.15:
        return None
    normals = GRID.normals(fit.shape_mm)
    measured = fit.shape_mm + fit.residuals_mm[:, None] * normals
    here, mirrored = measured[both], measured[GRID.mirrored][both] * (-1, 1, 1)
    offsets = apply(superimpose(mirrored, here), mirrored) - here
    return float(np.sqrt(np.mean(np.einsum("ij,ij->i", offsets, normals[both]) ** 2)))


def fit_problems(quality: FitQuality) -> Iterator[Problem]:
    """Report what is doubtful about a fit that is in use."""
    if not quality.is_sure:
        message = "The fit is doubtful: the surface is only weakly like a face in this pose."
        advice = "Check that the face looks frontal. If not, click the nose tip or three points."
        yield Problem(Stage.REGISTRATION, Cause.DOUBTFUL_FIT, message, advice, where_mm=(0, 0, 0))
    part, share = ("nose", quality.nose_found) if quality.lacks_nose else ("face", quality.coverage)
    if share < MIN_WHOLE_COVERAGE:
        message = f"Only {share:.0%} of the {part} is found in the scan."
        advice = "The rest is inferred. Scan from the front, with nothing over the face."
        yield Problem(Stage.REGISTRATION, Cause.PARTIAL_FACE, message, advice, where_mm=(0, 0, 0))


def no_face(reason: str) -> Problem:
    return Problem(
        Stage.REGISTRATION,
        Cause.NO_FACE,
        f"No face was found: {reason}.",
        "If there is one, click its nose tip, or the tip and both outer eye corners; "
        "or state the units.",
        Status.FAILED,
    )
