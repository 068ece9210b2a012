"""The faces on file, passed over one by one until only a match is left lit."""

from __future__ import annotations

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceviewer.gallery.search import Search
from faceviewer.pipeline.result import ScanResult
from faceviewer.ui.state.portraits import Portraits
from faceviewer.ui.widgets.theme import colours, faded
from faceviewer.ui.workspaces.present.shots import eased

MAX_FACES = 36
TILE_SHAPE = 0.84  # width over height
MAX_TILE = 0.36  # of the wall's height
RAGGED = 0.8  # full rows are worth faces this much smaller
DIMMED = 0.4


class Wall(QWidget):
    """A large gallery is stood in for by its nearest people, in no telling order."""

    def __init__(self, portraits: Portraits) -> None:
        super().__init__()
        self._portraits = portraits
        self._finding: Search | None = None
        self._share = 1.0
        self.match_tone = "ok"  # a field of `Colours`
        self.entries: list[ScanResult] = []
        portraits.changed.connect(self.update)

    def show_finding(self, finding: Search | None, share: float) -> None:
        if finding is not self._finding:
            self._finding = finding
            count = min(MAX_FACES, len(finding.candidates)) if finding else 0
            nearest = [finding.entry(rank) for rank in range(count) if finding]
            self.entries = sorted(nearest, key=lambda entry: entry.key)
            for entry in self.entries:
                self._portraits.get(entry)
        self._share = share
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (count := len(self.entries)) or self._finding is None:
            return

        def height_with(columns: int) -> float:
            return min(
                self.height() / math.ceil(count / columns), self.width() / columns / TILE_SHAPE
            )

        columns = max(
            range(count, 0, -1), key=lambda n: height_with(n) * (RAGGED if count % n else 1)
        )
        height = min(height_with(columns), MAX_TILE * self.height())
        width = TILE_SHAPE * height
        top = (self.height() - height * math.ceil(count / columns)) / 2
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            for place, entry in enumerate(self.entries):
                down, across = divmod(place, columns)
                left = (self.width() - width * min(columns, count - down * columns)) / 2
                box = QRectF(left + across * width, top + down * height, width, height)
                due = 0.1 + 0.65 * place / count
                passed = eased(self._share, due + 0.05, due + 0.2)
                is_match = entry.subject == self._finding.match
                glow = eased(self._share, due - 0.05, due + 0.05) * (1 if is_match else 1 - passed)
                colour = getattr(
                    colours(), self.match_tone if is_match and passed > 0.5 else "accent"
                )
                painter.setOpacity(glow)
                painter.setPen(
                    QPen(QColor(colour), height / 45)
                    if is_match and passed > 0.5
                    else Qt.PenStyle.NoPen
                )
                painter.setBrush(faded(colour, 0.22))
                painter.drawRoundedRect(box.adjusted(2, 2, -2, -2), height / 9, height / 9)
                painter.setOpacity(1 if is_match else 1 - (1 - DIMMED) * passed)
                self._portraits.paint(painter, box.adjusted(0, height / 14, 0, -height / 14), entry)
