"""Edits the settings, and keeps them in TOML files."""

from __future__ import annotations

from dataclasses import Field, fields, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QFormLayout, QLineEdit, QWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.storage.settings_file import load_settings, save_settings
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label

Editor = QComboBox | QDoubleSpinBox | QLineEdit
GROUPS = {
    "Registration": ("registration",),
    "Depth image and features": ("depth", "features"),
    "Matching": ("matching",),
}
TOML = "Settings (*.toml)"


class SettingsDialog(QDialog):
    """One editor for each field of `Settings`, made from the field's metadata."""

    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._document = state.document
        self.editors = {
            s.name: _editor(s, getattr(state.document.settings, s.name)) for s in fields(Settings)
        }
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
        self.fill(state.document.settings)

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


def _editor(setting: Field, in_force: Any) -> Editor:
    rules = setting.metadata
    editor: Editor
    if "choices" in rules:
        editor = QComboBox()
        editor.addItems([*dict.fromkeys([*rules["choices"], in_force])])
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


def load_settings_file(state: AppState) -> None:

    for path in dialogs.ask_files("Load settings", TOML):
        try:
            state.document.change_settings(load_settings(path), "Load settings")
        except FaceviewerError as error:
            state.report_error(str(error))
        else:
            state.notify(f"Loaded {path.name}.")


def save_settings_file(state: AppState) -> None:

    if path := dialogs.ask_new_file("Save settings", "faceviewer.toml", TOML):
        try:
            save_settings(path, state.document.settings)
        except FaceviewerError as error:
            state.report_error(str(error))
        else:
            state.notify(f"Saved {path.name}.")
