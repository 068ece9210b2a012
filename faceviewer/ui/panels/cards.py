"""A list of faces with a few words each. Only what is on show is made and drawn."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
)

from faceviewer.datasets.labels import LabelledScan
from faceviewer.ui.state.portraits import Portraits
from faceviewer.ui.widgets.makers import plain_tip
from faceviewer.ui.widgets.painting import CENTRE, LEFT, RIGHT, draw_text
from faceviewer.ui.widgets.theme import colours

Index = QModelIndex | QPersistentModelIndex
FIGURE_WIDTH, LINE = 46, 17


@dataclass(frozen=True)
class Card:
    """In a row, `rank` stands before the face and `figure` at the end.

    `tone`, a field of `Colours`, is that of the detail and the figure.
    """

    entry: LabelledScan
    detail: str = ""
    tone: str = "muted"
    rank: int = 0
    figure: str = ""
    is_dim: bool = False
    tip: str = ""


def draw_tile(painter: QPainter, box: QRectF, colour: str | QColor, radius: float = 8) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


class CardList(QListView):
    """Cards in rows, or as tiles if given their `width`.

    The model is Qt's own: laying out 10,000 items would call one in Python as many times, and
    each call would wait for any busy job to hand back the interpreter.
    """

    def __init__(self, portraits: Portraits, name: str, height: int, width: int = 0) -> None:
        super().__init__()
        self.card_at: Callable[[int], Card] = [].__getitem__
        self._size = QSize(width, height)
        self._titles = QStringListModel(self)
        self.setModel(self._titles)
        self.setItemDelegate(_Painter(self, portraits, self._size))
        self.setAccessibleName(name)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(24)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if width:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(True)
            self.setResizeMode(QListView.ResizeMode.Adjust)
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        portraits.changed.connect(self.viewport().update)

    @property
    def titles(self) -> list[str]:
        return self._titles.stringList()

    @property
    def selected(self) -> list[int]:
        spans = self.selectionModel().selection().toList()
        return [place for span in spans for place in range(span.top(), span.bottom() + 1)]

    def show_cards(self, titles: list[str], card_at: Callable[[int], Card]) -> None:
        self.card_at = card_at
        self._titles.setStringList(titles)

    def select(self, place: int) -> None:
        self.setCurrentIndex(self._titles.index(min(place, self._titles.rowCount() - 1)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Quartiles the tiles over the whole width."""
        if self._size.width():
            room = self.width() - self.verticalScrollBar().sizeHint().width() - 2
            columns = max(1, room // self._size.width())
            self.setGridSize(QSize(room // columns, self._size.height()))
        super().resizeEvent(event)


class _Painter(QStyledItemDelegate):
    def __init__(self, cards: CardList, portraits: Portraits, size: QSize) -> None:
        super().__init__(cards)
        self._cards, self._portraits, self._size = cards, portraits, size

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._cards.gridSize().expandedTo(self._size)

    def helpEvent(
        self, event: QHelpEvent, view: QAbstractItemView, option: QStyleOptionViewItem, index: Index
    ) -> bool:
        if index.isValid():
            card = self._cards.card_at(index.row())
            tip = plain_tip(f"{index.data()}\n{card.tip or card.detail}".strip())
            QToolTip.showText(event.globalPos(), tip, view.viewport(), option.rect)
        return index.isValid()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, box, c = self._cards.card_at(index.row()), QRectF(option.rect), colours()
        tone = getattr(c, card.tone)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        if option.state & QStyle.StateFlag.State_Selected:
            draw_tile(painter, box.adjusted(1, 1, -1, -1), c.selected)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            draw_tile(painter, box.adjusted(1, 1, -1, -1), c.raised)

        if self._size.width():
            face = box.adjusted(6, 8, -6, -2 * LINE - 12)
            line, align = QRectF(face.left(), face.bottom() + 4, face.width(), LINE), CENTRE
        else:
            rank = QRectF(box.left() + 2, box.top(), 8, box.height())
            if card.rank:
                rank.setWidth(22 if card.rank < 100 else 40)
                draw_text(painter, rank, str(card.rank), c.muted, 11, CENTRE)
            face = QRectF(rank.right(), box.top() + 4, 0.8 * (box.height() - 8), box.height() - 8)
            words = box.adjusted(face.right() + 10 - box.left(), 0, -10, 0)
            draw_text(painter, words, card.figure, tone, 12, RIGHT, bold=not card.is_dim)
            top = words.center().y() - (LINE if card.detail else LINE / 2)
            width = words.width() - FIGURE_WIDTH * bool(card.figure)
            line, align = QRectF(words.left(), top, width, LINE), LEFT
        self._portraits.paint(painter, face, card.entry)
        draw_text(painter, line, index.data(), c.muted if card.is_dim else c.text, 13, align)
        draw_text(painter, line.translated(0, LINE), card.detail, tone, 11, align)
        painter.restore()
