"""Small building blocks that give every workspace the same look."""

from __future__ import annotations

import html
from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSlider,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from faceviewer.ui.figures import figure
from faceviewer.ui.icons import drawing, set_icon
from faceviewer.ui.theme import colours

STRETCH = None
Item = QWidget | QLayout | int | None
Margins = int | tuple[int, int, int, int]


def row(*items: Item, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    """Lay out `items` left to right. A number is a gap in pixels; `STRETCH` takes up the rest."""
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def _filled(box: QBoxLayout, items: tuple[Item, ...], spacing: int, margins: Margins) -> QBoxLayout:
    box.setSpacing(spacing)
    box.setContentsMargins(*((margins,) * 4 if isinstance(margins, int) else margins))
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, int):
            box.addSpacing(item)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def frame(layout: QLayout, role: str = "") -> QFrame:
    """Wrap `layout`. Roles: panel, bar, canvas, card, inset."""
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(layout, "page"))
    return area


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Make a label of plain text. Roles: title, strong, figure, heading, muted, small, chip."""
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    widget.setWordWrap(wrap)
    widget.setText(text)
    return widget


def set_tone(widget: QWidget, tone: str) -> None:
    """Colour a label: ok, warning, failed, accent, or nothing."""
    if widget.property("tone") != str(tone):
        widget.setProperty("tone", str(tone))
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def plain_tip(text: str) -> str:
    """Keep users' text from being read as HTML in a tooltip."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def button(
    text: str,
    on_click: Callable[[], object] | None = None,
    icon: str = "",
    tip: str = "",
    primary: bool = False,
) -> QPushButton:
    widget = QPushButton(f" {text}" if icon else text)
    widget.setProperty("role", "primary" if primary else "")
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setToolTip(tip)
    if icon:
        set_icon(widget, icon, "on_accent" if primary else "muted")
    if on_click:
        widget.clicked.connect(lambda: on_click())
    return widget


def action(
    owner: QWidget,
    text: str,
    on_trigger: Callable[[], object] | None = None,
    keys: str = "",
    icon: str = "",
    tip: str = "",
    checked: bool | None = None,
) -> QAction:
    """Make a command whose `keys` work while `owner` is on show. `checked` makes it a switch."""
    command = QAction(text, owner)
    command.setShortcuts([QKeySequence(key) for key in keys.split()])
    shown_keys = command.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    command.setToolTip((tip or text.rstrip("…")) + (f"  ({shown_keys})" if keys else ""))
    if icon:
        set_icon(command, icon)
        command.setIconVisibleInMenu(False)
    if checked is not None:
        command.setCheckable(True)
        command.setChecked(checked)
    if on_trigger:
        command.triggered.connect(lambda: on_trigger())
    owner.addAction(command)
    return command


def tool_button(command: QAction, with_text: bool = False) -> QToolButton:
    widget = QToolButton()
    widget.setDefaultAction(command)
    widget.setIconSize(QSize(16, 16))
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAccessibleName(command.text())
    if with_text:
        command.setIconText(f" {command.iconText()}")
        widget.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return widget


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
