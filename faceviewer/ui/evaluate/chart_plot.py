"""Draws any of a study's charts, and reports clicks on it."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QResizeEvent

from faceviewer.ui.evaluate.chart_key import ChartKey, looks
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.theme import colours, faded, font

if TYPE_CHECKING:
    from faceviewer.evaluation.charts import Chart, Series


class ChartPlot(Plot):
    """Its `key` is a widget of its own, for the caller to place."""

    clicked_at = Signal(str, float, float)  # the nearest series' label, and the point

    def __init__(self) -> None:
        super().__init__()
        self.shown: Chart | None = None
        self._mark: float | None = None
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

    def mark(self, x: float | None) -> None:
        """Show where along the chart the listed probes come from."""
        self._mark = x
        self.redraw()

    def draw(self) -> None:
        if (chart := self.shown) is None:
            return
        for series, (dashed, colour) in zip(chart.series, looks(), strict=False):
            self._add(series, colour, dashed)
        if self._mark is not None:
            self.chart.addItem(pg.InfiniteLine(self._mark, pen=pen(colours().muted, 1, True)))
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

    def _add(self, series: Series, colour: str, dashed: bool) -> None:
        x, y = series.x, series.y
        line = None if series.style == "points" else pen(colour, 2, dashed)
        if series.style == "bars":
            width, brush = 0.92 * (x[1] - x[0]), faded(colour, 0.72)
            bars = pg.BarGraphItem(x=x, height=y, width=width, brush=brush, pen=pg.mkPen(None))
            self.chart.addItem(bars)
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
