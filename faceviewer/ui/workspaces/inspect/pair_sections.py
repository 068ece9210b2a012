"""A cross-section through two faces, with the slider that moves it."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QFrame, QSizePolicy

from faceviewer.analysis.difference import Axis, Section
from faceviewer.features.depth import HALF_HEIGHT_MM, HALF_WIDTH_MM
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.controls import ValueSlider
from faceviewer.ui.widgets.layout import column
from faceviewer.ui.widgets.theme import colours, faded, font
from faceviewer.ui.workspaces.inspect.pair import LETTER_COLOURS

Value = TypeVar("Value")
REACH_MM = {"x": HALF_WIDTH_MM, "y": HALF_HEIGHT_MM}
TITLES = {"x": "Profile at x", "y": "Level section at y"}
DEPTHS_MM = (-70.0, 6.0)  # on show, so that the plot holds still while the section moves


class SectionPlot(Plot):
    """True to scale. A profile stands upright; a level section is seen from below."""

    def __init__(self, axis: Axis) -> None:
        self._is_profile = axis == "x"
        super().__init__(*(("z (mm)", "y (mm)") if self._is_profile else ("x (mm)", "z (mm)")))
        self.section: Section | None = None
        self._crossing_mm = 0.0
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.chart.setAspectLocked()
        for place, (letter, colour) in enumerate(LETTER_COLOURS.items()):
            key = pg.TextItem(f"— {letter}", colour)
            key.setFont(font(12, bold=True))
            key.setParentItem(self.chart.getViewBox())  # in pixels, and it outlasts `redraw`
            key.setPos(4 + 40 * place, 0)
        self.chart.setMouseEnabled(True, True)
        self.setToolTip("Scroll to zoom and drag to move. The key 1 shows it whole again")
        self.show_whole()

    def show_whole(self) -> None:
        reach_mm = REACH_MM["y" if self._is_profile else "x"]
        across, up = self._placed((-reach_mm, reach_mm), DEPTHS_MM)
        self.chart.setRange(xRange=across, yRange=up, padding=0)

    def set_section(self, section: Section | None, crossing_mm: float) -> None:
        """`crossing_mm` is where the other section meets this one."""
        self.section, self._crossing_mm = section, crossing_mm
        self.redraw()

    def draw(self) -> None:
        if (section := self.section) is None:
            return
        crossing = self._placed(np.full(2, self._crossing_mm), np.array([-500.0, 500.0]))
        self.add_line(*crossing, pen(faded(colours().muted, 0.7), 1, dashed=True))
        for colour, z_mm in zip(LETTER_COLOURS.values(), (section.a_mm, section.b_mm), strict=True):
            self.add_line(*self._placed(section.along_mm, z_mm), pen(colour, 2))

    def _placed(self, along: Value, z: Value) -> tuple[Value, Value]:
        return (z, along) if self._is_profile else (along, z)


class SectionCard(QFrame):
    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.setProperty("role", "card")
        tip = "From A's nose tip. A click on a face moves both sections there"
        self.place = ValueSlider(TITLES[axis], -REACH_MM[axis], REACH_MM[axis], " mm", tip, 1)
        self.plot = SectionPlot(axis)
        layout = column(self.place, self.plot, spacing=0, margins=(12, 8, 12, 6))
        layout.setStretch(1, 1)
        self.setLayout(layout)
