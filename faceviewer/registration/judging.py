"""Decide whether a fitted surface is a face, and how far to trust it.

The model bends enough to lie close to an ear or an upside-down face, so closeness proves little.
What tells a true fit is that the scan's slopes look like a face's, without the model straining.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.geometry import apply, superimpose
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.problems import Cause, Problem, Stage, Status
from faceviewer.registration.fitting import TIP_RADIUS_MM, SurfaceFit, nose_of
from faceviewer.registration.result import Confidence
from faceviewer.registration.search import JUDGES, Pose, Search

# Set on right and wrong fits to real frames and to simulated scans and rooms. Of a thousand fits to
# necks, ears, cloth and upside-down faces the best reached 0.31, and 96% of the right fits 0.36.
LEAST_FACE_MERIT, LEAST_SURE_MERIT, LEAST_NOSELESS_MERIT = 0.28, 0.36, 0.4
LEAST_UNSCALED_MERIT, UNMISTAKABLE_START = 0.32, 0.34
STRAIN_COST, LEAST_STRAIN = 0.28, 0.6
PROFILE_ALLOWANCE, PROFILE_NOSE_COVERAGE = 0.1, 0.3
NOISE_ALLOWANCE, CAMERA_NOISE_MM = 0.15, 0.7
LEAST_NOSE_COVERAGE = 0.15
LEAST_WHOLE_COVERAGE = 0.55
CLEAR_NOISE_MM, CLEAR_MERIT = 0.55, 0.5
TRUSTED = 0.3
FULL_MERIT, FULL_COVERAGE = 0.7, 0.95  # of a good frontal scan


@dataclass(frozen=True)
class Evidence:
    """For and against a fit.

    Attributes
    ----------
    likeness : float
        See `Search.likeness`.
    start_likeness : float
        The same before the fit, when the model could hardly bend.
    strain : float
        Mean square of the identity coefficients that the scan determines, size aside. Ordinary
        faces need 0.3 to 1.3.
    size : float
        Of the face, the average being one.
    """

    likeness: float
    start_likeness: float
    strain: float
    size: float
    fit_mm: float
    coverage: float
    nose_coverage: float
    tip_coverage: float
    noise_mm: float

    @property
    def merit(self) -> float:
        """The likeness, less for a strained model. A clean, whole scan must show more of it.

        A profile can show less, and a scrap of surface earns nothing by leaving the model at ease.
        """
        cleanness = self.coverage * max(0, CAMERA_NOISE_MM - self.noise_mm)
        strain = max(self.strain, LEAST_STRAIN) - 1
        unseen = (1 - self.coverage) * min(self.nose_found / PROFILE_NOSE_COVERAGE, 1)
        allowance = PROFILE_ALLOWANCE * unseen - NOISE_ALLOWANCE * cleanness
        return self.likeness + allowance - STRAIN_COST * max(strain, strain * self.coverage)

    @property
    def is_face(self) -> bool:
        if self.start_likeness >= UNMISTAKABLE_START:
            return True
        if self.nose_coverage < LEAST_NOSE_COVERAGE:
            return self.merit >= LEAST_NOSELESS_MERIT and self.coverage >= LEAST_WHOLE_COVERAGE
        return self.merit >= LEAST_FACE_MERIT

    @property
    def is_face_at_any_scale(self) -> bool:
        """With the scale free too, a torso can pass for half a face, so more is asked."""
        return self.merit >= LEAST_UNSCALED_MERIT or self.start_likeness >= UNMISTAKABLE_START

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Orders fits, the better last."""
        return self.is_sure, self.is_face, self.merit

    @property
    def nose_found(self) -> float:
        return min(self.nose_coverage, self.tip_coverage)

    @property
    def lacks_nose(self) -> bool:
        """Whether the face is there, but the fit explains little of its nose."""
        return self.coverage >= LEAST_WHOLE_COVERAGE > self.nose_found

    @property
    def may_have_slid(self) -> bool:
        """Whether the scan is whole and clean enough that a right fit should look better."""
        is_clear = self.coverage >= LEAST_WHOLE_COVERAGE and self.noise_mm < CLEAR_NOISE_MM
        return is_clear and self.merit < CLEAR_MERIT

    @property
    def is_sure(self) -> bool:
        return self.is_face and self.merit >= LEAST_SURE_MERIT


