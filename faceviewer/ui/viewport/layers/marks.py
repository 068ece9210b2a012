"""Points that the user has clicked, and the ruler."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from faceviewer.geometry import scale_of
from faceviewer.ui.painting import draw_dot, draw_tag
from faceviewer.ui.theme import INK, THEMES
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.scene import Scene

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
