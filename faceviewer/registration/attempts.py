"""Fit the model from one start, and again in other ways while the fit strains."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.registration.fitting import (
    FACE_REACH_MM,
    SurfaceFit,
    covers_on,
    fit_surface,
    missed_nose_mm,
    nose_of,
)
from faceviewer.registration.judging import Evidence, weigh
from faceviewer.registration.scene import Scene, View
from faceviewer.registration.search import FACE_CENTRE_MM, Pose

LEAST_COVERED_LIKENESS = 0.25
BARE_STRAIN, EASY_STRAIN = 0.55, 1.2
STRAIN_COST, TIP_WORTH = 0.2, 0.4
LEAST_MISS_MM = 3.0
MARGIN_MM = 40.0  # the start may be this far out, and the registration keeps more than the face


@dataclass(frozen=True, eq=False)
class Attempt:
    view: View
    fit: SurfaceFit
    evidence: Evidence

    @cached_property
    def pose(self) -> Pose:
        """Where the fit puts the average face: nose tip on nose tip, and at the same size."""
        tip = self.view.scene.model.landmarks(self.fit.coefficients)[0]
        return Pose(self.fit.rotation, self.fit.place(tip), self.evidence.size)


def attempt_fit(scene: Scene, start: Pose) -> Attempt | None:
    """Return the best fit from `start`; None if too little of the scan is there.

    A strained fit may be paying for a poor start, or bending to something over the face.
    """
    centre = start.shift + start.size * start.rotation @ FACE_CENTRE_MM
    view, model = scene.about(centre, FACE_REACH_MM * start.size + MARGIN_MM), scene.model
    if not view.usable:
        return None

    def tried(pose: Pose, covered: np.ndarray | None = None, nose_mm: float = 0) -> Attempt:
        fit = fit_surface(view.cloud, model, pose, covered, nose_mm)
        return Attempt(view, fit, weigh(fit, start, view.search, model))

    first = tried(start)
    attempts, evidence = [first], first.evidence
    if evidence.is_face and evidence.strain > EASY_STRAIN:
        attempts.append(tried(first.pose))
    if (
        evidence.strain > BARE_STRAIN
        and max(evidence.likeness, start.score) > LEAST_COVERED_LIKENESS
    ):
        attempts += [tried(start, part) for part in covers_on(first.fit.cloud, model, start)]
    if evidence.lacks_nose:  # it is missing or covered, or too long for the fit to reach
        attempts.append(tried(start, nose_of(model)))
        if (missed_mm := missed_nose_mm(attempts[-1].fit, model)) > LEAST_MISS_MM:
            attempts.append(tried(attempts[-1].pose, nose_mm=missed_mm))
    return max(attempts, key=_appeal)


def _appeal(attempt: Attempt) -> float:
    """Choose between fits from one start."""
    found = attempt.evidence
    tip_worth = TIP_WORTH * max(0, found.tip_coverage - 0.4)  # less is met by chance, on a rim
    return found.likeness - STRAIN_COST * found.strain + tip_worth