def weigh(fit: SurfaceFit, start: Pose, search: Search, model: FaceModel) -> Evidence:
    x, y, _ = model.mean_mm.T
    centre, nose = (x / 55) ** 2 + ((y + 5) / 62) ** 2 < 1, nose_of(model)
    placed = fit.place(fit.shape_mm[JUDGES])
    size, identity = model.relative_size(fit.coefficients), slice(model.identities)
    oddity = (fit.coefficients - (size - 1) * model.growth)[identity]
    determined = model.identities - np.trace(fit.covariance[identity, identity])
    moving = fit.coefficients - model.at_rest(fit.coefficients)
    bent = GRID.normals(model.shape(moving), JUDGES) - GRID.normals(model.mean_mm, JUDGES)
    close = np.abs(fit.heights_mm[centre & (fit.trust > 0.02)])
    return Evidence(
        likeness=float(
            search.likeness(placed[None], fit.rotation[None], fit.trust[None, JUDGES], bent)[0]
        ),
        start_likeness=start.score,
        strain=float(oddity @ oddity / max(determined, 1)),
        size=size * fit.scale,
        fit_mm=float(1.48 * np.median(close)) if len(close) else 0.0,
        coverage=float((fit.trust[centre] > TRUSTED).mean()),
        nose_coverage=float((fit.trust[nose] > TRUSTED).mean()),
        tip_coverage=float((fit.trust[np.hypot(x, y) < TIP_RADIUS_MM] > TRUSTED).mean()),
        noise_mm=fit.sensor.noise_mm,
    )


def confidence_of(fit: SurfaceFit, evidence: Evidence) -> Confidence:
    seen = min(evidence.coverage, evidence.nose_found) / FULL_COVERAGE
    score = float(np.clip(min(evidence.merit / FULL_MERIT, seen), 0, 1))
    return Confidence(evidence.fit_mm, evidence.coverage, _symmetry_mm(fit), score)


def _symmetry_mm(fit: SurfaceFit) -> float | None:
    both = (fit.trust > TRUSTED) & (fit.trust[GRID.mirrored] > TRUSTED)
    if both.mean() < 0.15:
        return None
    normals = GRID.normals(fit.shape_mm)
    measured = fit.shape_mm + fit.heights_mm[:, None] * normals
    here, mirrored = measured[both], measured[GRID.mirrored][both] * (-1, 1, 1)
    gaps = apply(superimpose(mirrored, here), mirrored) - here
    return float(np.sqrt(np.mean(np.einsum("ij,ij->i", gaps, normals[both]) ** 2)))


def fit_problems(evidence: Evidence) -> list[Problem]:
    """Report what is doubtful about a fit that is in use."""
    problems = []
    if not evidence.is_sure:
        problems.append(
            Problem(
                Stage.REGISTRATION,
                Cause.DOUBTFUL_FIT,
                "The fit is doubtful: the surface is only weakly like a face in this pose.",
                "Check that the face looks frontal. If not, click the nose tip or three points.",
                where_mm=(0, 0, 0),
            )
        )
    part, share = (
        ("nose", evidence.nose_found) if evidence.lacks_nose else ("face", evidence.coverage)
    )
    if share < LEAST_WHOLE_COVERAGE:
        problems.append(
            Problem(
                Stage.REGISTRATION,
                Cause.PARTIAL_FACE,
                f"Only {share:.0%} of the {part} is found in the scan.",
                "The rest is inferred. Scan from the front, with nothing over the face.",
                where_mm=(0, 0, 0),
            )
        )
    return problems


def no_face(reason: str) -> Problem:
    return Problem(
        Stage.REGISTRATION,
        Cause.NO_FACE,
        f"No face was found: {reason}.",
        "If there is one, click its nose tip, or the tip and both outer eye corners; "
        "or state the units.",
        Status.FAILED,
    )
