"""The ways to choose the nose tip and the pose. The face model's fit checks whichever is used."""

from __future__ import annotations

from copy import deepcopy
from typing import NamedTuple

import numpy as np

from faceviewer.core.geometry import apply, rotation_in
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.registry import REGISTRATIONS, fault_of
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.registration.hypotheses import Hypothesis
from faceviewer.registration.result import Landmark
from faceviewer.registration.scene import SearchVolume


class ChosenPose(NamedTuple):
    """A nose tip, and a rotation (3, 3) to frontal; None leaves that to the variance sweeps."""

    tip: Landmark
    rotation: np.ndarray | None


class Detection(NamedTuple):
    """What the search for a face found. Without one, `hypothesis` is None and `landmarks` empty."""

    scan: Scan
    volume: SearchVolume
    hypothesis: Hypothesis | None
    landmarks: dict[str, Landmark]


def pose_of(detection: Detection, settings: Settings) -> ChosenPose | Problem | None:
    """Run `settings.registration`. None if it has nothing to work on; a problem if it fails."""
    method = REGISTRATIONS.load(settings.registration)
    if not settings.has_outside_registration:
        return method(detection, settings)
    if detection.hypothesis is None:
        return None
    try:
        own = deepcopy(detection.scan)  # it cannot move the points that its answer is checked on
        return _pose_in(np.asarray(method(own, settings), float))
    except (Exception, SystemExit) as error:
        message = f"The registration {settings.registration} failed ({fault_of(error)})."
        advice = "Mend the plug-in, or use the default registration."
        return Problem(Stage.REGISTRATION, Cause.PLUG_IN, message, advice, Status.FAILED)


def pose_by_fit(detection: Detection, settings: Settings) -> ChosenPose | None:
    """Take the fitted face model's own."""
    if detection.hypothesis is None:
        return None
    return ChosenPose(detection.landmarks["nose_tip"], detection.hypothesis.fit.rotation.T)


def pose_by_variance(detection: Detection, settings: Settings) -> ChosenPose | None:
    """Follow Ratyal et al. (2019): the tip is the point nearest the scanner, unless repaired."""
    if detection.hypothesis and settings.repairs("robust_tip"):
        return ChosenPose(detection.landmarks["nose_tip"], None)
    scene = detection.volume.scene
    if detection.hypothesis is None and not detection.volume.usable:
        return None
    tip = apply(np.linalg.inv(scene.transform), foremost(scene.whole))
    return ChosenPose(Landmark(tip, True), None)


def foremost(volume: SearchVolume) -> np.ndarray:
    return volume.cloud.points[volume.cloud.points[:, 2].argmax()]


def _pose_in(transform: np.ndarray) -> ChosenPose:
    if transform.shape != (4, 4) or not np.isfinite(transform).all():
        raise ValueError("it must return a finite 4 × 4 transform")
    tip, rotation = np.linalg.inv(transform)[:3, 3], rotation_in(transform)
    if np.linalg.det(rotation) < 0 or not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
        raise ValueError("its transform may turn, move and scale, but not mirror or shear")
    return ChosenPose(Landmark(tip, True), rotation)
