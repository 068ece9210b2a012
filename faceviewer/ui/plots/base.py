"""What all plots share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPen, QShowEvent

from faceviewer.ui.widgets.theme import colours, faded, font, theme

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


def pen(colour: str | QColor, width: float = 2, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return pg.mkPen(colour, width=width, style=style)


class Plot(pg.PlotWidget):
    """A quiet, themed plot. Subclasses keep their data and add their items in `draw`."""

    def __init__(self, x_title: str = "", y_title: str = "", text_pixels: int = 11) -> None:
        super().__init__(enableMenu=False)
        self.chart: pg.PlotItem = self.getPlotItem()
        self.text_pixels = text_pixels
        self._pen_scale = 1.0
        self._titles = {"bottom": x_title, "left": y_title}
        self.chart.hideButtons()
        self.chart.setMouseEnabled(False, False)
        self.chart.setContentsMargins(2, 6, 12, 2)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self._style()
        theme().changed.connect(self._follow_theme)

    def draw(self) -> None:
        """Add the items, in the present `colours()`."""

    def redraw(self) -> None:
        self.chart.clear()
        self.draw()
        self._pen_scale = 1.0
        self.scale_pens(self.devicePixelRatioF())

    def scale_pens(self, pixel_ratio: float) -> None:
        """Keep the curves' weight at any resolution: their pens count the device's pixels."""
        factor, self._pen_scale = pixel_ratio / self._pen_scale, pixel_ratio
        for item in self.chart.items if factor != 1 else ():
            is_curve = isinstance(item, pg.PlotCurveItem | pg.PlotDataItem)
            if is_curve and item.opts["pen"] is not None:
                stroke = pg.mkPen(item.opts["pen"])
                stroke.setWidthF(stroke.widthF() * factor)
                item.setPen(stroke)

    def add_line(self, x: np.ndarray, y: np.ndarray, stroke: QPen) -> Any:
        """Add a curve, with gaps where `y` is NaN."""
        return self._add_item(pg.PlotCurveItem(x, y, pen=stroke, connect="finite"))

    def add_band(self, limits: Sequence[float] | np.ndarray, colour: QColor) -> Any:
        """Shade a range of x."""
        band = pg.LinearRegionItem(tuple(limits), movable=False, brush=colour, pen=pg.mkPen(None))
        return self._add_item(band)

    def add_dot(self, x: float, y: float, colour: str, size: int = 10) -> Any:
        outline = pen(colours().panel, 1.5)
        return self._add_item(pg.ScatterPlotItem([x], [y], size=size, brush=colour, pen=outline))

    def add_text(
        self, text: str, x: float, y: float, colour: str, anchor: tuple[float, float] = (0, 1)
    ) -> Any:
        item = pg.TextItem(text, color=colour, anchor=anchor)
        item.setFont(font(self.text_pixels))
        item.setPos(x, y)
        return self._add_item(item, ignoreBounds=True)

    def _add_item(self, item: Any, **options: bool) -> Any:
        self.chart.addItem(item, **options)
        return item

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_theme()

    def _follow_theme(self) -> None:
        """A hidden plot waits until it is shown."""
        if self.isVisible() and self._styled_in is not colours():
            self._restyle()

    def _restyle(self) -> None:
        self._style()
        self.redraw()

    def _style(self) -> None:
        self._styled_in = colours()
        self.setBackground(colours().panel)
        for side, title in self._titles.items():
            axis = self.chart.getAxis(side)
            axis.setPen(colours().border)
            axis.setTickPen(faded(colours().muted, 0.5))
            axis.setTextPen(colours().muted)
            axis.setStyle(tickFont=font(self.text_pixels), maxTickLevel=0, tickTextOffset=5)
            axis.setGrid(45)
            axis.enableAutoSIPrefix(False)
            if title:
                axis.label.setFont(font(self.text_pixels))
                axis.setLabel(title, color=colours().muted)
