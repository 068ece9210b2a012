"""Register a scan: by the face model's fit, or by the paper's sweeps checked against that fit."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

import numpy as np

from faceviewer.core.corrections import Corrections
from faceviewer.core.geometry import angle_between_deg, apply, rigid, turn, unit
from faceviewer.core.problems import Cause, Problem, Stage, Status, timed
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.model.face_model import load_model
from faceviewer.registration.cloud import MIN_POINTS, within
from faceviewer.registration.detection import MIN_LEAD_MM, FaceDetector, behind_nearest_mm
from faceviewer.registration.hypotheses import Hypothesis, place_landmarks
from faceviewer.registration.poses import ChosenPose, Detection, foremost, pose_of
from faceviewer.registration.quality import MIN_INLIER_WEIGHT, confidence_of, fit_problems, no_face
from faceviewer.registration.result import (
    MM_PER_UNIT,
    Confidence,
    FaceFit,
    FoundFace,
    Landmark,
    Registration,
)
from faceviewer.registration.scene import ScaledScan, SearchVolume
from faceviewer.registration.variance import VarianceSweep, in_crop, sweep_problems, sweep_variances

KEPT_RADIUS_MM = 150.0
MAX_FLOAT16 = float(np.finfo(np.float16).max)
MAX_TIP_ERROR_MM = 8.0
MAX_POSE_ERROR_DEG = 10.0
NO_FIT = Confidence(0, 0, None, 0)


def register(
    scan: Scan, settings: Settings, hints: Corrections, seconds: dict[Stage, float]
) -> tuple[Registration | None, VarianceSweep | None, list[Problem]]:
    """Detect the face, fit the model, and choose the nose tip and the pose.

    Parameters
    ----------
    hints : Corrections
        Only `nose_tip` and `eye_corners` are used here.
    seconds : dict
        Each stage's time is added to it.

    Returns
    -------
    registration, sweep, problems
        The sweep is about the tip in force, under any registration. Both are None on failure.
    """
    if len(scan.points) < MIN_POINTS:
        return None, None, [no_face(f"the scan has only {len(scan.points)} points")]
    units = scan.units if settings.units == "auto" else settings.units
    detector = FaceDetector(scan, load_model(settings.model_path), units, hints, seconds)
    with closing(detector):
        return _register(scan, detector, settings, hints, seconds)


def _register(
    scan: Scan,
    detector: FaceDetector,
    settings: Settings,
    hints: Corrections,
    seconds: dict[Stage, float],
) -> tuple[Registration | None, VarianceSweep | None, list[Problem]]:
    with timed(seconds, Stage.NOSE_TIP):
        hypothesis, faces = _find_faces(detector, hints)
    if hypothesis:
        volume, landmarks = hypothesis.volume, place_landmarks(hypothesis)
        problems = _several_faces(faces, hints.nose_tip is not None)
        problems += fit_problems(hypothesis.quality)
    else:
        volume, landmarks = detector.fallback_scene().whole, {}
        problems = [no_face(_why_no_face(volume, hints))]
    pose, scene = pose_of(Detection(scan, volume, hypothesis, landmarks), settings), volume.scene
    if not isinstance(pose, ChosenPose):
        return None, None, [pose, *problems] if pose else problems
    tip, by_sweeps = pose.tip, pose.rotation is None
    if hints.nose_tip is not None:
        tip = Landmark(np.array(hints.nose_tip, float), True)
    elif by_sweeps and tip is not landmarks.get("nose_tip"):
        volume = scene.whole
    centred = volume.cloud.points - scene.from_file(tip.position).astype(np.float32)
    if by_sweeps:  # rounded as in a gallery, so that both sweep alike
        centred = centred.clip(-MAX_FLOAT16, MAX_FLOAT16).astype(np.float16).astype(np.float32)
    crop = centred.compress(in_crop(centred, settings), axis=0)
    upwards = None
    if hypothesis and settings.repairs("robust_tip"):
        upwards = unit(landmarks["nasion"].position - landmarks["subnasale"].position)
    with timed(seconds, Stage.VARIANCE):
        sweep = sweep_variances(crop if len(crop) > 2 else centred, settings, upwards)
    rotation = sweep.rotation if pose.rotation is None else pose.rotation
    transform = rigid(scene.mm_per_unit * rotation, tip.position)

    tips_mm = scene.from_file([mark.position for mark in {tip, landmarks.get("nose_tip", tip)}])
    kept = volume.cloud.cropped(tips_mm, KEPT_RADIUS_MM)
    spare = _spare_points(volume, tips_mm) if len(faces) == 1 else kept.points[:0]
    to_registered = (transform @ np.linalg.inv(scene.transform)).astype(np.float32)
    units = next((name for name, mm in MM_PER_UNIT.items() if mm == scene.mm_per_unit), None)
    registration = Registration(
        transform=transform,
        units=units,
        landmarks=landmarks | {"nose_tip": tip},
        points_mm=apply(to_registered, kept.points),
        spikes_mm=apply(to_registered, volume.outliers),
        spare_mm=apply(to_registered, spare),
        spacing_mm=volume.cloud.spacing_mm,
        fit=_face_fit(hypothesis) if hypothesis else None,
        confidence=confidence_of(hypothesis.fit, hypothesis.quality) if hypothesis else NO_FIT,
        faces=faces,
    )
    if hypothesis:
        problems += _tip_problems(tip, landmarks["nose_tip"], transform)
    if hypothesis and units is None:
        problems.append(_fitted_scale(scene))
    if by_sweeps:
        problems += sweep_problems(sweep)
    return registration, sweep, problems


def nudged(registration: Registration, angles_deg: tuple[float, float, float]) -> Registration:
    """Turn a registration about the nose tip by yaw, pitch and roll."""
    if not any(angles_deg):
        return registration
    nudge = rigid(turn(*angles_deg))
    return replace(
        registration,
        transform=nudge @ registration.transform,
        points_mm=apply(nudge.astype(np.float32), registration.points_mm),
        spikes_mm=apply(nudge.astype(np.float32), registration.spikes_mm),
        spare_mm=apply(nudge.astype(np.float32), registration.spare_mm),
    )


def discounted(registration: Registration) -> Registration:
    """Lower the fit's confidence as the tip and the pose in force depart from the fit's own."""
    if registration.fit is None:
        return registration
    tip_mm = np.linalg.norm(apply(registration.transform, registration.fitted_tip))
    angle_deg = angle_between_deg(registration.transform, registration.fit.transform)
    doubt = (tip_mm / MAX_TIP_ERROR_MM) ** 4 + (angle_deg / MAX_POSE_ERROR_DEG) ** 4
    score = float(registration.confidence.score / (1 + doubt))
    return replace(registration, confidence=replace(registration.confidence, score=score))


def pose_problems(registration: Registration) -> list[Problem]:
    """Report a pose in force that is far from the one that the face model found."""
    if registration.fit is None:
        return []
    angle = angle_between_deg(registration.transform, registration.fit.transform)
    if angle <= MAX_POSE_ERROR_DEG:
        return []
    message = f"The face is turned {angle:.0f}° from the frontal pose that the face model finds."
    advice = "Use the default registration, or nudge the pose."
    return [Problem(Stage.REGISTRATION, Cause.WRONG_POSE, message, advice, where_mm=(0, 0, 0))]


def _find_faces(
    detector: FaceDetector, hints: Corrections
) -> tuple[Hypothesis | None, tuple[FoundFace, ...]]:
    """Return the face to use, and every face, nearest first."""
    first = detector.detect()
    # Three points are the user's word that this is a face, so the fit is kept, as doubtful.
    if not (first and (first.quality.is_face or hints.eye_corners)):
        return None, ()
    hypotheses = [first, *detector.others(first)]
    behind_mm = behind_nearest_mm(hypotheses)
    used = first if hints.nose_tip is not None else hypotheses[behind_mm.argmin()]
    faces = (
        FoundFace(tuple(tip.position.tolist()), float(behind), hypothesis is used)
        for hypothesis, behind in zip(hypotheses, behind_mm, strict=True)
        for tip in [place_landmarks(hypothesis)["nose_tip"]]
    )
    return used, tuple(sorted(faces, key=lambda face: face.behind_mm))


def _spare_points(volume: SearchVolume, tips_mm: np.ndarray) -> np.ndarray:
    """Return the points that the paper's registration would keep, beyond those about `tips_mm`."""
    points = volume.cloud.points
    spare = within(points, foremost(volume), KEPT_RADIUS_MM)
    return points.compress(spare & ~within(points, tips_mm, KEPT_RADIUS_MM), axis=0)


