"""The key above a chart, where it hides no curve. It also reads out values."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, product
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.plots.base import pen
from faceviewer.ui.theme import SERIES_COLOURS, colours, font

if TYPE_CHECKING:
    from faceviewer.evaluation.charts import Chart

PIXELS, LINE_HEIGHT, SWATCH, READING, HINT = 12, 20, 24, 54, 170
WIDEST_LABEL = 220


def looks() -> Iterator[tuple[bool, str]]:
    """Yield, for each series in turn, whether it is dashed and its colour."""
    return cycle(product((False, True), SERIES_COLOURS))


class ChartKey(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._chart: Chart | None = None
        self._boxes: list[QRectF] = []
        self.place = ""
        self.readings: list[str] = []

    def set_chart(self, chart: Chart) -> None:
        self._chart = chart
        self._lay_out()
        self.read_at(None)

    def read_at(self, x: float | None) -> None:
        """Show each series' value at `x`; with None, the hint."""
        chart, self.place, self.readings = self._chart, "", []
        if chart is not None and x is not None and chart.series:
            x = float(np.clip(x, *chart.x.limits))
            for series in chart.series:
                if series.style == "line" and chart.pick is None:
                    y = np.interp(x, series.x, series.y)
                else:  # Ranks, bars and levels have nothing between them.
                    y = series.y[np.abs(series.x - x).argmin()]
                self.readings.append(chart.y.words_for(float(y)))
            self.place = chart.x.words_for(x)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (chart := self._chart) is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            entries = zip(chart.series, self._boxes, looks(), strict=False)
            for order, (series, box, (dashed, colour)) in enumerate(entries):
                painter.setPen(pen(colour, 7 if series.style == "bars" else 2.5, dashed))
                start = QPointF(box.left() + 4, box.center().y())
                painter.drawLine(start, start + QPointF(SWATCH - 13, 0))
                name = box.adjusted(SWATCH, 0, -READING, 0)
                draw_text(painter, name, series.label, colours().muted, PIXELS)
                if self.readings:
                    value = box.adjusted(box.width() - READING + 2, 0, 0, 0)
                    draw_text(painter, value, self.readings[order], colours().text, PIXELS)
            hint = self.place or "Click to list the probes" * bool(chart.pick and chart.series)
            corner = QRectF(self.width() - HINT, 0, HINT - 4, LINE_HEIGHT)
            tone = colours().text if self.place else colours().muted
            draw_text(painter, corner, hint, tone, PIXELS, RIGHT)

    def _lay_out(self) -> None:
        metrics, left, top = QFontMetricsF(font(PIXELS)), 0.0, 0
        self._boxes = []
        for series in self._chart.series if self._chart else ():
            text = min(metrics.horizontalAdvance(series.label) + 4, WIDEST_LABEL)
            width = SWATCH + text + READING
            if left and left + width > self.width() - HINT * (top == 0):
                left, top = 0, top + LINE_HEIGHT
            self._boxes.append(QRectF(left, top, width, LINE_HEIGHT))
            left += width
        self.setFixedHeight(top + LINE_HEIGHT)
