"""The three variance curves, small, over the view."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from faceviewer.registration.variance import VarianceCurve
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.painting import draw_dot, draw_plate, draw_text
from faceviewer.ui.widgets.theme import PLANE_COLOURS, colours, faded, theme
from faceviewer.ui.widgets.words import signed

GAP = 14


class VarianceLayer(Layer):
    name, title, keys = "variance", "Variance curves", "V"
    about = "A dot marks the angle that the sweep picks, and a line the angle of the final pose"

    def paint(self, painter: QPainter, scene: Scene) -> None:
        analysis, area = scene.analysis, self.pane.rect
        if analysis is None or analysis.sweep is None or analysis.registration is None:
            return
        width = round(np.clip(0.22 * area.width(), 76, 220))
        height = round(max(24, min(0.55 * width + 16, (area.height() - 100) / 3 - GAP)))
        plots = tuple(zip(analysis.sweep.curves, analysis.registration.angles_deg, strict=True))
        ratio = painter.device().devicePixelRatioF()
        corner = QPointF(round(area.right()) - width - GAP - GAP // 2, area.top() + 44)
        painter.drawImage(corner, _picture(plots, width, height, ratio, theme().name))


@lru_cache(maxsize=2)  # one for each pane, so that turning the view does not plot them again
def _picture(
    plots: tuple[tuple[VarianceCurve, float], ...], width: int, height: int, ratio: float, _: str
) -> QImage:
    size = QSize(width + GAP, len(plots) * (height + GAP))
    image = QImage(size * ratio, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for index, plot in enumerate(plots):
            _draw_curve(painter, QRectF(GAP / 2, 4 + index * (height + GAP), width, height), *plot)
    return image


def _draw_curve(painter: QPainter, box: QRectF, curve: VarianceCurve, final_deg: float) -> None:
    colour = PLANE_COLOURS[curve.plane]
    draw_plate(painter, box.adjusted(-7, -4, 7, 7))
    title = f"{curve.plane}  {signed(curve.picked_deg)}"
    draw_text(painter, QRectF(box.left(), box.top(), box.width(), 14), title, colours().text, 11)
    low, swing = curve.variances_mm2.min(), np.ptp(curve.variances_mm2) or 1.0

    def place(angle_deg: float, variance_mm2: float) -> QPointF:
        across, up = (angle_deg + 90) / 180, (variance_mm2 - low) / swing
        return QPointF(box.left() + across * box.width(), box.bottom() - up * (box.height() - 20))

    for variances, pen in (
        (curve.complementary_mm2, QPen(faded(colour, 0.55), 1.2, Qt.PenStyle.DashLine)),
        (curve.variances_mm2, QPen(QColor(colour), 1.8)),
    ):
        painter.setPen(pen)
        painter.drawPolyline(QPolygonF(list(map(place, curve.angles_deg[::5], variances[::5]))))
    if abs(final_deg) <= 90:
        painter.setPen(QColor(colours().text))
        painter.drawLine(place(final_deg, low), place(final_deg, low + swing))
    picked_deg = (curve.picked_deg + 90) % 180 - 90  # a variance repeats every half turn
    draw_dot(painter, place(picked_deg, curve.designated_mm2), colour, 4)