def _face_fit(hypothesis: Hypothesis) -> FaceFit:
    fit, scene = hypothesis.fit, hypothesis.volume.scene
    identity = slice(scene.model.identities)
    return FaceFit(
        transform=rigid(fit.rotation.T / fit.scale, fit.translation) @ scene.transform,
        coefficients=fit.coefficients,
        shape_mm=fit.shape_mm,
        offsets_mm=np.where(fit.inlier_weights > MIN_INLIER_WEIGHT / 3, fit.residuals_mm, np.nan),
        identity_covariance=fit.covariance[identity, identity],
        sensor=fit.sensor,
    )


def _tip_problems(tip: Landmark, fitted: Landmark, transform: np.ndarray) -> list[Problem]:
    error_mm = np.linalg.norm(apply(transform, fitted.position))
    if error_mm > MAX_TIP_ERROR_MM:
        cause = Cause.WRONG_NOSE_TIP
        message = f"The nose tip in use is {error_mm:.0f} mm from where the face model finds it."
    elif not tip.measured:
        cause = Cause.PARTIAL_FACE
        message = "The scan has no skin at the nose tip, so its place is inferred."
    else:
        return []
    advice = "Click the nose tip, or use the default registration on a scan that shows it."
    return [Problem(Stage.NOSE_TIP, cause, message, advice, where_mm=(0, 0, 0))]


