"""The covariance of one scan's relief about its person's true one.

The sizes were set for the least error in telling people apart, on real frames and on simulated
cameras. Halving or doubling any one of them changes that error little.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from faceviewer.face import Face
from faceviewer.matching.relief import PLACES, TWINS, ReliefFrame
from faceviewer.matching.variation import Variation
from faceviewer.registration.result import LANDMARK_NAMES

POSE_MM, STRETCH = 5.0, 0.004
DAY_TO_DAY_MM = ((0.3, 50), (0.12, 14))  # size and length of each smooth field
WHITE_MM, MODEL_NOISE_SHARE = 0.2, 0.2
CALM_SHARE, ANY_EXPRESSION_SHARE = 0.6, 0.1
HAIR_MM, HAIR_LENGTH_MM = 3.0, 10
MOVED_SHARE, MOVED_LENGTH_MM, CALM_MM = 0.2, 12, 0.5
EYE_MM, EYE_LENGTH_MM, EYE_RADII_MM = 0.7, 4, (14, 7)
JAW_MM, JAW_LENGTH_MM = 2.5, 25
# The fit takes the larger blotches for shape, so the offsets show less noise than there is.
NOISE_GAIN, USUAL_GRAIN_MM = 1.3, 1.5
# Of the scans that `Variation` was learned from:
CAMERA_NOISE_MM, CAMERA_BLUR_MM, TURNED_SINE = 0.72, 2.0, 0.6


class ScanErrors:
    """Builds each scan's covariance from its sensor, its expression and its pose."""

    def __init__(self, frame: ReliefFrame, variation: Variation) -> None:
        self._frame, self._kernel = frame, cache(frame.kernel)
        model, expression = frame.model, frame.expression_mm
        self._always = calm_covariance(frame) + _gram(variation.sitting) + _eye_covariance(frame)
        self._camera = _gram(variation.camera) + _gram(STRETCH * frame.stretches)
        self._movement = _gram(variation.movement) + ANY_EXPRESSION_SHARE * _gram(expression)
        self._turned = _gram(variation.turned), _gram(variation.turned[TWINS])
        self._moves_mm = model.basis_mm[PLACES, :, model.identities :]
        jaw_mm = JAW_MM * np.clip((-frame.points_mm[:, 1] - 15) / 25, 0, 1)
        self._jaw = np.outer(jaw_mm, jaw_mm) * frame.kernel(JAW_LENGTH_MM)
        x, y, _ = model.mean_mm.T
        mouth = (np.abs(x) < 20) & (np.abs(y + 47) < 19)
        self._mouth_halves = mouth & (x > 0), mouth & (x < 0)

    def covariance(self, face: Face) -> np.ndarray:
        """Return the covariance (C, C), in square millimetres. Glasses and beards are left out."""
        sensor, aside = face.sensor, face.sensor.direction[0] / TURNED_SINE
        blurred = min(sensor.blur_mm / CAMERA_BLUR_MM, 1) ** 4 / 2  # as a smoothed mesh is, too
        camera = max((sensor.noise_mm / CAMERA_NOISE_MM) ** 3, blurred)
        blotches_mm2 = (NOISE_GAIN * sensor.noise_mm) ** 2 * sensor.grain_mm / USUAL_GRAIN_MM
        blotches = self._kernel(2**0.5 * float(np.hypot(sensor.grain_mm, USUAL_GRAIN_MM)))
        gape = self._gape(face)
        movement = 0.05 + max(self._frame.movement_mm(face) - CALM_MM, 0) ** 2 / 1.2 + gape**2

        expression = face.coefficients[self._frame.model.identities :].astype(np.float32)
        moved_mm = MOVED_SHARE * np.linalg.norm(self._moves_mm @ expression, axis=1)
        total = np.outer(moved_mm, moved_mm) * self._kernel(MOVED_LENGTH_MM) + self._always
        for share, part in (
            (blotches_mm2, blotches),
            (camera, self._camera),
            (aside**2 * min(2 * camera, 1), self._turned[aside < 0]),
            (movement, self._movement),
            (gape**2, self._jaw),
        ):
            if share > 0.01:
                total += np.float32(share) * part
        return total

    def _gape(self, face: Face) -> float:
        """Return 0 to 1 for a mouth that the fit could not follow; the chin is then in doubt."""
        unexplained = ~(np.abs(face.offsets_mm) < 2)
        share = min(unexplained[half].mean() for half in self._mouth_halves)
        return float(np.clip((share - 0.05) / 0.15, 0, 1))


def calm_covariance(frame: ReliefFrame) -> np.ndarray:
    """Return the part of the covariance (C, C) that every scan has, and nothing was learned for."""
    model, expression = frame.model, frame.expression_mm
    hair_mm = HAIR_MM * model.coverable[PLACES]
    total = _gram(POSE_MM * frame.similarity)
    total += CALM_SHARE * expression @ model.calm_covariance @ expression.T
    total += sum(size**2 * frame.kernel(length) for size, length in DAY_TO_DAY_MM)
    total += np.outer(hair_mm, hair_mm) * frame.kernel(HAIR_LENGTH_MM)
    return total + np.diag(WHITE_MM**2 + (MODEL_NOISE_SHARE * model.noise_mm[PLACES]) ** 2)


def _eye_covariance(frame: ReliefFrame) -> np.ndarray:
    """Lids move, eyes reflect badly, and a modelled head has surfaces behind its lids."""
    corners = [LANDMARK_NAMES.index(name) for name in ("eye_outer_left", "eye_inner_left")]
    centre_mm = frame.model.landmark_mean_mm[corners, :2].mean(axis=0)
    x, y, _ = frame.points_mm.T
    apart = (np.column_stack([np.abs(x), y]) - centre_mm) / EYE_RADII_MM
    sizes_mm = (EYE_MM * np.exp(-0.5 * (apart**2).sum(axis=1))).astype(np.float32)
    return np.outer(sizes_mm, sizes_mm) * frame.kernel(EYE_LENGTH_MM)


def _gram(factor: np.ndarray) -> np.ndarray:
    return factor @ factor.T
