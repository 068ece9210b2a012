"""Asks which parts of a scan to export, and remembers the answer."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QWidget

from faceviewer.io.export import ALL_PARTS, PARTS
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label


class PartsDialog(QDialog):
    def __init__(self, title: str, chosen: list[str], parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.boxes = {name: QCheckBox(name.capitalize()) for name in ALL_PARTS}
        self.done_button = button("Choose a folder…", self.accept, primary=True)
        self.done_button.setDefault(True)
        grid = QGridLayout()
        grid.setHorizontalSpacing(24)
        grid.setVerticalSpacing(10)
        for line, (name, box) in enumerate(self.boxes.items()):
            box.setChecked(name in chosen)
            box.toggled.connect(self._update)
            grid.addWidget(box, line, 0)
            grid.addWidget(label(ALL_PARTS[name].about, "muted"), line, 1)
        choices = row(STRETCH, button("Cancel", self.reject), self.done_button)
        self.setLayout(column(label(title, "title"), grid, choices, spacing=18, margins=22))
        self._update()

    @property
    def parts(self) -> list[str]:
        return [name for name, box in self.boxes.items() if box.isChecked()]

    def _update(self) -> None:
        has_mesh, coefficients = self.boxes["mesh"].isChecked(), self.boxes["coefficients"]
        coefficients.setEnabled(not has_mesh)
        if has_mesh:
            coefficients.setChecked(True)
        self.done_button.setEnabled(bool(self.parts))


def ask_parts(title: str) -> list[str]:
    """Return the parts chosen; none if the user cancels."""
    chosen = Preferences().get("export_parts", " ".join(PARTS)).split()
    dialog = PartsDialog(title, chosen, dialogs.owner())
    parts = dialog.parts if dialog.exec() else []
    dialog.deleteLater()
    if parts:
        Preferences().set("export_parts", " ".join(parts))
    return parts
