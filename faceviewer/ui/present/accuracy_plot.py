"""The CMC for an audience: on a full scale, and against what guessing would do."""

from __future__ import annotations

import numpy as np

from faceviewer.ui.plots.base import pen
from faceviewer.ui.plots.cmc import CmcPlot
from faceviewer.ui.theme import colours


class AccuracyPlot(CmcPlot):
    def __init__(self) -> None:
        super().__init__("People on the short list", "The right person is on it (%)", 17)

    def set_text_pixels(self, pixels: int) -> None:
        if pixels != self.text_pixels:
            self.text_pixels = pixels
            self._restyle()

    def draw(self) -> None:
        super().draw()
        for rates in self.curves.values():
            people, compared = len(rates), rates[-1]  # a failed scan gets no list to guess from
            guessing = pen(colours().muted, self.text_pixels / 10, dashed=True)
            self.add_line(np.array([1, people]), np.array([compared / people, compared]), guessing)
            middle = (1 + people) / 2
            self.add_text(
                "Guessing", middle, compared * middle / people, colours().muted, (-0.1, 0)
            )
            self.chart.setYRange(0, 100, padding=0.04)
