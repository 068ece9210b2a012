"""Named points: landmarks, the user's clicks and the ruler."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from faceviewer.core.geometry import apply, scale_of
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.painting import draw_dot, draw_ring, draw_tag
from faceviewer.ui.widgets.theme import INK, REFERENCE, THEMES

MARK_COLOUR = THEMES["dark"].accent


class MarkLayer(Layer):
    name = "marks"
    optional = False

    def paint(self, painter: QPainter, scene: Scene) -> None:
        ends = [self.pane.file_to_screen(point) for point in scene.ruler]
        if len(ends) == 2:
            for pen in (QPen(QColor(INK), 3.5), QPen(QColor(MARK_COLOUR), 1.8)):
                painter.setPen(pen)
                painter.drawLine(*ends)
            draw_tag(
                painter, (ends[0] + ends[1]) / 2 + QPointF(0, -14), ruler_text(scene), pixels=12
            )
        for end in ends:
            draw_dot(painter, end, MARK_COLOUR)
        for text, point in scene.marks:
            at = self.pane.file_to_screen(point)
            draw_dot(painter, at, MARK_COLOUR)
            draw_tag(painter, at + QPointF(0, -17), text)


def ruler_text(scene: Scene) -> str:
    length = float(np.linalg.norm(scene.ruler[1] - scene.ruler[0]))
    if scene.analysis and scene.analysis.registration:
        return f"{length * scale_of(scene.pose):.1f} mm"
    return f"{length:.4g} file units"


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
