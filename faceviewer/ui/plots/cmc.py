"""The cumulative match characteristic."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from PySide6.QtCore import QPointF

from faceviewer.ui.figures import share_in_words
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.theme import SERIES_COLOURS, colours, faded


class CmcPlot(Plot):
    """The share of probes whose person is among the first k candidates. Hover to read it."""

    def __init__(
        self, x_title: str = "Rank", y_title: str = "Identified (%)", text_pixels: int = 11
    ) -> None:
        super().__init__(x_title, y_title, text_pixels)
        self.curves: dict[str, np.ndarray] = {}
        self._legend = self.chart.addLegend(offset=(-8, -8), verSpacing=-6)
        self.scene().sigMouseMoved.connect(self._read_out)

    def set_curves(self, curves: Mapping[str, Sequence[float] | np.ndarray]) -> None:
        """Show named curves of fractions, each from rank 1."""
        self.curves = {name: 100 * np.asarray(c, float) for name, c in curves.items() if len(c)}
        self.redraw()

    def draw(self) -> None:
        if not self.curves:
            return
        last = max(2, *(len(rates) for rates in self.curves.values()))
        floor = max(0, 5 * ((min(rates[0] for rates in self.curves.values()) - 3) // 5))
        alone = len(self.curves) == 1
        self._legend.setLabelTextColor(colours().text)
        for (name, rates), colour in zip(self.curves.items(), cycle(SERIES_COLOURS)):
            self.chart.plot(
                np.arange(1, len(rates) + 1),
                rates,
                pen=pen(colour, self.text_pixels / 5.5),
                name=None if alone else html.escape(name),
                fillLevel=0 if alone else None,
                brush=faded(colour, 0.13),
            )
            self.add_dot(1, rates[0], colour)
        if alone:
            self.add_text(f" {share_in_words(rates[0] / 100)}", 1, rates[0], colours().text, (0, 0))
        step = next(s for s in np.outer(10 ** np.arange(7), [1, 2, 5]).flat if last <= 7 * s)
        ranks = sorted({1, *range(step, last + 1, step)})
        self.chart.getAxis("bottom").setTicks([[(rank, str(rank)) for rank in ranks]])
        self.chart.setRange(xRange=(1, last), yRange=(floor, 100), padding=0.05)

    def _read_out(self, position: QPointF) -> None:
        rank = max(1, round(self.chart.vb.mapSceneToView(position).x()))
        lines = [
            f"{html.escape(name)}: {share_in_words(rates[:rank][-1] / 100)} within rank {rank}"
            for name, rates in self.curves.items()
        ]
        self.setToolTip(f"<qt>{'<br>'.join(lines)}</qt>" if lines else "")
