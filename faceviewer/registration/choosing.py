"""Which of several faces is meant: the nearest, unless the user has picked one."""

from __future__ import annotations

import numpy as np

from faceviewer.geometry import unit
from faceviewer.problems import Cause, Problem, Stage, Status
from faceviewer.registration.attempts import Attempt

MIN_LEAD_MM = 80.0  # two people side by side differ by this much through posture alone
MIN_AXIS_COSINE = 0.7


def towards_scanner(faces: list[Attempt]) -> np.ndarray:
    """Return the direction in which the scanner lies from these faces.

    Files do not say where the scanner was, but the skin that it saw faces it. Scanners look along
    an axis of their files, so that direction is snapped to one if it is near.
    """
    towards = unit(np.sum([face.fit.rotation @ face.fit.sensor.direction for face in faces], 0))
    if np.abs(towards).max() > MIN_AXIS_COSINE:
        return np.sign(towards) * np.eye(3)[np.abs(towards).argmax()]
    return towards


def behind_nearest_mm(faces: list[Attempt]) -> np.ndarray:
    """Return how much further from the scanner each face is than the nearest."""
    nearness = np.array([face.pose.shift for face in faces]) @ towards_scanner(faces)
    return nearness.max() - nearness


def several_faces(behind_mm: np.ndarray, is_picked: bool) -> list[Problem]:
    """Report how many faces there are, and why one is in use."""
    if len(behind_mm) < 2:
        return []
    count, lead_mm = f"The scan has {len(behind_mm)} faces", np.sort(behind_mm)[1]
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
