"""Register a scan: by the face model's fit, or by the paper's sweeps checked against that fit."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from faceviewer.corrections import Corrections
from faceviewer.geometry import angle_between_deg, apply, rigid, turn
from faceviewer.model.face_model import FaceModel, load_model
from faceviewer.problems import Cause, Problem, Stage, Status
from faceviewer.registration.attempts import Attempt
from faceviewer.registration.choosing import behind_nearest_mm, several_faces
from faceviewer.registration.cloud import FEWEST_POINTS
from faceviewer.registration.judging import TRUSTED, confidence_of, fit_problems, no_face
from faceviewer.registration.landmarks import place_landmarks
from faceviewer.registration.locating import Locator
from faceviewer.registration.result import (
    MM_PER_UNIT,
    Confidence,
    FaceFit,
    FoundFace,
    Landmark,
    Registration,
)
from faceviewer.registration.scene import Scene, View
from faceviewer.registration.variance import VarianceSweep, in_crop, sweep_problems, sweep_variances
from faceviewer.scan import Scan
from faceviewer.settings import Settings
from faceviewer.timing import timed

KEPT_RADIUS_MM = 150.0
HALF_RANGE_MM = float(np.finfo(np.float16).max)
FARTHEST_RIGHT_TIP_MM = 8.0
LARGEST_FRONTAL_TURN_DEG = 10.0


def register(
    scan: Scan, settings: Settings, hints: Corrections, seconds: dict[Stage, float]
) -> tuple[Registration | None, VarianceSweep | None, list[Problem]]:
    """Find the nose tip and the pose. The sweeps are made about that tip, whichever is in force."""
    if len(scan.points) < FEWEST_POINTS:
        return None, None, [no_face(f"the scan has only {len(scan.points)} points")]
    model = load_model(settings.model_path)
    stated_units = scan.units if settings.units == "auto" else settings.units
    locator = Locator(scan, model, stated_units, hints, seconds)
    try:
        return _register(locator, model, settings, hints, seconds)
    finally:
        locator.release()


def _register(
    locator: Locator,
    model: FaceModel,
    settings: Settings,
    hints: Corrections,
    seconds: dict[Stage, float],
) -> tuple[Registration | None, VarianceSweep | None, list[Problem]]:
    with timed(seconds, Stage.NOSE_TIP):
        attempt, faces = _find_faces(locator, hints, model)
    if attempt:
        view, landmarks = attempt.view, place_landmarks(attempt, model)
        behind_mm = np.array([face.behind_mm for face in faces])
        problems = several_faces(behind_mm, hints.nose_tip is not None)
        problems += fit_problems(attempt.evidence)
    else:
        view, landmarks = locator.fallback_scene().whole, {}
        problems = [no_face(_why_no_face(view, hints))]
        if settings.registration == "surface" or not view.usable:
            return None, None, problems

    scene = view.scene
    if hints.nose_tip is not None:
        tip = Landmark(np.array(hints.nose_tip, float), True)
    elif settings.registration == "variance":
        view = scene.whole
        tip = Landmark(apply(np.linalg.inv(scene.transform), _foremost(view)), True)
    else:
        tip = landmarks["nose_tip"]
    around = view.cloud.points - scene.place(tip.position).astype(np.float32)
    if settings.registration == "variance":  # rounded as in a gallery, so that both sweep alike
        around = around.clip(-HALF_RANGE_MM, HALF_RANGE_MM).astype(np.float16).astype(np.float32)
    crop = around.compress(in_crop(around, settings), axis=0)
    with timed(seconds, Stage.VARIANCE):
        sweep = sweep_variances(crop if len(crop) > 2 else around)
    by_fit = attempt is not None and settings.registration == "surface"
    rotation = attempt.fit.rotation.T if attempt and by_fit else sweep.rotation
    transform = rigid(scene.mm_per_unit * rotation, tip.position)

    face_tips = [mark.position for mark in {tip, landmarks.get("nose_tip", tip)}]
    kept = view.cloud.within(scene.place(face_tips), KEPT_RADIUS_MM)
    spare = _spare_points(view, scene.place(face_tips)) if len(faces) == 1 else kept.points[:0]
    to_registered = (transform @ np.linalg.inv(scene.transform)).astype(np.float32)
    units = next((name for name, mm in MM_PER_UNIT.items() if mm == scene.mm_per_unit), None)
    registration = Registration(
        transform=transform,
        units=units,
        landmarks=landmarks | {"nose_tip": tip},
        points_mm=apply(to_registered, kept.points),
        spikes_mm=apply(to_registered, view.strays),
        spare_mm=apply(to_registered, spare),
        spacing_mm=view.cloud.spacing_mm,
        fit=_face_fit(attempt, model) if attempt else None,
        confidence=confidence_of(attempt.fit, attempt.evidence)
        if attempt
        else Confidence(0, 0, None, 0),
        faces=faces,
    )
    if attempt:
        problems += _tip_problems(tip, landmarks["nose_tip"], transform)
    if attempt and units is None:
        problems.append(_fitted_scale(scene))
    if settings.registration == "variance":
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
    doubt = (tip_mm / FARTHEST_RIGHT_TIP_MM) ** 4 + (angle_deg / LARGEST_FRONTAL_TURN_DEG) ** 4
    score = float(registration.confidence.score / (1 + doubt))
    return replace(registration, confidence=replace(registration.confidence, score=score))


def pose_problems(registration: Registration) -> list[Problem]:
    """Report a pose in force that is far from the one that the face model found."""
    if registration.fit is None:
        return []
    angle = angle_between_deg(registration.transform, registration.fit.transform)
    if angle <= LARGEST_FRONTAL_TURN_DEG:
        return []
    message = f"The face is turned {angle:.0f}° from the frontal pose that the face model finds."
    advice = "Use the surface registration, or nudge the pose."
    return [Problem(Stage.REGISTRATION, Cause.WRONG_POSE, message, advice, where_mm=(0, 0, 0))]


def _find_faces(
    locator: Locator, hints: Corrections, model: FaceModel
) -> tuple[Attempt | None, tuple[FoundFace, ...]]:
    """Return the face to use, and every face, nearest first."""
    first = locator.locate()
    # Three points are the user's word that this is a face, so the fit is kept, as doubtful.
    if not (first and (first.evidence.is_face or hints.eye_corners)):
        return None, ()
    attempts = [first, *locator.others(first)]
    behind_mm = behind_nearest_mm(attempts)
    used = first if hints.nose_tip is not None else attempts[behind_mm.argmin()]
    faces = (
        FoundFace(tuple(tip.position.tolist()), float(behind), attempt is used)
        for attempt, behind in zip(attempts, behind_mm, strict=True)
        for tip in [place_landmarks(attempt, model)["nose_tip"]]
    )
    return used, tuple(sorted(faces, key=lambda face: face.behind_mm))


def _foremost(view: View) -> np.ndarray:
    """Return the paper's nose tip: the point nearest the scanner."""
    return view.cloud.points[view.cloud.points[:, 2].argmax()]


