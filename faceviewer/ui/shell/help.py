"""The Help menu's list of keys, and its word about the app."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QMessageBox, QWidget

from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import label

MOUSE = {
    "Turn the view": "Drag",
    "Move the view": "Right-drag or Shift+drag",
    "Zoom": "Scroll",
    "Turn around a point": "Double-click it",
}


def show_shortcuts(window: QWidget) -> None:
    commands = [
        c for c in window.findChildren(QAction) if c.shortcuts() and _is_in_reach(c, window)
    ]
    everywhere = _keys(command for command in commands if command.parent() is window)
    here = _keys(command for command in commands if command.parent() is not window)
    half = max((len(here) + len(MOUSE) + 2) // 2, len(everywhere) - len(MOUSE) - 2)
    lists = (
        column(_list("Everywhere", everywhere), STRETCH),
        column(_list("In this workspace", here[:half]), STRETCH),
        column(_list("", here[half:]), _list("Mouse", list(MOUSE.items())), STRETCH, spacing=22),
    )
    dialog = QDialog(window)
    dialog.setWindowTitle("Mouse and keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setLayout(row(*lists, spacing=40, margins=24))
    dialog.open()


def _list(title: str, entries: Sequence[tuple[str, str]]) -> QFormLayout:
    form = QFormLayout(horizontalSpacing=20, verticalSpacing=6)
    if entries:
        form.addRow(label(title, "strong"))
    for text, keys in entries:
        form.addRow(label(text, "muted"), label(keys))
    return form


def _keys(commands: Iterable[QAction]) -> list[tuple[str, str]]:
    native = QKeySequence.SequenceFormat.NativeText
    return [(c.text().rstrip("…"), c.shortcut().toString(native)) for c in commands]


def show_about(window: QWidget) -> None:
    QMessageBox.about(
        window,
        "About faceviewer",
        f"<b>faceviewer {version('faceviewer')}</b>"
        "<p>Inspect, register and recognise 3-D face scans. The window sends nothing anywhere.</p>"
        "<p>After the method of Ratyal et al. (2019). The face model was fitted to scans "
        "simulated from ICT-FaceKit. Icons by Lucide; set in Inter.</p>",
    )


def _is_in_reach(command: QAction, window: QWidget) -> bool:
    owner = command.parent()
    return isinstance(owner, QWidget) and owner.isVisible() and owner.window() is window
