"""Planes through the face."""

from __future__ import annotations

import numpy as np
import pyvista as pv

from faceviewer.ui.theme import SERIES_COLOURS
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene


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
