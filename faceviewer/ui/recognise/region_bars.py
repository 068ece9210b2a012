"""How far apart two faces are in each region, in the colours of the difference map."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.recognise.candidates import draw_tile
from faceviewer.ui.recognise.comparison import DIFFERENCE
from faceviewer.ui.theme import colours

LINE, GUTTER, NUMBER_WIDTH = 19, 22, 32


class RegionBars(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.regions_mm: Mapping[str, float] = {}
        self.setMinimumSize(240, 5 * LINE)
        self.setToolTip("Root mean square gap between the two faces, in millimetres")

    def show_regions(self, regions_mm: Mapping[str, float]) -> None:
        self.regions_mm = regions_mm
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.regions_mm:
            return
        c = colours()
        columns = math.ceil(len(self.regions_mm) / (self.height() // LINE))
        rows = math.ceil(len(self.regions_mm) / columns)
        width = (self.width() + GUTTER) / columns - GUTTER
        height = min(self.height() / rows, 1.3 * LINE)
        names = max(map(self.fontMetrics().horizontalAdvance, self.regions_mm)) + 4
        names = min(names, round(0.5 * width))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, (name, gap_mm) in enumerate(self.regions_mm.items()):
                across, down = divmod(place, rows)
                line = QRectF(across * (width + GUTTER), down * height, width, height)
                title = name[:1].upper() + name[1:]
                draw_text(painter, line.adjusted(0, 0, names - width, 0), title, c.muted, 12)
                bar = QRectF(line.left() + names, line.center().y() - 3, 0, 6)
                bar.setRight(line.right() - NUMBER_WIDTH)
                draw_tile(painter, bar, c.raised, 3)
                is_known = math.isfinite(gap_mm)
                draw_text(painter, line, f"{gap_mm:.1f}" if is_known else "–", c.text, 12, RIGHT)
                if is_known:
                    bar.setWidth(max(6, bar.width() * min(1, gap_mm / DIFFERENCE.high)))
                    rgb = DIFFERENCE.rgb(np.array([gap_mm]))[0].tolist()
                    draw_tile(painter, bar, QColor(*rgb), 3)
