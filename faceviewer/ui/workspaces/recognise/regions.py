"""How far apart two faces are in each region: in millimetres, or as the paper's ssd scores it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.panels.cards import draw_tile
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.controls import Segments
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label
from faceviewer.ui.widgets.painting import RIGHT, draw_text
from faceviewer.ui.widgets.theme import REGION_COLOURS, colours
from faceviewer.ui.widgets.words import distance_in_words

LINE, GUTTER, NUMBER_WIDTH = 19, 20, 34
MAX_SCORE = 1.5
KINDS = {
    "gap": ("Gap, mm", "Root mean square gap between the two faces, in millimetres"),
    "ssd": ("ssd score", "Each region of the flower: 0 is identical, 1 is the gallery's average"),
}


class Bar(NamedTuple):
    name: str
    share: float
    colour: QColor
    text: str


class RegionScores(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.kind = Segments({kind: title for kind, (title, _) in KINDS.items()})
        for kind, (_, about) in KINDS.items():
            self.kind.buttons[kind].setToolTip(about)
        self.chart = _Chart()
        self._bars: dict[str, list[Bar]] = {kind: [] for kind in KINDS}
        top = row(label("By region", "heading"), STRETCH, self.kind)
        self.setLayout(column(top, self.chart, spacing=4))
        self.kind.chosen.connect(self._refresh)

    def show_scores(
        self, gaps_mm: Mapping[str, float], scale: ColourScale, ssd: Mapping[str, float]
    ) -> None:
        """Gaps have the colours of the difference map, and scores those of the flower."""
        shades = scale.rgb(np.array([*gaps_mm.values()])).tolist()
        self._bars["gap"] = [
            Bar(name, gap_mm / scale.high, QColor(*rgb), distance_in_words(gap_mm))
            for (name, gap_mm), rgb in zip(gaps_mm.items(), shades, strict=True)
        ]
        self._bars["ssd"] = [
            Bar(name, score / MAX_SCORE, QColor(colour), distance_in_words(score))
            for (name, score), colour in zip(ssd.items(), REGION_COLOURS, strict=False)
        ]
        self._refresh()

    def _refresh(self) -> None:
        self.chart.bars = self._bars[self.kind.current]
        self.chart.setToolTip(KINDS[self.kind.current][1])
        self.chart.update()


class _Chart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.bars: list[Bar] = []
        self.setMinimumSize(240, 4 * LINE)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        c = colours()
        columns = math.ceil(len(self.bars) / (self.height() // LINE))
        rows = math.ceil(len(self.bars) / columns)
        width, height = (self.width() + GUTTER) / columns - GUTTER, self.height() / max(rows, 3)
        names = max(self.fontMetrics().horizontalAdvance(bar.name) for bar in self.bars) + 5
        names = min(names, round(0.5 * width))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, bar in enumerate(self.bars):
                across, down = divmod(place, rows)
                line = QRectF(across * (width + GUTTER), down * height, width, height)
                draw_text(painter, line.adjusted(0, 0, names - width, 0), bar.name, c.muted, 12)
                draw_text(painter, line, bar.text, c.text, 12, RIGHT)
                track = QRectF(line.left() + names, line.center().y() - 3, 0, 6)
                track.setRight(line.right() - NUMBER_WIDTH)
                draw_tile(painter, track, c.hover, 3)
                if math.isfinite(bar.share):
                    track.setWidth(max(6, track.width() * min(1, bar.share)))
                    draw_tile(painter, track, bar.colour, 3)
