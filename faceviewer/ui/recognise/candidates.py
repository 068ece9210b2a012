"""The ranked list of candidates."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from faceviewer.ui.painting import CENTRE, RIGHT, draw_text
from faceviewer.ui.recognise.finding import Finding
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.words import distance_in_words
from faceviewer.ui.theme import colours
from faceviewer.ui.widgets import plain_tip

Index = QModelIndex | QPersistentModelIndex


def draw_tile(painter: QPainter, box: QRectF, colour: str | QColor, radius: float = 8) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


def draw_selection(painter: QPainter, option: QStyleOptionViewItem) -> None:
    """Start an item's painting with its rounded highlight."""
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    box = QRectF(option.rect).adjusted(1, 1, -1, -1)
    if option.state & QStyle.StateFlag.State_Selected:
        draw_tile(painter, box, colours().selected)
    elif option.state & QStyle.StateFlag.State_MouseOver:
        draw_tile(painter, box, colours().raised)


class CandidateList(QListView):
    """Everyone in the gallery, nearest first. Only a match is written in full strength."""

    def __init__(self, portraits: Portraits, row_height: int) -> None:
        super().__init__()
        self.ranking = _Ranking(self)
        self.setModel(self.ranking)
        self.setItemDelegate(_Row(self, portraits, row_height))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Candidates, nearest first")
        self.setMinimumHeight(2 * row_height)
        portraits.changed.connect(self.viewport().update)

    def show_finding(self, finding: Finding | None) -> None:
        if finding is not self.ranking.finding:
            self.ranking.beginResetModel()
            self.ranking.finding = finding
            self.ranking.count = len(finding.candidates) if finding else 0
            self.ranking.endResetModel()
            self.scrollToTop()

    def select(self, rank: int) -> None:
        self.setCurrentIndex(self.ranking.index(rank))


class _Ranking(QAbstractListModel):
    finding: Finding | None = None
    count = 0

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def data(self, index: Index, role: int = 0) -> Any:
        if self.finding and role == Qt.ItemDataRole.DisplayRole:
            return self.finding.candidates[index.row()].subject
        if self.finding and role == Qt.ItemDataRole.ToolTipRole:
            entry = self.finding.entry(index.row())
            return plain_tip(f"{entry.subject}\nNearest scan: {entry.name}")
        return None


class _Row(QStyledItemDelegate):
    def __init__(self, view: CandidateList, portraits: Portraits, height: int) -> None:
        super().__init__(view)
        self._ranking, self._portraits, self._height = view.ranking, portraits, height

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, self._height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        finding, rank, c = self._ranking.finding, index.row(), colours()
        assert finding is not None
        candidate, box = finding.candidates[rank], QRectF(option.rect)
        is_match = candidate.subject == finding.match
        painter.save()
        draw_selection(painter, option)
        number = QRectF(box.left() + 2, box.top(), 22 if rank < 99 else 40, box.height())
        draw_text(painter, number, str(rank + 1), c.muted, 11, CENTRE)
        face = QRectF(number.right(), box.top() + 3, 0.8 * (box.height() - 6), box.height() - 6)
        self._portraits.paint(painter, face, finding.entry(rank))
        words = QRectF(QPointF(face.right() + 10, box.top()), box.bottomRight() - QPointF(10, 0))
        tone = c.ok if is_match else c.muted
        draw_text(painter, words, distance_in_words(candidate.distance), tone, 12, RIGHT, is_match)
        words.adjust(0, 0, -46, 0)
        if is_match:
            draw_text(painter, words.translated(0, -8), candidate.subject, c.text, 13, bold=True)
            draw_text(painter, words.translated(0, 9), "Match", c.ok, 11)
        else:
            draw_text(painter, words, candidate.subject, c.muted, 13)
        painter.restore()