def _spare_points(view: View, tips_mm: np.ndarray) -> np.ndarray:
    """Return the points that the paper's registration would keep, beyond those about `tips_mm`."""
    cloud = view.cloud
    spare = cloud.near(_foremost(view), KEPT_RADIUS_MM) & ~cloud.near(tips_mm, KEPT_RADIUS_MM)
    return cloud.points.compress(spare, axis=0)


def _face_fit(attempt: Attempt, model: FaceModel) -> FaceFit:
    fit, identity = attempt.fit, slice(model.identities)
    return FaceFit(
        transform=rigid(fit.rotation.T / fit.scale, fit.shift) @ attempt.view.scene.transform,
        coefficients=fit.coefficients,
        shape_mm=fit.shape_mm,
        offsets_mm=np.where(fit.trust > TRUSTED / 3, fit.heights_mm, np.nan),
        identity_covariance=fit.covariance[identity, identity],
        sensor=fit.sensor,
    )


def _tip_problems(tip: Landmark, fitted: Landmark, transform: np.ndarray) -> list[Problem]:
    error_mm = np.linalg.norm(apply(transform, fitted.position))
    if error_mm > FARTHEST_RIGHT_TIP_MM:
        cause = Cause.WRONG_NOSE_TIP
        message = f"The nose tip in use is {error_mm:.0f} mm from where the face model finds it."
    elif not tip.measured:
        cause = Cause.PARTIAL_FACE
        message = "The scan has no skin at the nose tip, so its place is inferred."
    else:
        return []
    advice = "Click the nose tip, or use the surface registration on a scan that shows it."
    return [Problem(Stage.NOSE_TIP, cause, message, advice, where_mm=(0, 0, 0))]


def _fitted_scale(scene: Scene) -> Problem:
    return Problem(
        Stage.REGISTRATION,
        Cause.FITTED_SCALE,
        f"The file is not in mm, cm or m; it was scaled by {scene.mm_per_unit:.4g} to an average "
        "face's size.",
        "Distances are approximate, and size is left out of matching. Export it at true size.",
        Status.OK,
    )


def _why_no_face(view: View, hints: Corrections) -> str:
    if not view.usable:
        return "the points are too few or too far apart to make a surface"
    if hints.nose_tip is not None:
        return "the surface around the chosen nose tip is not a nose"
    spreads = np.linalg.eigvalsh(np.cov(view.cloud.points, rowvar=False))
    if spreads[0] < 1e-3 * spreads[2]:
        return "the surface is flat"
    return "nothing on the surface has a face's nose, eye sockets and cheeks"