def _fitted_scale(scene: ScaledScan) -> Problem:
    return Problem(
        Stage.REGISTRATION,
        Cause.FITTED_SCALE,
        f"The file is not in mm, cm or m; it was scaled by {scene.mm_per_unit:.4g} to an average "
        "face's size.",
        "Distances are approximate, and size is left out of matching. Export it at true size.",
        Status.OK,
    )


def _why_no_face(volume: SearchVolume, hints: Corrections) -> str:
    if not volume.usable:
        return "the points are too few or too far apart to make a surface"
    if hints.nose_tip is not None:
        return "the surface around the chosen nose tip is not a nose"
    eigenvalues = np.linalg.eigvalsh(np.cov(volume.cloud.points, rowvar=False))
    if eigenvalues[0] < 1e-3 * eigenvalues[2]:
        return "the surface is flat"
    return "nothing on the surface has a face's nose, eye sockets and cheeks"


def _several_faces(faces: tuple[FoundFace, ...], is_picked: bool) -> list[Problem]:
    """Report how many faces there are, and why one is in use."""
    if len(faces) < 2:
        return []
    count, lead_mm = f"The scan has {len(faces)} faces", faces[1].behind_mm
    cause, severity = Cause.SEVERAL_FACES, Status.WARNING
    advice = "To use another, pick it in Inspect."
    if is_picked:
        message, severity = f"{count}. The one that you picked is used.", Status.OK
    elif lead_mm >= MIN_LEAD_MM:
        message = f"{count}. The nearest is used; the next is {lead_mm:.0f} mm behind it."
    else:
        cause = Cause.UNCLEAR_FACE
        message = f"{count}, and none is clearly the nearest, so nobody will be named."
        advice = "Pick one in Inspect, or scan one person at a time."
    return [Problem(Stage.NOSE_TIP, cause, message, advice, severity, where_mm=(0, 0, 0))]
