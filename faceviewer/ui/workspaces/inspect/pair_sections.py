"""A cross-section through two faces, with the slider that moves it."""

from __future__ import annotations

from typing import TypeVar

import numpy as np
from PySide6.QtWidgets import QFrame

from faceviewer.analysis.difference import Axis, Section
from faceviewer.features.depth import HALF_HEIGHT_MM, HALF_WIDTH_MM
from faceviewer.ui.plots.base import Plot, pen
from faceviewer.ui.widgets.controls import ValueSlider
from faceviewer.ui.widgets.layout import column
from faceviewer.ui.widgets.theme import colours, faded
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
        self.chart.setAspectLocked()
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
        faces = zip(LETTER_COLOURS.items(), (section.a_mm, section.b_mm), strict=True)
        for (letter, colour), z_mm in faces:
            self.add_line(*self._placed(section.along_mm, z_mm), pen(colour, 2))
            if len(known := np.flatnonzero(np.isfinite(z_mm))):
                end = known[0] if letter == "A" else known[-1]
                place = self._placed(section.along_mm[end], max(z_mm[end], DEPTHS_MM[0] + 6))
                self.add_text(
                    f" {letter} ", *place, colour, (0.0 if self._is_profile else 0.5, 0.5)
                )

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
