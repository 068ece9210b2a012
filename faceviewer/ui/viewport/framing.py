"""Finds the camera that shows a whole head, and not the room around it."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from faceviewer.core.geometry import apply
from faceviewer.registration.result import Registration
from faceviewer.ui.viewport.camera import NARROWEST, Camera
from faceviewer.ui.viewport.surface import Surface

# From the nose tip: a head with ample hair, down to the chin. Shoulders and walls lie outside.
HEAD_CENTRE_MM, HEAD_RADII_MM = np.array([0, 35, -105]), np.array([150, 175, 165])
NAPE_MM = -65.0  # below this only the face itself counts
FACE_MM = np.array([[0, 0, 0], [0, -88, -35], [0, 85, -35], [-68, 20, -75], [68, 20, -75]], float)
SAMPLES, STRAY_SHARE = 4000, 0.002
MARGIN = 1.06
HEADROOM_MM = 14.0  # for the caption and the buttons


def head_points(surface: Surface, registration: Registration) -> np.ndarray:
    """Return a sample (N, 3) of the head, in the file's coordinates, with the face's extremes."""
    to_face = (registration.fit or registration).transform
    points_mm = apply(to_face, surface.moving.points)
    is_near = (((points_mm - HEAD_CENTRE_MM) / HEAD_RADII_MM) ** 2).sum(axis=1) < 1
    points_mm = points_mm[is_near & (points_mm[:, 1] > NAPE_MM)]
    points_mm = points_mm[:: 1 + len(points_mm) // SAMPLES]
    face_mm = registration.fit.shape_mm if registration.fit else FACE_MM.repeat(50, axis=0)
    return apply(np.linalg.inv(to_face), np.concatenate([points_mm, face_mm]))


def framed(view: Camera, head: np.ndarray, poses: Iterable[np.ndarray]) -> Camera:
    """Return a camera that looks from where `view` does, and shows `head` in each of `poses`.

    It comes no closer than `view`, and keeps to its side-to-side centre as far as there is room.
    """
    shares = [STRAY_SHARE, 1 - STRAY_SHARE]
    ends = np.array(
        [np.quantile(apply(pose, head) @ view.axes.T, shares, axis=0) for pose in poses]
    )
    low, high = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)
    high[1] += HEADROOM_MM
    centre, (across, up, _) = (low + high) / 2, (high - low) / 2 * MARGIN
    reach_mm = float(max(up, across / NARROWEST, view.reach_mm))
    spare = reach_mm * NARROWEST - across
    centre[0] += np.clip(view.axes[0] @ view.centre_mm - centre[0], -spare, spare)
    return view.looking_at(centre @ view.axes, reach_mm)
