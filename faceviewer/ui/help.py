"""The Help menu's two windows."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMessageBox, QWidget

from faceviewer.ui.widgets import label

MOUSE = {
    "Turn the view": "Drag",
    "Move the view": "Right-drag or Shift+drag",
    "Zoom": "Scroll",
    "Turn around a point": "Double-click it",
}
LINES_IN_A_COLUMN = 24


def show_shortcuts(window: QWidget) -> None:
    commands = [c for c in window.findChildren(QAction) if c.shortcuts() and _is_in_reach(c)]
    groups = {
        "Mouse": MOUSE,
        "Everywhere": _keys(c for c in commands if c.parent() is window),
        "In this workspace": _keys(c for c in commands if c.parent() is not window),
    }
    lines: list[tuple[QWidget, ...]] = []
    for title, entries in groups.items():
        if entries:
            lines += [()] * bool(lines) + [(label(title, "strong"),)]
            lines += [(label(text, "muted"), label(keys)) for text, keys in entries.items()]

    dialog = QDialog(window, windowTitle="Mouse and keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(24, 20, 24, 20)
    grid.setHorizontalSpacing(26)
    for index, cells in enumerate(lines):
        across, down = divmod(index, LINES_IN_A_COLUMN)
        grid.setRowMinimumHeight(down, 16)
        for place, cell in enumerate(cells):
            grid.addWidget(cell, down, 2 * across + place)
    dialog.open()


def _keys(commands: Iterable[QAction]) -> dict[str, str]:
    native = QKeySequence.SequenceFormat.NativeText
    return {c.text().rstrip("…"): c.shortcut().toString(native) for c in commands}


def show_about(window: QWidget) -> None:
    QMessageBox.about(
        window,
        "About faceviewer",
        f"<b>faceviewer {version('faceviewer')}</b>"
        "<p>Inspect, register and recognise 3-D face scans. Nothing leaves this machine.</p>"
        "<p>After the method of Ratyal et al. (2019). The face model was fitted to scans "
        "simulated from ICT-FaceKit. Icons by Lucide; set in Inter.</p>",
    )


def _is_in_reach(command: QAction) -> bool:
    owner = command.parent()
    return isinstance(owner, QWidget) and owner.isVisible()
