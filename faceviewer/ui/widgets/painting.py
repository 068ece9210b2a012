"""Dots, tags and text that look the same on the 3-D view and on the depth image."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen

from faceviewer.ui.widgets.theme import INK, colours, faded, font

CENTRE = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class LegendEntry(NamedTuple):
    text: str
    colour: str
    hollow: bool = False


def draw_dot(
    painter: QPainter, at: QPointF, colour: str, radius: float = 4.5, square: bool = False
) -> None:
    painter.setPen(QPen(QColor(INK), 1.3))
    painter.setBrush(QColor(colour))
    if square:
        painter.drawRect(QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius))
    else:
        painter.drawEllipse(at, radius, radius)


def draw_ring(
    painter: QPainter, at: QPointF, colour: str, radius: float, square: bool = False
) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    box = QRectF(at.x() - radius, at.y() - radius, 2 * radius, 2 * radius)
    for pen in (QPen(faded(INK, 0.7), 3.6), QPen(QColor(colour), 1.8)):
        painter.setPen(pen)
        (painter.drawRect if square else painter.drawEllipse)(box)


def draw_tag(
    painter: QPainter,
    centre: QPointF,
    text: str,
    colour: str = "#FFFFFF",
    pixels: int = 11,
    ground: str = "",
    rim: str = "",
) -> None:
    """Write on a pill, dark unless `ground` is given, which reads on any skin in either theme."""
    painter.setFont(font(pixels, bold=True))
    box = QRectF(0, 0, QFontMetricsF(painter.font()).horizontalAdvance(text) + 8, pixels + 4)
    box.moveCenter(centre)
    painter.setPen(QPen(QColor(rim), 1.4) if rim else QPen(Qt.PenStyle.NoPen))
    painter.setBrush(QColor(ground) if ground else faded(INK, 0.78))
    painter.drawRoundedRect(box, box.height() / 2, box.height() / 2)
    painter.setPen(QColor(colour))
    painter.drawText(box, CENTRE, text)


def draw_text(
    painter: QPainter,
    box: QRectF,
    text: str,
    colour: str,
    pixels: int = 12,
    align: Qt.AlignmentFlag = LEFT,
    bold: bool = False,
) -> None:
    painter.setFont(font(pixels, bold))
    painter.setPen(QColor(colour))
    fitted = QFontMetricsF(painter.font()).elidedText(
        text, Qt.TextElideMode.ElideRight, box.width()
    )
    painter.drawText(box, align, fitted)


def draw_plate(painter: QPainter, box: QRectF) -> None:
    """Clear a patch for text, in case the face lies behind it."""
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(colours().canvas, 0.86))
    painter.drawRoundedRect(box, 7, 7)


def draw_caption(painter: QPainter, area: QRectF, text: str) -> None:
    width = QFontMetricsF(font(12, bold=True)).horizontalAdvance(text) + 2
    box = QRectF(area.left() + 14, area.top() + 9, min(width, area.width() - 28), 22)
    draw_plate(painter, box.adjusted(-7, 0, 7, 0))
    draw_text(painter, box, text, colours().muted, bold=True)


def draw_legend(
    painter: QPainter, area: QRectF, entries: Sequence[LegendEntry], at_foot: bool = False
) -> None:
    """List entries under the caption, or in the bottom left corner."""
    top = area.bottom() - 8 - 18 * len(entries) if at_foot else area.top() + 33
    for index, (text, colour, hollow) in enumerate(entries):
        width = min(QFontMetricsF(font(11)).horizontalAdvance(text) + 2, area.width() - 42)
        box = QRectF(area.left() + 28, top + 18 * index, width, 18)
        draw_plate(painter, box.adjusted(-21, 0, 7, 0))
        draw = draw_ring if hollow else draw_dot
        draw(painter, QPointF(box.left() - 9, box.center().y()), colour, 4 if hollow else 4.5)
        draw_text(painter, box, text, colours().muted, 11)
