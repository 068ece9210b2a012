"""Edits the settings, and keeps them in TOML files."""

from __future__ import annotations

from dataclasses import Field, fields, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from faceviewer.errors import FaceviewerError
from faceviewer.settings import PRESETS, Settings
from faceviewer.ui import dialogs
from faceviewer.ui.widgets import STRETCH, button, column, label, row
from faceviewer.ui.workbench import Workbench

Editor = QComboBox | QDoubleSpinBox | QLineEdit
GROUPS = {
    "Registration": ("registration",),
    "Depth image and features": ("depth", "features"),
    "Matching": ("matching",),
}
TOML = "Settings (*.toml)"


class SettingsDialog(QDialog):
    """One editor for each field of `Settings`, made from the field's metadata."""

    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = bench.document
        self.editors = {setting.name: _editor(setting) for setting in fields(Settings)}
        groups = [
            column(label(title, "heading"), self._form(stages), STRETCH, spacing=10)
            for title, stages in GROUPS.items()
        ]
        presets = [button(name.capitalize(), partial(self.fill, s)) for name, s in PRESETS.items()]
        apply = button("Apply", self.accept, primary=True)
        apply.setDefault(True)
        choices = row(
            label("Presets", "muted"), *presets, STRETCH, button("Cancel", self.reject), apply
        )
        self.setLayout(column(row(*groups, spacing=32), choices, spacing=20, margins=22))
        self.fill(bench.document.settings)

    def fill(self, settings: Settings) -> None:
        self._base = settings
        for name, editor in self.editors.items():
            editor.setProperty(_value_name(editor), getattr(settings, name))
        self._shown = self._values()

    def accept(self) -> None:
        # Only what was edited is read back, so that a spin box cannot round the rest.
        edited = {name: v for name, v in self._values().items() if v != self._shown[name]}
        self._document.change_settings(replace(self._base, **edited))
        super().accept()

    def _values(self) -> dict[str, Any]:
        return {name: editor.property(_value_name(editor)) for name, editor in self.editors.items()}

    def _form(self, stages: tuple[str, ...]) -> QFormLayout:
        form = QFormLayout()
        for setting in fields(Settings):
            if setting.metadata["stage"] in stages:
                title = setting.name.removesuffix("_mm").replace("_", " ").capitalize()
                form.addRow(title, self.editors[setting.name])
        return form


def _value_name(editor: Editor) -> str:
    return str(editor.metaObject().userProperty().name())


def _editor(setting: Field) -> Editor:
    rules = setting.metadata
    editor: Editor
    if "choices" in rules:
        editor = QComboBox()
        editor.addItems(rules["choices"])
    elif "range" in rules:
        low, high = rules["range"]
        editor = QDoubleSpinBox(suffix=" mm" if setting.name.endswith("_mm") else "")
        editor.setDecimals(6 if high < 1 else 2 if high < 10 else 1)
        editor.setRange(low, high)
        editor.setSingleStep(0.001 if high < 1 else 0.1 if high < 10 else 1)
    else:
        editor = QLineEdit(placeholderText="built in")
    editor.setToolTip(rules["about"])
    return editor


def load_settings_file(bench: Workbench) -> None:
    from faceviewer.settings_file import load_settings

    for path in dialogs.ask_files("Load settings", TOML):
        try:
            bench.document.change_settings(load_settings(path), "Load settings")
        except FaceviewerError as error:
            bench.report_error(str(error))
        else:
            bench.notify(f"Loaded {path.name}.")


def save_settings_file(bench: Workbench) -> None:
    from faceviewer.settings_file import save_settings

    if path := dialogs.ask_new_file("Save settings", "faceviewer.toml", TOML):
        try:
            save_settings(path, bench.document.settings)
        except FaceviewerError as error:
            bench.report_error(str(error))
        else:
            bench.notify(f"Saved {path.name}.")
