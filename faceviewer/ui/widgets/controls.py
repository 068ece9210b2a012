"""Widgets that Qt lacks."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import QAbstractItemModel, QEvent, QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QFrame,
    QLabel,
    QSlider,
    QTableView,
    QWidget,
)

from faceviewer.ui.widgets.icons import drawing
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label
from faceviewer.ui.widgets.painting import LEFT
from faceviewer.ui.widgets.theme import colours
from faceviewer.ui.widgets.words import figure


def ignore_wheel(control: QWidget) -> None:
    """Keep scrolling past a control from changing its value."""
    control.installEventFilter(_WheelGuard(control))


class _WheelGuard(QObject):
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:
            event.ignore()
        return event.type() == QEvent.Type.Wheel


class Segments(QFrame):
    """A row of choices, one of them in force. `chosen` fires only for the user's clicks."""

    chosen = Signal(str)

    def __init__(self, titles: Mapping[str, str]) -> None:
        super().__init__()
        self.setProperty("role", "segments")
        self.buttons = {name: button(title) for name, title in titles.items()}
        self._group = QButtonGroup(self)
        for index, choice in enumerate(self.buttons.values()):
            choice.setProperty("role", "segment")
            choice.setCheckable(True)
            self._group.addButton(choice, index)
        self._group.idClicked.connect(self._announce)
        self.setLayout(row(*self.buttons.values(), spacing=0, margins=2))
        self.set_current(next(iter(titles)))

    @property
    def current(self) -> str:
        return list(self.buttons)[self._group.checkedId()]

    def set_current(self, name: str) -> None:
        self.buttons[name].setChecked(True)

    def _announce(self) -> None:
        self.chosen.emit(self.current)


class ValueSlider(QWidget):
    """A titled slider over a range of real numbers. `moved` fires only for the user's changes."""

    moved = Signal(float)

    def __init__(
        self, title: str, low: float, high: float, unit: str, tip: str = "", step: float = 0.1
    ) -> None:
        super().__init__()
        self._unit, self._step = unit, step
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(round(low / step), round(high / step))
        self.slider.setProperty("role", "centred" if low < 0 else "")
        self.slider.setAccessibleName(title)
        ignore_wheel(self.slider)
        self.slider.valueChanged.connect(self._announce)
        self.reading = label(role="muted")
        self.setToolTip(tip)
        self.setLayout(column(row(label(title), STRETCH, self.reading), self.slider, spacing=0))
        self.set_value(max(low, 0))

    @property
    def value(self) -> float:
        return round(self.slider.value() * self._step, 6)

    def set_value(self, value: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setValue(round(value / self._step))
        self.slider.blockSignals(False)
        self.reading.setText(figure(value, ".1f" if self._step < 1 else ".0f") + self._unit)

    def _announce(self) -> None:
        self.set_value(self.value)
        self.moved.emit(self.value)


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


def plain_table(model: QAbstractItemModel) -> QTableView:
    view = QTableView()
    view.setModel(model)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(28)
    view.horizontalHeader().setDefaultAlignment(LEFT)
    view.horizontalHeader().setHighlightSections(False)
    return view
