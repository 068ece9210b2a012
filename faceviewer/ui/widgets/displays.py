"""Widgets that only show something."""

from __future__ import annotations

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QWidget,
)

from faceviewer.ui.icons import drawing
from faceviewer.ui.theme import colours
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label


class ElidedLabel(QLabel):
    """One line of plain text that ends in … when short of room, and never widens its panel."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 2
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


class Glyph(QWidget):
    """An icon on its own. `tone` is a field of `Colours`."""

    def __init__(self, name: str, tone: str = "muted", size: int = 16) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.set_icon(name, tone)

    def set_icon(self, name: str, tone: str) -> None:
        self._name, self._tone = name, tone
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            drawing(self._name, getattr(colours(), self._tone)).render(painter, QRectF(self.rect()))


class EmptyState(QWidget):
    """Says why there is nothing to see, and offers the next step."""

    def __init__(self, icon: str, title: str, text: str, *buttons: QWidget) -> None:
        super().__init__()
        self.title, self.text = label(title, "title", wrap=True), label(text, "muted", wrap=True)
        for line in (self.title, self.text):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        glyph = row(STRETCH, Glyph(icon, "faint", 40), STRETCH)
        choices = row(STRETCH, *buttons, STRETCH)
        self.setLayout(
            column(STRETCH, glyph, 4, self.title, self.text, 8, choices, STRETCH, margins=20)
        )
