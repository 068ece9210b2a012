"""Qt's own labels, buttons and commands, made in one call and in the theme's look."""

from __future__ import annotations

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QLabel,
    QPushButton,
    QToolButton,
    QWidget,
)

from faceviewer.ui.widgets.icons import set_icon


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
