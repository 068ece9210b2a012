"""The iso-depth contour."""

from __future__ import annotations

from faceviewer.ui.theme import CONTOUR
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene


class ContourLayer(Layer):
    name, title, keys = "contour", "Iso-depth contour", "C"
    about = "Where the face lies at the iso depth behind the nose tip"

    def build(self, scene: Scene) -> None:
        if scene.analysis and (contour := scene.analysis.contour):
            self.part(Tier.LINE, 0).show_lines([contour.points_mm], CONTOUR, 2.6)
            self.part(Tier.LINE, 1).show_lines(contour.others, CONTOUR, 1.2, opacity=0.4)
