"""The distribution of one error over a folder's scans."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from faceviewer.evaluation.registration_errors import Distribution, ScanError
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.theme import colours, faded

BINS_A_DECADE = 6
FLOOR = 0.1  # smaller errors go in the first bar
MIN_BAR = 0.05  # of the tallest, so that one bad scan among thousands can be seen and clicked
FAILED_GAP = 0.12  # of the axis, between its end and the bar of the failed scans


class ErrorHistogram(Plot):
    """On a logarithmic axis, since a few errors are often a hundred times the rest."""

    chosen = Signal(ScanError)  # the worst scan of the bar that was clicked

    def __init__(self) -> None:
        super().__init__("Error", "Scans")
        self._spread: Distribution | None = None
        self._marked: float | None = None
        self.bars: list[tuple[float, list[ScanError]]] = []  # the middle of each, and its scans
        self.chart.setContentsMargins(10, 4, 8, 0)
        self.setToolTip("Click a bar to open its worst scan. The dot is the open scan.")

    def set_errors(self, spread: Distribution | None, title: str, marked: float | None) -> None:
        self._spread, self._marked, self._titles["bottom"] = spread, marked, title
        self._restyle()

    def draw(self) -> None:
        spread, c, width = self._spread, colours(), 1 / BINS_A_DECADE
        low, self.bars = math.log10(FLOOR), []
        high = max(math.log10(max((spread and spread.worst) or 0, 1)) + width, 1)
        failed_at = high + 2 * FAILED_GAP * (high - low)

        def place(error: float) -> float:
            return failed_at if math.isinf(error) else math.log10(max(error, FLOOR))

        bins = defaultdict(list)
        for scan, error in zip(spread.scans, spread.values, strict=True) if spread else ():
            bins[low + (int((place(error) - low) / width) + 0.5) * width].append(scan)
        if has_failed := bool(spread and spread.failed):
            bins[failed_at] = list(spread.failed if spread else ())
        self.bars = list(bins.items())
        top = max(map(len, bins.values()), default=1)
        if bins:
            heights = [max(len(scans), MIN_BAR * top) for scans in bins.values()]
            brushes = [c.failed if x == failed_at else faded(c.accent, 0.75) for x in bins]
            no_pen = pg.mkPen(None)
            self._add_item(
                pg.BarGraphItem(
                    x=[*bins], height=heights, width=0.88 * width, brushes=brushes, pen=no_pen
                )
            )
        if spread and spread.median is not None and math.isfinite(spread.median):
            x = place(spread.median)
            self.add_line(np.array([x, x]), np.array([0, 1.25 * top]), pen(c.text, 1, dashed=True))
            self.add_text("median", x, 1.3 * top, c.muted, (0, 0))
        if self._marked is not None:
            self.add_dot(place(self._marked), 0, c.text, 9)

        every = math.ceil((high - low) / 4)
        ticks = [(x, f"{10.0**x:g}") for x in range(round(low), int(high) + 1, every)]
        self.chart.getAxis("bottom").setTicks([ticks + [(failed_at, "failed")] * has_failed])
        self.chart.getAxis("left").setTicks([[(0, "0"), (top, f"{top:,}")]])
        self.chart.getAxis("left").setWidth(26 + 7 * len(f"{top:,}"))
        margin = FAILED_GAP * (high - low)
        end = failed_at + margin if has_failed else high + margin / 2
        self.chart.setRange(
            xRange=(low - margin / 2, end), yRange=(-0.07 * top, 1.3 * top), padding=0
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x = self.chart.vb.mapSceneToView(self.mapToScene(event.position().toPoint())).x()
        if self.bars and event.button() == Qt.MouseButton.LeftButton:
            middle, scans = min(self.bars, key=lambda bar: abs(bar[0] - x))
            if abs(middle - x) < 2 / BINS_A_DECADE:
                self.chosen.emit(scans[0])
