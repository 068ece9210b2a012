"""The anatomical landmarks, and those of a landmark file beside them."""

from __future__ import annotations

from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from faceviewer.geometry import apply
from faceviewer.ui.painting import draw_dot, draw_ring, draw_tag
from faceviewer.ui.theme import REFERENCE
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.scene import Scene


class LandmarkLayer(Layer):
    name, title, keys = "landmarks", "Landmarks", "L"
    about = "Ours in white (a ring if inferred); a landmark file's in pink, with the error in mm"

    def paint(self, painter: QPainter, scene: Scene) -> None:
        registration = scene.analysis.registration if scene.analysis else None
        if registration is None:
            return
        ours = registration.landmarks.values()
        places_mm = [apply(registration.transform, landmark.position) for landmark in ours]
        for landmark, opacity in zip(ours, self.pane.opacities(places_mm), strict=True):
            painter.setOpacity(opacity)
            draw = draw_dot if landmark.measured else draw_ring
            draw(painter, self.pane.file_to_screen(landmark.position), "#FFFFFF", 3.5)
        painter.setOpacity(1)
        for pair in scene.references:
            theirs = self.pane.file_to_screen(pair.position)
            if pair.ours_mm is not None:
                painter.setPen(QPen(QColor(REFERENCE), 1.5))
                painter.drawLine(theirs, self.pane.registered_to_screen(pair.ours_mm))
                draw_tag(painter, theirs + QPointF(0, -14), f"{pair.error_mm:.1f}", pixels=10)
            draw_dot(painter, theirs, REFERENCE, 3.5)
