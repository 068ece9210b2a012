"""Carry the fitted model's landmarks onto the scan's own surface."""

from __future__ import annotations

import numpy as np

from faceviewer.geometry import apply
from faceviewer.model.face_model import FaceModel
from faceviewer.registration.attempts import Attempt
from faceviewer.registration.result import LANDMARK_NAMES, LASER_NOISE_MM, Landmark

REACH_MM = 2.5
NOSE_TIP_REACH_MM = 5.0  # in a profile, the scan ends just short of the tip


def place_landmarks(attempt: Attempt, model: FaceModel) -> dict[str, Landmark]:
    """Return each landmark in the file's coordinates; inferred where no skin is near it."""
    fit, cloud = attempt.fit, attempt.fit.cloud
    guesses = fit.place(model.landmarks(fit.coefficients))
    distances, nearest = cloud.nearest(guesses)
    anchors, normals = cloud.points[nearest], cloud.normals_at(guesses, 8)
    aside = guesses - anchors
    aside -= np.einsum("ij,ij->i", aside, normals)[:, None] * normals
    # A point stands for the surface up to half-way to its neighbours, and no further.
    aside *= np.minimum(1, cloud.spacing_mm / 2 / (np.linalg.norm(aside, axis=1) + 1e-9))[:, None]
    reach = np.where(np.array(LANDMARK_NAMES) == "nose_tip", NOSE_TIP_REACH_MM, REACH_MM)
    measured = distances <= np.maximum(reach, cloud.spacing_mm)
    # The fit has averaged over many points, so on a noisy scan it is nearer the skin than one is.
    heeded = (LASER_NOISE_MM / max(fit.sensor.noise_mm, LASER_NOISE_MM)) ** 2
    placed = guesses + heeded * measured[:, None] * (anchors + aside - guesses)
    positions = apply(np.linalg.inv(attempt.view.scene.transform), placed)
    return {
        name: Landmark(position, bool(on_scan))
        for name, position, on_scan in zip(LANDMARK_NAMES, positions, measured, strict=True)
    }
