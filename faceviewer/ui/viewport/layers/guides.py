"""Guides in space: the contour's plane, the plane of symmetry and the crop."""

from __future__ import annotations

import numpy as np
import pyvista as pv

from faceviewer.core.geometry import rotation_in
from faceviewer.core.settings import Settings
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.theme import SERIES_COLOURS


class PlaneLayer(Layer):
    def show_plane(self, corners_mm: np.ndarray, colour: str) -> None:
        self.part(Tier.GLASS, 0).show_lines([corners_mm[[0, 1, 2, 3, 0]]], colour, 1.5)
        sheet = pv.PolyData.from_regular_faces(corners_mm, [[0, 1, 2, 3]])
        self.part(Tier.GLASS, 1).show(sheet, colour, opacity=0.2)


class ContourPlaneLayer(PlaneLayer):
    name, title, keys = "contour_plane", "Plane of the contour", "Shift+C"
    about = "The plane that cuts the contour out of the face"

    def build(self, scene: Scene) -> None:
        if scene.analysis and scene.analysis.contour:
            z = -scene.analysis.contour.depth_mm
            corners = np.array([[-60, -65, z], [60, -65, z], [60, 70, z], [-60, 70, z]], float)
            self.show_plane(corners, SERIES_COLOURS[0])


class SymmetryPlaneLayer(PlaneLayer):
    name, title, keys = "symmetry_plane", "Symmetry plane", "Y"
    about = "x = 0. In a good registration it halves the face"

    def build(self, scene: Scene) -> None:
        if scene.analysis and scene.analysis.registration:
            corners = np.array([[0, -95, 14], [0, 110, 14], [0, 110, -100], [0, -95, -100]], float)
            self.show_plane(corners, SERIES_COLOURS[2])


class CropLayer(Layer):
    name = "crop"

    def build(self, scene: Scene) -> None:
        if scene.analysis and scene.analysis.registration:
            rotation = rotation_in(scene.analysis.registration.transform)
            lines = [line @ rotation.T for line in _outline(scene.analysis.settings)]
            self.part(Tier.GLASS).show_lines(lines, SERIES_COLOURS[-1], 1.2)


def _outline(settings: Settings) -> list[np.ndarray]:
    """Return lines along the file's axes, with the nose tip at zero."""
    if settings.has_round_crop:
        angles = np.linspace(0, 2 * np.pi, 97)
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        return [np.roll(ring, shift, axis=1) * settings.crop_radius_mm for shift in range(3)]
    front = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0], [-1, -1, 0]]) / 2
    front = front * [settings.crop_width_mm, settings.crop_height_mm, 0]
    back = front - [0, 0, settings.crop_depth_mm]
    return [front, back, *np.stack([front, back], axis=1)[:4]]
