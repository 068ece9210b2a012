"""What matching needs of an analysed scan, without its file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import Corrections, Point
from faceviewer.core.errors import CannotMatchError
from faceviewer.core.geometry import apply, rigid, rotation_in
from faceviewer.core.problems import Cause, Status, casts_doubt
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.features.depth import DepthImage
from faceviewer.features.texture import unwrap_texture
from faceviewer.model.face_model import fingerprint_of, load_model
from faceviewer.registration.result import Confidence, Registration, Sensor

ANALYSIS_VERSION = 4  # raise it when the same scan and settings would give another Face
_EYES = ("eye_outer_right", "eye_outer_left")
PATCH_POINTS = 120
MAX_ORIGIN_MM = 160.0
# Galleries hold a face's arrays under these names, so none may change when a field is renamed.
STORED_NAMES = {
    "points_mm": "points_mm", "guides_mm": "guides_mm", "true_size": "true_size",
    "spacing_mm": "spacing_mm", "corrections": "corrections", "patch_mm": "patch_mm",
    "rotation": "rotation", "keypoints_mm": "keypoints_mm", "radii_mm": "radii_mm",
    "from_model": "from_model", "coefficients": "coefficients", "offsets_mm": "offsets_mm",
    "sensor": "sensor", "identity_covariance_factor": "identity_spread", "status": "status",
    "confidence": "confidence", "doubtful": "doubtful", "ambiguous": "ambiguous",
    "fingerprint": "fingerprint", "min_noise_mm": "min_noise_mm", "texture": "texture",
}  # fmt: skip
_HALF_PRECISION = ("points_mm", "offsets_mm", "identity_spread", "z_mm")


def analysis_fingerprint(settings: Settings) -> str:
    """Name the settings, model and method behind a `Face`."""
    used = settings.of_stages("registration", "depth", "features")
    used["model"] = load_model(settings.model_path).fingerprint
    return fingerprint_of(f"{ANALYSIS_VERSION} {used}")


@dataclass(frozen=True, eq=False)
class Face:
    """A registered face. Its arrays are rounded as stored; a gallery rounds the points further.

    Attributes
    ----------
    points_mm, guides_mm, true_size
        Enough to analyse the scan again under other settings: its points in the file's axes, the
        nose tip and outer eye corners among them, and whether the file's units were known.
    spacing_mm : float
        Between neighbours in `points_mm`.
    corrections
        Those made by hand, their points placed among `points_mm`.
    patch_mm : ndarray of shape (N, 3)
        The file's own points nearest the nose tip, nearest first, in the model's axes. A cropped
        copy has the same.
    rotation : ndarray of shape (3, 3)
        Turns `points_mm` into the registered frame.
    keypoints_mm, radii_mm
        The flower: (9, 3) with NaN for a missing keypoint, and the radii of R1 and of the rest.
    from_model : ndarray of shape (4, 4)
        From the frame of the fitted model to the registered frame, the face's size included.
    coefficients, offsets_mm, sensor
        As in `FaceFit`.
    identity_covariance_factor : ndarray of shape (I, I)
        The Cholesky factor of `FaceFit.identity_covariance`.
    doubtful : bool
        The registration may be wrong, so this scan must not name anyone.
    ambiguous : bool
        The scan has several faces and another may be meant, so it must not name anyone.
    texture : ndarray of shape (75, 72) or None
        A grey picture of the face, if the scan has colour and the matcher of its settings reads it.
    """

    points_mm: np.ndarray
    guides_mm: np.ndarray
    true_size: bool
    spacing_mm: float
    corrections: Corrections
    patch_mm: np.ndarray
    rotation: np.ndarray
    depth: DepthImage
    keypoints_mm: np.ndarray
    radii_mm: np.ndarray
    from_model: np.ndarray
    coefficients: np.ndarray
    offsets_mm: np.ndarray
    sensor: Sensor
    identity_covariance_factor: np.ndarray
    status: Status
    confidence: Confidence
    doubtful: bool
    ambiguous: bool
    fingerprint: str
    min_noise_mm: float = 0.0
    texture: np.ndarray | None = None

    @classmethod
    def of(cls, analysis: Analysis, with_texture: bool | None = None) -> Face:
        """Keep of an analysis what matching needs.

        Parameters
        ----------
        analysis : Analysis
        with_texture : bool, optional
            Keep a picture of the face. By default, only if the analysis's matcher reads colour.

        Returns
        -------
        Face

        Raises
        ------
        CannotMatchError
            If the analysis failed.

        Examples
        --------
        >>> face = fv.Face.of(fv.analyse("scan.ply"))
        >>> bool(abs(face.depth.sample(np.zeros((1, 2)))[0]) < 1)  # the nose tip is at zero
        True
        """
        registration, depth = analysis.registration, analysis.depth
        if analysis.status is Status.FAILED or not (registration and registration.fit and depth):
            raise CannotMatchError(" ".join(p.message for p in analysis.problems[:1]))
        fit, rotation = registration.fit, rotation_in(registration.transform)
        guides = [registration.fitted_tip, *(registration.landmarks[n].position for n in _EYES)]
        points_mm, origin_mm = _stored_points(registration)
        to_points = rigid(rotation.T, rotation @ origin_mm) @ registration.transform
        missing, min_noise_mm = np.full(3, np.nan), analysis.scan.capture.min_noise_mm
        radii = {region.number > 1: region.radius_mm for region in analysis.regions}
        with_texture = analysis.settings.reads_colour if with_texture is None else with_texture
        face = cls(
            points_mm=points_mm,
            guides_mm=apply(to_points, np.array(guides)),
            true_size=registration.units is not None,
            spacing_mm=registration.spacing_mm,
            corrections=_transformed(analysis.corrections, to_points),
            patch_mm=_patch(analysis.scan, registration),
            rotation=rotation,
            depth=depth,
            keypoints_mm=np.array(
                [missing if k.position_mm is None else k.position_mm for k in analysis.keypoints]
            ),
            radii_mm=np.array([radii[False], radii.get(True, analysis.settings.petal_radius_mm)]),
            from_model=registration.transform @ np.linalg.inv(fit.transform),
            coefficients=fit.coefficients,
            offsets_mm=fit.offsets_mm,
            sensor=replace(fit.sensor, noise_mm=max(fit.sensor.noise_mm, min_noise_mm)),
            min_noise_mm=min_noise_mm,
            identity_covariance_factor=np.linalg.cholesky(fit.identity_covariance),
            status=analysis.status,
            confidence=registration.confidence,
            doubtful=casts_doubt(analysis.problems),
            ambiguous=any(problem.cause is Cause.UNCLEAR_FACE for problem in analysis.problems),
            fingerprint=analysis_fingerprint(analysis.settings),
            texture=unwrap_texture(analysis.scan, fit) if with_texture else None,
        )
        return cls.from_arrays(face.to_arrays())

    def __repr__(self) -> str:
        return f"<Face: {self.status}, confidence {self.confidence.score:.2f}>"

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the face as arrays, under their `STORED_NAMES`."""
        depth, values = self.depth, {to: getattr(self, name) for name, to in STORED_NAMES.items()}
        values |= {"z_mm": depth.z_mm, "cells": depth.cells, "pixel_mm": depth.pixel_mm}
        values |= {
            "corrections": self.corrections.to_json().encode(),
            "status": self.status.value,
            "confidence": np.array(astuple(self.confidence), float),
            "sensor": np.hstack(astuple(self.sensor)),
        }
        return {
            k: np.asarray(v, np.float16 if k in _HALF_PRECISION else None)
            for k, v in values.items()
            if v is not None
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Face:
        stored: dict[str, Any] = {k: a.item() if a.ndim == 0 else a for k, a in arrays.items()}
        stored = {"min_noise_mm": 0.0, "texture": None} | stored
        values = {name: stored[key] for name, key in STORED_NAMES.items()}
        z_mm = stored["z_mm"].astype(np.float32)
        values["depth"] = DepthImage(z_mm, stored["cells"], stored["pixel_mm"])
        fit_mm, coverage, symmetry_mm, score = values["confidence"].tolist()
        symmetry_mm = None if np.isnan(symmetry_mm) else symmetry_mm
        values["confidence"] = Confidence(fit_mm, coverage, symmetry_mm, score)
        noise_mm, grain_mm, blur_mm, slant_gain, *direction = values["sensor"].tolist()
        values["sensor"] = Sensor(noise_mm, grain_mm, blur_mm, slant_gain, tuple(direction))
        values["corrections"] = Corrections.from_json(values["corrections"])
        values["status"] = Status(values["status"])
        return cls(**values)


def _stored_points(registration: Registration) -> tuple[np.ndarray, np.ndarray]:
    """Return the points in the file's axes, and their origin as seen from the nose tip.

    The paper's sweeps feel the least rounding. They work on points rounded about the foremost, so
    that is the origin here, unless it is so far off that the face would be rounded coarsely.
    """
    points_mm = np.concatenate([registration.points_mm, registration.spare_mm])
    points_mm = points_mm @ rotation_in(registration.transform).astype(np.float32)
    points_mm = np.roll(points_mm, -points_mm[:, 2].argmax(), axis=0)  # first, so it wins ties
    origin_mm = points_mm[0] * (np.abs(points_mm[0]).max() < MAX_ORIGIN_MM)
    return points_mm - origin_mm, origin_mm


def _transformed(corrections: Corrections, transform: np.ndarray) -> Corrections:
    def move(point: Point) -> Point:
        x, y, z = apply(transform, np.array(point, float)).tolist()
        return x, y, z

    tip, eyes = corrections.nose_tip, corrections.eye_corners
    return replace(
        corrections,
        nose_tip=None if tip is None else move(tip),
        eye_corners=None if eyes is None else (move(eyes[0]), move(eyes[1])),
    )


def _patch(scan: Scan, registration: Registration) -> np.ndarray:
    assert registration.fit is not None
    offsets = scan.points - registration.fitted_tip.astype(scan.points.dtype)
    count = min(6 * PATCH_POINTS, len(offsets) - 1)  # some formats repeat a point for each triangle
    near = np.argpartition(np.einsum("ij,ij->i", offsets, offsets), count)[:count]
    offsets = np.unique(offsets[near], axis=0) * registration.mm_per_unit
    offsets = offsets[np.argsort(np.linalg.norm(offsets, axis=1))[:PATCH_POINTS]]
    return (offsets @ rotation_in(registration.fit.transform).T).astype(np.float32)
