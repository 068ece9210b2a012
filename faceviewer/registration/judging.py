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
from faceviewer.registration.search import JUDGES, Search

LEAST_FACE_MERIT = 0.04
LEAST_SURE_MERIT, SURE_MERIT_IF_WHOLE = 0.05, 0.085  # the more is seen, the more it must convince
LEAST_NOSELESS_MERIT = 0.075
WHOLE_FACE_MERIT = 0.11
MOST_USUAL_STRAIN = 2.3
LOOSEST_FIT_MM = 1.2
LEAST_NOSE_COVERAGE = 0.15
LEAST_WHOLE_COVERAGE = 0.55
TRUSTED = 0.3
FULL_MERIT, FULL_COVERAGE = 0.17, 0.95  # of a clean frontal scan


@dataclass(frozen=True)
class Evidence:
    """For and against a fit.

    Attributes
    ----------
    likeness : float
        See `Search.likeness`.
    strain : float
        Mean square of the identity coefficients that the scan determines, size aside. Ordinary
        faces need 0.3 to 2.
    size : float
        Of the face, the average being one.
    """

    likeness: float
    strain: float
    size: float
    fit_mm: float
    coverage: float
    nose_coverage: float
    tip_coverage: float

    @property
    def merit(self) -> float:
        return self.likeness - 0.012 * max(0.0, self.strain - 1)

    @property
    def is_face(self) -> bool:
        if self.nose_coverage < LEAST_NOSE_COVERAGE:
            return self.merit >= LEAST_NOSELESS_MERIT and self.coverage >= LEAST_WHOLE_COVERAGE
        return self.merit >= LEAST_FACE_MERIT

    @property
    def nose_found(self) -> float:
        return min(self.nose_coverage, self.tip_coverage)

    @property
    def lacks_nose(self) -> bool:
        """Whether the face is there, but the fit explains little of its nose."""
        return self.coverage >= LEAST_WHOLE_COVERAGE > self.nose_found

    @property
    def is_sure(self) -> bool:
        expected = max(LEAST_SURE_MERIT, SURE_MERIT_IF_WHOLE * self.coverage)
        usual = self.strain <= MOST_USUAL_STRAIN or self.merit >= WHOLE_FACE_MERIT
        return self.is_face and usual and self.merit >= expected


def weigh(fit: SurfaceFit, search: Search, model: FaceModel) -> Evidence:
    x, y, _ = model.mean_mm.T
    centre, nose = (x / 55) ** 2 + ((y + 5) / 62) ** 2 < 1, nose_of(model)
    placed = fit.shape_mm[JUDGES] @ fit.rotation.T + fit.shift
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
        strain=float(oddity @ oddity / max(determined, 1)),
        size=size,
        fit_mm=float(1.48 * np.median(close)) if len(close) else 0.0,
        coverage=float((fit.trust[centre] > TRUSTED).mean()),
        nose_coverage=float((fit.trust[nose] > TRUSTED).mean()),
        tip_coverage=float((fit.trust[np.hypot(x, y) < TIP_RADIUS_MM] > TRUSTED).mean()),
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
    if not evidence.is_sure or evidence.fit_mm > LOOSEST_FIT_MM:
        reason = (
            f"the scan is rough, lying {evidence.fit_mm:.1f} mm from the fitted face"
            if evidence.is_sure
            else "the surface is only weakly like a face in this pose"
        )
        problems.append(
            Problem(
                Stage.REGISTRATION,
                Cause.DOUBTFUL_FIT,
                f"The fit is doubtful: {reason}.",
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
