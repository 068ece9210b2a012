"""The evidence about the person in view, over time, against what a name needs."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceviewer.ui.panels.cards import draw_tile
from faceviewer.ui.state.visitors import Reading
from faceviewer.ui.widgets.painting import RIGHT, draw_text
from faceviewer.ui.widgets.theme import colours, faded

MIN_SPAN_S = 4
MIN_RANGE = -1.0, 3.0  # of the evidence, where 1 is the threshold


class EvidencePlot(QWidget):
    """Heights are compressed away from zero, so that strong evidence leaves the threshold room."""

    def __init__(self) -> None:
        super().__init__()
        self.text_pixels = 15
        self.readings: Sequence[Reading] = ()
        self.setAccessibleName("The evidence over time")

    def show_readings(self, readings: Sequence[Reading]) -> None:
        if readings != self.readings:
            self.readings = readings
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        c, size, readings = colours(), self.text_pixels, self.readings
        area = QRectF(self.rect()).adjusted(1, 1, -1, -1.9 * size)
        inner = area.adjusted(size, 2.8 * size, -size, -size)
        span_s = max(MIN_SPAN_S, math.ceil(readings[-1].after_s) if readings else 0)
        heights = np.arcsinh([*MIN_RANGE, *(reading.evidence for reading in readings)])

        def place(after_s: float, evidence: float) -> QPointF:
            share = (math.asinh(evidence) - heights.min()) / np.ptp(heights)
            x = inner.left() + inner.width() * after_s / span_s
            return QPointF(x, inner.bottom() - inner.height() * share)

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_tile(painter, area, c.raised)
            edge = place(0, 1).y()
            painter.setClipRect(QRectF(0, 0, self.width(), edge))
            draw_tile(painter, area, faded(c.ok, 0.18))
            painter.setClipping(False)
            painter.setPen(QPen(QColor(c.ok), size / 8))
            painter.drawLine(QPointF(area.left(), edge), QPointF(area.right(), edge))
            words = QRectF(inner.left(), area.top() + 0.4 * size, inner.width(), 1.6 * size)
            draw_text(painter, words, "Enough evidence for a name", c.ok, size)
            words = QRectF(area.left(), area.bottom() + 0.3 * size, area.width(), 1.6 * size)
            draw_text(painter, words, "Stepped in", c.muted, size)
            draw_text(painter, words, f"{span_s} s later", c.muted, size, RIGHT)

            points = [place(reading.after_s, reading.evidence) for reading in readings]
            if points:  # from no evidence at all
                painter.setPen(QPen(QColor(c.muted), size / 9, Qt.PenStyle.DotLine))
                painter.drawLine(place(0, 0), points[0])
            painter.setPen(QPen(QColor(c.muted), size / 7))
            painter.drawPolyline(points)
            painter.setPen(Qt.PenStyle.NoPen)
            for reading, point in zip(readings, points, strict=True):
                radius = size * (0.48 if point is points[-1] else 0.22)
                painter.setBrush(QColor(c.ok if reading.is_named else c.muted))
                painter.drawEllipse(point, radius, radius)
