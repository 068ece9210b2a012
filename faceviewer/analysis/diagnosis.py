"""Sorts a scan's problems into causes, each with the problems that follow from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.analysis.stages import Analysis
from faceviewer.core.problems import Cause, Problem, Status, casts_doubt, overall_status

OF_SWEEPS = frozenset({Cause.SWEEP_AT_LIMIT, Cause.FLAT_VARIANCE})
OF_CONTOUR = frozenset({
    Cause.OPEN_CONTOUR, Cause.RAY_MISSES, Cause.RAY_GRAZES, Cause.MIRRORED_KEYPOINT,
    Cause.FILLED_KEYPOINT,
})  # fmt: skip
OF_FEATURES = OF_CONTOUR | {Cause.REGION_OFF_SCAN}
# What each cause brings about. Where two could explain a problem, the earlier does.
EFFECTS = {
    Cause.NO_FACE: OF_SWEEPS | OF_FEATURES,
    Cause.WRONG_NOSE_TIP: OF_SWEEPS | OF_FEATURES | {Cause.WRONG_POSE},
    Cause.WRONG_POSE: OF_FEATURES,
    Cause.SWEEP_AT_LIMIT: frozenset({Cause.WRONG_POSE}),
    Cause.PARTIAL_FACE: OF_FEATURES - {Cause.RAY_GRAZES},
    Cause.FILLED_KEYPOINT: frozenset({Cause.REGION_OFF_SCAN}),
}


@dataclass(frozen=True)
class Diagnosis:
    """One cause: the `problems` that report it, and the `effects` that follow from it."""

    problems: tuple[Problem, ...]
    effects: tuple[Problem, ...] = ()

    @property
    def cause(self) -> Cause:
        return self.problems[0].cause

    @property
    def causes(self) -> frozenset[Cause]:
        """Its own and its effects'."""
        return frozenset(problem.cause for problem in self.problems + self.effects)

    @property
    def severity(self) -> Status:
        return overall_status(self.problems + self.effects)


def diagnose(analysis: Analysis) -> list[Diagnosis]:
    """Put each of an analysis's problems under its first cause, the worst cause first."""
    found: dict[Cause, tuple[list[Problem], list[Problem]]] = {}
    for problem in analysis.problems:
        root = _root_of(problem, analysis)
        own, effects = found.setdefault(root.cause, ([], []))
        (own if root is problem else effects).append(problem)
    diagnoses = (Diagnosis(tuple(own), tuple(effects)) for own, effects in found.values())
    return sorted(
        diagnoses,
        key=lambda d: (-list(Status).index(d.severity), not casts_doubt(d.problems + d.effects)),
    )


def _root_of(problem: Problem, analysis: Analysis) -> Problem:
    for cause, effects in EFFECTS.items():
        for other in analysis.problems if problem.cause in effects else ():
            if other.cause is cause and _explains(other, problem, analysis):
                return _root_of(other, analysis)
    return problem


def _explains(cause: Problem, effect: Problem, analysis: Analysis) -> bool:
    """Rule out what `EFFECTS` allows in general, where this scan shows another reason."""
    keypoint = analysis.keypoints[effect.keypoint - 1] if effect.keypoint else None
    if cause.cause is Cause.FILLED_KEYPOINT:
        return cause.keypoint == effect.keypoint
    if keypoint and keypoint.manual:
        return False
    if cause.cause is Cause.SWEEP_AT_LIMIT:
        return not any(analysis.corrections.nudge_deg)
    if cause.cause is Cause.PARTIAL_FACE and effect.cause is Cause.RAY_MISSES:
        return bool(keypoint and keypoint.ray and np.isnan(keypoint.ray.points_mm).any())
    return True
