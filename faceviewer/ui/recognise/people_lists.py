"""The grid of people and the list of one person's scans. Only what is on show is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyledItemDelegate, QStyleOptionViewItem

from faceviewer.ui.painting import CENTRE, LEFT, draw_text
from faceviewer.ui.recognise.candidates import Index, draw_selection
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.theme import colours
from faceviewer.ui.widgets import plain_tip

if TYPE_CHECKING:
    from faceviewer.gallery import Entry

TILE, ROW = QSize(126, 170), QSize(160, 64)


@dataclass(frozen=True)
class Card:
    """A face with two lines of text. `tone` is that of the second."""

    entry: Entry
    title: str
    detail: str
    tone: str = "muted"


class CardList(QListView):
    """Cards as a grid of tiles, or one to a row."""

    def __init__(self, portraits: Portraits, title: str, tiled: bool) -> None:
        super().__init__()
        self._model = _Cards(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self, self._model, portraits, tiled))
        self.setAccessibleName(title)
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(24)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        if tiled:
            self.setFlow(QListView.Flow.LeftToRight)
            self.setWrapping(True)
            self.setResizeMode(QListView.ResizeMode.Adjust)
            self.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        portraits.changed.connect(self.viewport().update)

    @property
    def cards(self) -> Sequence[Card]:
        return self._model.cards

    @property
    def selected(self) -> list[int]:
        spans = self.selectionModel().selection()
        return [place for span in spans for place in range(span.top(), span.bottom() + 1)]

    def show_cards(self, cards: Sequence[Card], place: int = 0) -> None:
        self._model.beginResetModel()
        self._model.cards = cards
        self._model.endResetModel()
        self.setCurrentIndex(self._model.index(min(place, len(cards) - 1)))


class _Cards(QAbstractListModel):
    cards: Sequence[Card] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cards)

    def data(self, index: Index, role: int = 0) -> Any:
        card = self.cards[index.row()]
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(f"{card.title}\n{card.detail}")
        return card.title if role == Qt.ItemDataRole.DisplayRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, view: CardList, model: _Cards, portraits: Portraits, tiled: bool) -> None:
        super().__init__(view)
        self._model, self._portraits, self._tiled = model, portraits, tiled

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return TILE if self._tiled else ROW

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        card, box = self._model.cards[index.row()], QRectF(option.rect).adjusted(6, 5, -6, -5)
        if self._tiled:
            face = box.adjusted(0, 2, 0, -40)
            line, align = QRectF(box.left(), face.bottom() + 3, box.width(), 18), CENTRE
        else:
            face = QRectF(box.left(), box.top(), 0.8 * box.height(), box.height())
            line, align = box.adjusted(face.width() + 10, 9, 0, 27 - box.height()), LEFT
        painter.save()
        draw_selection(painter, option)
        self._portraits.paint(painter, face, card.entry)
        draw_text(painter, line, card.title, colours().text, 13, align)
        tone = getattr(colours(), card.tone)
        draw_text(painter, line.translated(0, 17), card.detail, tone, 11, align)
        painter.restore()
