"""Everyone's distance from the probe on one line, with the limit for a match."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from faceviewer.gallery.search import Search
from faceviewer.ui.panels.cards import draw_tile
from faceviewer.ui.widgets.painting import CENTRE, RIGHT, draw_ring, draw_text
from faceviewer.ui.widgets.theme import colours, faded
from faceviewer.ui.widgets.words import distance_in_words

MAX_DOTS = 300
GOLDEN_RATIO = 0.618


class Gauge(QWidget):
    """One dot a person; the nearest few hundred in a large gallery. `plain` omits the numbers."""

    def __init__(self, plain: bool = False) -> None:
        super().__init__()
        self.text_pixels = 11
        self.match_tone = "ok"  # a field of `Colours`
        self._plain = plain
        self._finding: Search | None = None
        self._chosen: int | None = None
        self.setMinimumSize(160, 56)
        self.setToolTip(
            f"One dot a person, for the nearest {MAX_DOTS}. Only one in the green is ever named."
        )

    def show_finding(self, finding: Search | None, chosen: int | None = None) -> None:
        self._finding, self._chosen = finding, chosen
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        finding, c, size = self._finding, colours(), self.text_pixels
        if not (finding and finding.identification and finding.candidates):
            return
        ranks = sorted({*range(min(MAX_DOTS, len(finding.candidates))), self._chosen or 0})
        distances = np.array([finding.candidates[rank].distance for rank in ranks])
        limit = finding.identification.threshold
        farthest = max(distances.max(), limit) or 1.0
        low, high = min(0, distances.min()) - 0.04 * farthest, 1.05 * farthest
        track = QRectF(self.rect()).adjusted(1, 1, -1, -1.9 * size)

        def x_of(distance: float) -> float:
            return track.left() + track.width() * float(np.interp(distance, (low, high), (0, 1)))

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_tile(painter, track, c.raised)
            edge = x_of(limit) if limit > 0 else -size
            painter.setClipRect(QRectF(0, 0, edge, self.height()))
            draw_tile(painter, track, faded(c.ok, 0.18))
            painter.setClipping(False)
            painter.setPen(QPen(QColor(c.ok), size / 8))
            painter.drawLine(QPointF(edge, track.top()), QPointF(edge, track.bottom()))

            words = QRectF(track.left(), track.bottom() + 0.3 * size, track.width(), 1.6 * size)
            near = "Close enough" if self._plain else f"Match up to {distance_in_words(limit)}"
            if limit > 0:
                draw_text(painter, words, near, c.ok, size)
            else:
                draw_text(painter, words, "No match is possible", c.muted, size)
            far = "Less alike" if self._plain else distance_in_words(farthest)
            draw_text(painter, words, far, c.muted, size, RIGHT)
            if self._plain:
                who = "a person" if len(ranks) == len(finding.candidates) else "one of the nearest"
                draw_text(painter, words, f"Each dot is {who} on file", c.muted, size, CENTRE)

            for rank, distance in reversed([*zip(ranks, distances, strict=True)]):
                height = ((0.5 + rank * GOLDEN_RATIO) % 1 - 0.5) * 0.66 * track.height()
                at = QPointF(x_of(distance), track.center().y() + height)
                is_match = finding.candidates[rank].subject == finding.match
                radius = size * (0.52 if is_match else 0.28)
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(
                    QColor(getattr(c, self.match_tone)) if is_match else faded(c.muted, 0.7)
                )
                painter.drawEllipse(at, radius, radius)
                if rank == self._chosen:
                    draw_ring(painter, at, c.accent, radius + 4)
