"""The outline of the crop that the variance sweeps turn."""

from __future__ import annotations

import numpy as np

from faceviewer.geometry import rotation_in
from faceviewer.settings import Settings
from faceviewer.ui.theme import SERIES_COLOURS
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene


class CropLayer(Layer):
    name = "crop"

    def build(self, scene: Scene) -> None:
        if scene.analysis and scene.analysis.registration:
            rotation = rotation_in(scene.analysis.registration.transform)
            lines = [line @ rotation.T for line in _outline(scene.analysis.settings)]
            self.part(Tier.GLASS).show_lines(lines, SERIES_COLOURS[-1], 1.2)


def _outline(settings: Settings) -> list[np.ndarray]:
    """Return lines along the file's axes, with the nose tip at zero."""
    if settings.crop == "sphere":
        angles = np.linspace(0, 2 * np.pi, 97)
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        return [np.roll(ring, shift, axis=1) * settings.crop_radius_mm for shift in range(3)]
    front = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [-1, -1, 0]]) / 2
    front = front * [settings.crop_width_mm, settings.crop_height_mm, 0]
    back = front - [0, 0, settings.crop_depth_mm]
    return [front, back, *np.stack([front, back], axis=1)[:4]]
