"""The Help menu's two windows."""

from __future__ import annotations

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
COLUMNS = 3


def show_shortcuts(window: QWidget) -> None:
    entries = MOUSE | {
        command.text().rstrip("…"): command.shortcut().toString(
            QKeySequence.SequenceFormat.NativeText
        )
        for command in window.findChildren(QAction)
        if not command.shortcut().isEmpty() and _is_in_reach(command)
    }
    dialog = QDialog(window, windowTitle="Mouse and keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    grid = QGridLayout(dialog)
    grid.setContentsMargins(24, 20, 24, 20)
    grid.setHorizontalSpacing(22)
    rows = -(-len(entries) // COLUMNS)
    for index, (text, keys) in enumerate(entries.items()):
        across, down = divmod(index, rows)
        grid.addWidget(label(text), down, 2 * across)
        grid.addWidget(label(keys, "muted"), down, 2 * across + 1)
    dialog.open()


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
