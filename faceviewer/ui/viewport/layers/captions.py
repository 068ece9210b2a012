"""The pane's caption, legend, colour scale, axes and bar of true length."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPen

from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.scene import Categories, Scene
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.painting import (
    CENTRE,
    LEFT,
    RIGHT,
    draw_caption,
    draw_legend,
    draw_plate,
    draw_text,
)
from faceviewer.ui.widgets.theme import AXIS_COLOURS, INK, colours, faded
from faceviewer.ui.widgets.words import figure

AXIS_PIXELS = 21


class CaptionLayer(Layer):
    name = "captions"
    optional = False

    def paint(self, painter: QPainter, scene: Scene) -> None:
        area = self.pane.rect
        if scene.caption:
            draw_caption(painter, area, scene.caption)
        layers = [layer for layer in self.pane.layers.values() if layer.is_on(scene)]
        entries = [entry for layer in layers for entry in layer.legend(scene)]
        draw_legend(painter, area, list(dict.fromkeys(entries)))
        if isinstance(scene.scale, Categories):
            draw_legend(painter, area, scene.scale.entries, at_foot=True)
        elif scene.scale:
            draw_scale(painter, QRectF(area.left() + 14, area.bottom() - 56, 146, 44), scene.scale)
        if "length_bar" in scene.layers:
            self._paint_length_bar(painter, area)

        if "axes" in scene.layers:
            self._paint_axes(painter, area.bottomRight() - QPointF(38, 76))

    def _paint_axes(self, painter: QPainter, origin: QPointF) -> None:
        """Show x, y and z, the furthest first. One that points away has a hollow end."""
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(faded(colours().canvas, 0.7))
        painter.drawEllipse(origin, AXIS_PIXELS + 9, AXIS_PIXELS + 9)
        axes = zip(self.pane.camera.axes.T.tolist(), AXIS_COLOURS.items(), strict=True)
        for (right, up, towards), (name, colour) in sorted(axes, key=lambda axis: axis[0][2]):
            end, is_away = origin + QPointF(right, -up) * AXIS_PIXELS, towards < -0.3
            painter.setPen(QPen(QColor(colour), 1.6))
            painter.drawLine(origin, end)
            painter.setBrush(QColor(colours().canvas if is_away else colour))
            painter.drawEllipse(end, 6, 6)
            box = QRectF(end.x() - 7, end.y() - 8, 14, 14)
            draw_text(painter, box, name, colours().text if is_away else INK, 10, CENTRE, True)

    def _paint_length_bar(self, painter: QPainter, area: QRectF) -> None:
        lengths = (1000, 500, 200, 100, 50, 20, 10, 5, 2)
        length_mm = next((mm for mm in lengths if mm * self.pane.pixels_per_mm < 90), 1)
        end = area.bottomRight() - QPointF(14, 14)
        start = end - QPointF(length_mm * self.pane.pixels_per_mm, 0)
        box = QRectF(QPointF(min(start.x(), end.x() - 46), end.y() - 18), end)
        draw_plate(painter, box.adjusted(-7, -2, 7, 7))
        draw_text(painter, box, f"{length_mm} mm", colours().muted, 11, RIGHT)
        painter.setPen(QPen(QColor(colours().muted), 1.5))
        painter.drawLine(start, end)


def draw_scale(painter: QPainter, box: QRectF, scale: ColourScale) -> None:
    """Paint a title, a colour bar and its two ends in a box 44 pixels high."""
    draw_plate(painter, box.adjusted(-7, -4, 7, 4))
    draw_text(painter, box.adjusted(0, 0, 0, -28), scale.title, colours().text, 11)
    gradient = QLinearGradient(box.topLeft(), box.topRight())
    for index, rgb in enumerate(scale.rgb(np.linspace(scale.low, scale.high, 17)).tolist()):
        gradient.setColorAt(index / 16, QColor(*rgb))
    painter.setPen(QColor(0, 0, 0, 0))
    painter.setBrush(gradient)
    painter.drawRoundedRect(box.adjusted(0, 19, 0, -17), 3, 3)
    ends = box.adjusted(0, 29, 0, 0)
    for value, side in ((scale.low, LEFT), (scale.high, RIGHT)):
        text = f"{figure(value, 'g')} {scale.unit}"
        draw_text(painter, ends, text, colours().muted, 11, side)
