"""The words around the variance plots: their legend, and each one's title."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from faceviewer.ui.widgets.painting import draw_text
from faceviewer.ui.widgets.theme import PLANE_COLOURS, colours, faded, font
from faceviewer.ui.widgets.words import signed

TURNS = {"xz": "yaw", "yz": "pitch", "xy": "roll"}
MARK_WIDTHS = {"": 0, "solid": 22, "dashed": 22, "pick": 11, "used": 6, "range": 18}
LEGEND = {
    "solid": ("Variance along the first axis", "First axis"),
    "dashed": ("Along the second", "Second"),
    "pick": ("Sweep's pick", "Pick"),
    "used": ("Pose used", "Used"),
    "range": ("Range searched", "Range"),
}
Entries = list[tuple[str, str]]  # a key of MARK_WIDTHS, and the text after that mark


class MarkedLine(QWidget):
    """A line of marks and texts, in the fullest of its `wordings` that there is room for."""

    min_widths: tuple[int, ...] = ()  # of the first wordings, so that neighbours choose alike

    def __init__(self, gap: int) -> None:
        super().__init__()
        self.wordings: list[Entries] = [[]]
        self._gap = gap
        self.setFixedHeight(18)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def set_wordings(self, *wordings: Entries) -> None:
        if list(wordings) != self.wordings:
            self.wordings = list(wordings)
            self.setAccessibleName(", ".join(text for _, text in wordings[0]))
            self.update()

    def colour(self) -> str:
        return colours().muted

    def paintEvent(self, event: QPaintEvent) -> None:
        def widths(entries: Entries, pixels: int) -> list[float]:
            return [
                MARK_WIDTHS[mark] + QFontMetricsF(font(pixels, not mark)).horizontalAdvance(text)
                for mark, text in entries
            ]

        roomy = self.wordings[sum(self.width() < width for width in self.min_widths) :]
        tries = [(entries, 12, self._gap) for entries in roomy]
        tries += [(self.wordings[-1], pixels, self._gap // 2) for pixels in (11, 10)]
        entries, pixels, gap = next(
            (t for t in tries if sum(widths(*t[:2])) + t[2] * (len(t[0]) - 1) < self.width() - 4),
            tries[-1],
        )
        left = 0.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for (mark, text), width in zip(entries, widths(entries, pixels), strict=True):
                _draw_mark(painter, mark, QPointF(left, self.height() / 2), self.colour())
                box = QRectF(left, 0, min(width + 1, self.width() - left), self.height())
                ink = colours().muted if mark else colours().text
                box.setLeft(left + MARK_WIDTHS[mark])
                draw_text(painter, box, text, ink, pixels, bold=not mark)
                left += width + gap


class VarianceLegend(MarkedLine):
    def __init__(self) -> None:
        super().__init__(gap=16)

    def show_marks(self, with_range: bool) -> None:
        shown = {mark: texts for mark, texts in LEGEND.items() if with_range or mark != "range"}
        self.set_wordings(*([(mark, texts[i]) for mark, texts in shown.items()] for i in (0, 1)))


class VarianceTitle(MarkedLine):
    min_widths = (240, 185)

    def __init__(self, plane: str) -> None:
        super().__init__(gap=10)
        self._plane = plane

    def colour(self) -> str:
        return PLANE_COLOURS[self._plane]

    def show_angles(self, angles_deg: tuple[float, float] | None) -> None:
        """Give the sweep's pick and the angle used, if there are any."""
        plane, turn = self._plane, f"{self._plane} ({TURNS[self._plane]})"
        if angles_deg is None:
            self.set_wordings([("", turn)])
            return
        picked, used = map(signed, angles_deg)
        bare = [("pick", picked), ("used", used)]
        self.set_wordings(
            [("", turn), ("pick", f"pick {picked}"), ("used", f"used {used}")],
            [("", turn), *bare],
            [("", plane), *bare],
        )


def _draw_mark(painter: QPainter, mark: str, at: QPointF, colour: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    if mark in ("solid", "dashed"):
        style = Qt.PenStyle.SolidLine if mark == "solid" else Qt.PenStyle.DashLine
        painter.setPen(QPen(QColor(colour), 2 if mark == "solid" else 1.1, style))
        painter.drawLine(at + QPointF(1, 0), at + QPointF(17, 0))
    elif mark == "pick":
        painter.setBrush(QColor(colour))
        painter.drawEllipse(at + QPointF(4, 0), 4, 4)
    elif mark == "used":
        painter.setPen(QPen(QColor(colours().text), 1.2))
        painter.drawLine(at + QPointF(1.5, -6), at + QPointF(1.5, 6))
    elif mark == "range":
        painter.setBrush(faded(colour, 0.25))
        painter.drawRect(QRectF(at.x(), at.y() - 6, 13, 12))
