"""Draws any `Chart`, the CMC among them, with a key that reads out its values."""

from __future__ import annotations

import html
from collections.abc import Iterator
from itertools import cycle, product
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QFontMetricsF, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QWidget

from faceviewer.evaluation.charts import Chart, Series
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.painting import RIGHT, draw_text
from faceviewer.ui.widgets.theme import SERIES_COLOURS, colours, faded, font

PIXELS, LINE_HEIGHT, SWATCH, READING, HINT = 12, 20, 24, 54, 170
MAX_LABEL_WIDTH, PLACE = 220, 56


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
        self._boxes, hint = [], HINT if self._chart and self._chart.pick else PLACE
        for series in self._chart.series if self._chart else ():
            text = min(metrics.horizontalAdvance(series.label) + 4, MAX_LABEL_WIDTH)
            width = SWATCH + text + READING
            if left and left + width > self.width() - hint * (top == 0):
                left, top = 0, top + LINE_HEIGHT
            self._boxes.append(QRectF(left, top, width, LINE_HEIGHT))
            left += width
        self.setFixedHeight(top + LINE_HEIGHT)


class ChartPlot(Plot):
    """Its `key` is a widget of its own, for the caller to place."""

    clicked_at = Signal(str, float, float)  # the nearest series' label, and the point
    threshold_dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.shown: Chart | None = None
        self._mark: float | None = None
        self._mark_line = pg.InfiniteLine()
        self._handle: pg.InfiniteLine | None = None
        self.key = ChartKey()
        self.scene().sigMouseMoved.connect(self._hover)
        self.scene().sigMouseClicked.connect(self._click)
        self.setMinimumHeight(170)

    def set_chart(self, chart: Chart) -> None:
        self.shown, self._mark = chart, None
        pointer = Qt.CursorShape.PointingHandCursor if chart.pick else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(pointer)
        self.key.set_chart(chart)
        self.redraw()

    def follow_threshold(self, chart: Chart) -> None:
        """Take a chart that differs only in its threshold, without cutting a drag short."""
        self.shown = chart
        if self._handle is not None and not self._handle.moving:
            self._handle.setValue(chart.threshold)

    def set_text_pixels(self, pixels: int) -> None:
        if pixels != self.text_pixels:
            self.text_pixels = pixels
            self._restyle()

    def mark(self, x: float | None) -> None:
        """Show where along the chart the listed probes come from."""
        self._mark = x
        self._mark_line.setVisible(x is not None)  # not by a redraw, which would end a drag
        self._mark_line.setValue(x or 0)

    def draw(self) -> None:
        if (chart := self.shown) is None:
            return
        for order, (series, (dashed, colour)) in enumerate(
            zip(chart.series, looks(), strict=False)
        ):
            # A line that a later one would hide is drawn wider, to show on both sides of it.
            covers = sum(np.array_equal(series.y, later.y) for later in chart.series[order + 1 :])
            self._add(series, colour, dashed, self.text_pixels / 5.5 * (1 + 1.5 * min(covers, 2)))
        for text, x, y in chart.notes:
            self.add_text(f" {text}", x, y, colours().muted, (0, 0))
        self._mark_line = self._add_item(pg.InfiniteLine(pen=pen(colours().muted, 1, True)))
        self.mark(self._mark)
        self._handle = None if chart.threshold is None else self._add_handle(chart)
        if not chart.series:
            x, y = sum(chart.x.limits) / 2, sum(chart.y.limits) / 2
            self.add_text("There are no trials for this plot.", x, y, colours().muted, (0.5, 0.5))
        for side, axis in (("bottom", chart.x), ("left", chart.y)):
            self.chart.getAxis(side).label.setFont(font(self.text_pixels))
            self.chart.setLabel(side, html.escape(axis.title), color=colours().muted)
            self.chart.getAxis(side).setTicks([list(axis.ticks)] if axis.ticks else None)
        self._fit_ticks()
        self.chart.setRange(xRange=chart.x.limits, yRange=chart.y.limits, padding=0.035)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.__dict__.get("shown") is not None:  # pyqtgraph resizes while it is being built
            self._fit_ticks()

    def _fit_ticks(self) -> None:
        """Shorten the names of levels that would run into each other."""
        assert self.shown is not None
        ticks = self.shown.x.ticks or ()
        if any(text[:1].isalpha() for _, text in ticks):
            metrics, room = QFontMetrics(font(self.text_pixels)), (self.width() - 80) // len(ticks)
            fitted = [
                (x, metrics.elidedText(t, Qt.TextElideMode.ElideRight, room)) for x, t in ticks
            ]
            self.chart.getAxis("bottom").setTicks([fitted])

    def _add(self, series: Series, colour: str, dashed: bool, line_width: float) -> None:
        x, y = series.x, series.y
        line = None if series.style == "points" else pen(colour, line_width, dashed)
        if series.style == "bars":
            width, brush = 0.92 * (x[1] - x[0]), faded(colour, 0.72)
            bars = pg.BarGraphItem(x=x, height=y, width=width, brush=brush, pen=pg.mkPen(None))
            self.chart.addItem(bars)
        elif series.style == "guide":
            self.chart.plot(x, y, pen=pen(colours().muted, self.text_pixels / 10, dashed=True))
        elif series.style == "line":
            if series.low is not None:
                edges = (pg.PlotCurveItem(x, edge) for edge in (series.low, series.high))
                self.chart.addItem(pg.FillBetweenItem(*edges, brush=faded(colour, 0.2)))
            self.chart.plot(x, y, pen=line)
        else:
            assert series.low is not None and series.high is not None
            reach = {"top": series.high - y, "bottom": y - series.low}
            self.chart.addItem(pg.ErrorBarItem(x=x, y=y, pen=pen(faded(colour, 0.6), 1.2), **reach))
            self.chart.plot(x, y, pen=line, symbolBrush=colour, symbolPen=None, symbolSize=8)

    def _add_handle(self, chart: Chart) -> pg.InfiniteLine:
        ink = colours().text
        words = {"position": 0.95, "color": ink, "fill": faded(colours().panel, 0.85)}
        handle = pg.InfiniteLine(
            chart.threshold,
            pen=pen(ink, 2),
            hoverPen=pen(ink, 4),
            movable=True,
            bounds=chart.x.limits,
            label="Threshold",
            labelOpts=words,
        )
        handle.label.setFont(font(self.text_pixels))
        handle.addMarker("<|>", 0.5, 12)
        handle.setCursor(Qt.CursorShape.SizeHorCursor)
        handle.sigDragged.connect(self._announce_drag)
        return self._add_item(handle, ignoreBounds=True)

    def _announce_drag(self, handle: pg.InfiniteLine) -> None:
        self.threshold_dragged.emit(handle.value())

    def _hover(self, place: QPointF) -> None:
        self.key.read_at(self.chart.vb.mapSceneToView(place).x())

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.key.read_at(None)

    def _click(self, event: Any) -> None:
        chart, place = self.shown, event.scenePos()
        if chart is None or chart.pick is None or not chart.series or event.isAccepted():
            return
        point = self.chart.vb.mapSceneToView(place)
        nearest = min(chart.series, key=lambda s: abs(np.interp(point.x(), s.x, s.y) - point.y()))
        self.clicked_at.emit(nearest.label, point.x(), point.y())
