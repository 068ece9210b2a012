"""One hypothesis of a face: the best of several fits from a starting pose, and its landmarks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.cancelling import check_cancelled
from faceviewer.core.geometry import apply
from faceviewer.registration.fitting import (
    FACE_RADIUS_MM,
    SurfaceFit,
    fit_surface,
    missed_nose_mm,
    nose_mask,
    occluded_parts,
)
from faceviewer.registration.quality import FitQuality, assess_fit
from faceviewer.registration.result import LANDMARK_NAMES, LASER_NOISE_MM, Landmark
from faceviewer.registration.scene import ScaledScan, SearchVolume
from faceviewer.registration.search import FACE_CENTRE_MM, Pose

MIN_OCCLUDED_AGREEMENT = 0.25  # a surface with less is no face, occluded or not
OCCLUSION_CHI2, RESTART_CHI2 = 0.55, 1.2  # above these, occlusions and a restart are tried
CHI2_PENALTY, TIP_BONUS = 0.2, 0.4
MIN_MISS_MM = 3.0
MARGIN_MM = 40.0  # the start may be this far out, and the registration keeps more than the face
MAX_LANDMARK_GAP_MM = 2.5
MAX_TIP_GAP_MM = 5.0  # in a profile, the scan ends just short of the tip


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A fit to one volume of the scan, which may or may not be of a face."""

    volume: SearchVolume
    fit: SurfaceFit
    quality: FitQuality

    @cached_property
    def pose(self) -> Pose:
        """Where the fit puts the average face: nose tip on nose tip, and at the same size."""
        tip = self.volume.scene.model.landmarks(self.fit.coefficients)[0]
        return Pose(self.fit.rotation, self.fit.to_scan(tip), self.quality.size)


def fit_hypothesis(scene: ScaledScan, start: Pose) -> Hypothesis | None:
    """Return the best fit from `start`; None if too little of the scan is there.

    A high chi-squared may come of a poor start or of an occlusion, so it earns further fits.
    """
    radius_mm, model = FACE_RADIUS_MM * start.scale + MARGIN_MM, scene.model
    volume = scene.about(start.to_scan(FACE_CENTRE_MM), radius_mm)
    if not volume.usable:
        return None

    def fitted(pose: Pose, occluded: np.ndarray | None = None, nose_mm: float = 0) -> Hypothesis:
        check_cancelled()
        fit = fit_surface(volume.cloud, model, pose, occluded, nose_mm)
        return Hypothesis(volume, fit, assess_fit(fit, start, volume.search, model))

    first = fitted(start)
    found, quality = [first], first.quality
    if quality.is_face and quality.identity_chi2 > RESTART_CHI2:
        found.append(fitted(first.pose))
    agreement = max(quality.normal_agreement, start.score)
    if quality.identity_chi2 > OCCLUSION_CHI2 and agreement > MIN_OCCLUDED_AGREEMENT:
        found += [fitted(start, part) for part in occluded_parts(first.fit.cloud, model, start)]
    if quality.lacks_nose:  # it is missing or occluded, or too long for the fit to reach
        found.append(fitted(start, nose_mask(model)))
        if (missed_mm := missed_nose_mm(found[-1].fit, model)) > MIN_MISS_MM:
            found.append(fitted(found[-1].pose, nose_mm=missed_mm))
    return max(found, key=lambda hypothesis: _selection_score(hypothesis.quality))


def _selection_score(quality: FitQuality) -> float:
    bonus = TIP_BONUS * max(0, quality.tip_coverage - 0.4)  # less is met by chance, on a rim
    return quality.normal_agreement - CHI2_PENALTY * quality.identity_chi2 + bonus


def place_landmarks(hypothesis: Hypothesis) -> dict[str, Landmark]:
    """Project the model's landmarks onto the scan where it is near, in the file's coordinates."""
    fit, cloud, scene = hypothesis.fit, hypothesis.fit.cloud, hypothesis.volume.scene
    fitted = fit.to_scan(scene.model.landmarks(fit.coefficients))
    distances, nearest = cloud.nearest(fitted)
    anchors, normals = cloud.points[nearest], cloud.normals_at(fitted, 8)
    tangential = fitted - anchors
    tangential -= np.einsum("ij,ij->i", tangential, normals)[:, None] * normals
    # A point stands for the surface up to half-way to its neighbours, and no further.
    lengths = np.linalg.norm(tangential, axis=1, keepdims=True)
    tangential *= np.minimum(1, cloud.spacing_mm / 2 / (lengths + 1e-9))
    max_gap = np.where(np.array(LANDMARK_NAMES) == "nose_tip", MAX_TIP_GAP_MM, MAX_LANDMARK_GAP_MM)
    measured = distances <= np.maximum(max_gap, cloud.spacing_mm)
    # The fit has averaged over many points, so on a noisy scan it is nearer the skin than one is.
    gain = (LASER_NOISE_MM / max(fit.sensor.noise_mm, LASER_NOISE_MM)) ** 2
    blended = fitted + gain * measured[:, None] * (anchors + tangential - fitted)
    positions = apply(np.linalg.inv(scene.transform), blended)
    return {
        name: Landmark(position, bool(on_scan))
        for name, position, on_scan in zip(LANDMARK_NAMES, positions, measured, strict=True)
    }
