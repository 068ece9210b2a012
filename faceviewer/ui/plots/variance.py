"""One plane's variance curve. Drag along it to choose an angle."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent

from faceviewer.registration.variance import VarianceCurve
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.theme import PLANE_COLOURS, colours, faded
from faceviewer.ui.widgets.words import figure

NEAR_REACH_DEG, FAR_REACH_DEG = 90, 180
TICK_ROOM = 36  # pixels that the label of an angle needs


def variances_at(curve: VarianceCurve, angles_deg: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the solid and the dashed curve at any angles: a variance repeats every half turn."""
    at = np.asarray(angles_deg, float)
    return (
        np.interp(at, curve.angles_deg, curve.variances_mm2, period=180),
        np.interp(at, curve.angles_deg, curve.complementary_mm2, period=180),
    )


def is_limited(curve: VarianceCurve) -> bool:
    return curve.limit_deg < FAR_REACH_DEG


def _wrapped(angle_deg: float) -> float:
    return (angle_deg + 180) % 360 - 180


class VariancePlot(Plot):
    """It spans ±90°, or the whole turn when the pick or the pose lies beyond."""

    dragged = Signal(float)

    def __init__(self, plane: str) -> None:
        super().__init__()
        self._plane = plane
        self.curve: VarianceCurve | None = None
        self.used_deg, self.reach_deg = 0.0, NEAR_REACH_DEG
        self._cursor_deg: float | None = None
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.chart.setContentsMargins(0, 4, 6, 0)
        self.chart.getAxis("left").setWidth(36)
        self.redraw()

    def set_curve(self, curve: VarianceCurve | None, used_deg: float = 0.0) -> None:
        """Show a sweep, and the angle of the pose that is used."""
        if used_deg != self.used_deg:
            self.used_deg = used_deg
            self.viewport().update()
        farthest = max(abs(_wrapped(curve.picked_deg)), abs(used_deg)) if curve else 0
        reach_deg = NEAR_REACH_DEG if farthest < NEAR_REACH_DEG - 3 else FAR_REACH_DEG
        if curve is not self.curve or reach_deg != self.reach_deg:
            self.curve, self.reach_deg = curve, reach_deg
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

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if "reach_deg" in self.__dict__:  # pyqtgraph resizes while it is being built
            self._fit_ticks()

    def _fit_ticks(self) -> None:
        reach = self.reach_deg
        pixels_per_deg = (self.width() - 42) / (2 * reach)
        steps = (30, 60) if reach == NEAR_REACH_DEG else (60, 90, 120)
        step = next((s for s in steps if s * pixels_per_deg >= TICK_ROOM), steps[-1])
        angles = (a for a in range(-360, 360, step) if abs(a) < reach)
        self.chart.getAxis("bottom").setTicks([[(a, f"{figure(a, 'g')}°") for a in angles]])

    def _fill(self) -> None:
        reach = self.reach_deg
        self.chart.setXRange(-reach, reach, padding=0 if reach == NEAR_REACH_DEG else 0.03)
        self._fit_ticks()
        for item in self.chart.items:
            item.setVisible(self.curve is not None)
        if (curve := self.curve) is None:
            self.chart.getAxis("left").setTicks([[]])
            return
        self._band.setVisible(is_limited(curve))
        self._band.setRegion((-curve.limit_deg, curve.limit_deg))
        angles_deg = np.linspace(-reach, reach, 181)
        own, other = variances_at(curve, angles_deg)
        self._other.setData(angles_deg, other)
        self._own.setData(angles_deg, own)
        self._level.setData(np.array([-reach, reach]), np.full(2, curve.designated_mm2))
        self._dot.setData([_wrapped(curve.picked_deg)], [curve.designated_mm2])
        low, high = curve.variances_mm2.min(), curve.variances_mm2.max()
        room = max(0.12 * (high - low), 0.05 * high, 1)  # a flat curve must look flat
        self.chart.setYRange(low - room, high + room, padding=0)
        ticks = [(low, f"{low:.0f}"), ((low + high) / 2, "mm²"), (high, f"{high:.0f}")]
        self.chart.getAxis("left").setTicks([ticks if high - low > 2 * room else ticks[2:]])

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        """Paint the two lines that move. As items, each move would cost a frame of its own."""
        area, c = self.chart.vb.sceneBoundingRect(), colours()
        for angle_deg, stroke in (
            (self.used_deg, pen(c.text, 1.2)),
            (self._cursor_deg, pen(c.accent, 2.5)),
        ):
            if self.curve and angle_deg is not None and abs(angle_deg) <= self.reach_deg:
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
            self.dragged.emit(float(np.clip(round(angle, 1), -self.reach_deg, self.reach_deg)))
