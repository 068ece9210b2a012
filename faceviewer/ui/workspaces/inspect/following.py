"""Carries the last analysed frame's scenes along with the live face."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from faceviewer.core.geometry import apply, rigid, rotation_in
from faceviewer.pipeline.tracking import TrackedFrame
from faceviewer.ui.state.camera import Sight
from faceviewer.ui.viewport.scene import PIVOT_MM, Scene, raw_pose

CAPTION = "As the camera sees it"


def followed(scenes: list[Scene], analysed: TrackedFrame, sight: Sight) -> list[Scene]:
    """Show the newest frame in the camera's own view. Other panes keep to the analysed one."""
    return [_moved(s, analysed, sight) if s.caption == CAPTION else s for s in scenes]


def _moved(scene: Scene, analysed: TrackedFrame, sight: Sight) -> Scene:
    now = sight.moment.tracked
    if now.transform is None:
        return Scene(sight.surface, sight.surface.framing, caption=CAPTION)
    is_registered = scene.analysis and scene.analysis.registration
    if analysed.transform is None or analysed.person != now.person or not is_registered:
        pose = rigid(np.eye(3), apply(np.linalg.inv(now.transform), PIVOT_MM))
        pose[:3, 3] += PIVOT_MM
        return Scene(sight.surface, pose, caption=CAPTION)
    shift = np.linalg.inv(analysed.transform) @ now.transform
    scene = replace(scene, pose=raw_pose(scene.surface, scene.analysis, rotation_in(shift).T))
    # Colours belong to the analysed frame's own points.
    return replace(scene, surface=sight.surface, shift=shift) if scene.rgb is None else scene
