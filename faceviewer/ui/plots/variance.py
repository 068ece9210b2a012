"""One plane's variance curve. Drag along it to choose an angle."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter

from faceviewer.registration.variance import VarianceCurve
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.theme import PLANE_COLOURS, colours, faded
from faceviewer.ui.widgets.words import figure


class VariancePlot(Plot):
    dragged = Signal(float)

    def __init__(self, plane: str) -> None:
        super().__init__()
        self._plane = plane
        self.curve: VarianceCurve | None = None
        self._in_force_deg = 0.0
        self._cursor_deg: float | None = None
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        ticks = [(angle, f"{figure(angle, 'g')}°") for angle in (-60, -30, 0, 30, 60)]
        self.chart.getAxis("bottom").setTicks([ticks])
        self.chart.getAxis("left").setWidth(36)
        self.chart.setXRange(-90, 90, padding=0)
        self.redraw()

    def set_curve(self, curve: VarianceCurve | None, in_force_deg: float = 0.0) -> None:
        if in_force_deg != self._in_force_deg:
            self._in_force_deg = in_force_deg
            self.viewport().update()
        if curve is not self.curve:
            self.curve = curve
            self._fill()

    def set_cursor(self, angle_deg: float | None) -> None:
        if angle_deg != self._cursor_deg:
            self._cursor_deg = angle_deg
            self.viewport().update()

    def place_of(self, angle_deg: float) -> QPointF:
        """Return where an angle lies in the widget."""
        across = self.chart.vb.mapViewToScene(QPointF(angle_deg, 0)).x()
        return QPointF(across, self.height() / 2)

    def draw(self) -> None:
        """Add the items empty. `_fill` gives them each scan's data, which is far quicker."""
        colour = PLANE_COLOURS[self._plane]
        nothing = np.empty(0)
        self._band = self.add_band((0, 0), faded(colour, 0.09))
        self._other = self.add_line(nothing, nothing, pen(faded(colour, 0.6), 1.3, dashed=True))
        self._own = self.add_line(nothing, nothing, pen(colour))
        self._level = self.add_line(nothing, nothing, pen(faded(colour, 0.5), 1))
        self._dot = self.add_dot(0, 0, colour)
        self._fill()

    def _fill(self) -> None:
        for item in self.chart.items:
            item.setVisible(self.curve is not None)
        if (curve := self.curve) is None:
            self.chart.getAxis("left").setTicks([[]])
            return
        self._band.setRegion((-curve.limit_deg, curve.limit_deg))
        self._other.setData(curve.angles_deg, curve.complementary_mm2)
        self._own.setData(curve.angles_deg, curve.variances_mm2)
        self._level.setData(np.array([-90, 90]), np.full(2, curve.designated_mm2))
        self._dot.setData([curve.picked_deg], [curve.designated_mm2])
        low, high = curve.variances_mm2.min(), curve.variances_mm2.max()
        room = max(0.12 * (high - low), 0.05 * high, 1)  # a flat curve must look flat
        self.chart.setYRange(low - room, high + room, padding=0)
        ticks = [(low, f"{low:.0f}"), ((low + high) / 2, "mm²"), (high, f"{high:.0f}")]
        self.chart.getAxis("left").setTicks([ticks if high - low > 2 * room else ticks[2:]])

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        """Paint the two lines that move. As items, each move would cost a frame of its own."""
        area, c = self.chart.vb.sceneBoundingRect(), colours()
        for angle_deg, stroke in (
            (self._in_force_deg, pen(c.text, 1.2)),
            (self._cursor_deg, pen(c.accent, 2.5)),
        ):
            if self.curve and angle_deg is not None and abs(angle_deg) <= 90:
                x = self.place_of(angle_deg).x()
                stroke.setCosmetic(False)
                painter.setPen(stroke)
                painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.curve and event.buttons() & Qt.MouseButton.LeftButton:
            angle = self.chart.vb.mapSceneToView(event.position()).x()
            self.dragged.emit(float(np.clip(round(angle, 1), -90, 90)))
