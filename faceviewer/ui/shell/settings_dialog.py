"""Edits the settings, and keeps them in TOML files."""

from __future__ import annotations

from dataclasses import Field, fields, replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QLayout,
    QLineEdit,
    QWidget,
)

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import PRESETS, REPAIRS, Settings
from faceviewer.storage.settings_file import load_settings, save_settings
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label

Editor = QComboBox | QDoubleSpinBox | QLineEdit
REPAIRS_TITLE = "Repairs of the paper's method"
REPAIRS_NOTE = "Auto is off while Registration is “variance”, and on otherwise."
GROUP_OF_STAGE = {
    "registration": "Registration",
    "depth": "Depth image and features",
    "features": "Depth image and features",
    "matching": "Matching",
}
PRESET_TIPS = {
    "default": "Fit the face model, and match with fused",
    "variance": "The paper's method, with every repair",
    "paper": "The paper's method as it is written",
}
LABEL_WIDTH = 112  # so that the editors of two groups in one column line up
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
        registration, features, matching = map(self._group, dict.fromkeys(GROUP_OF_STAGE.values()))
        note = label(REPAIRS_NOTE, "small", wrap=True)
        groups = (
            column(registration, STRETCH),
            column(features, matching, STRETCH, spacing=20),
            column(self._group(REPAIRS_TITLE), note, STRETCH, spacing=10),
        )
        self.presets = {
            name: button(name.capitalize(), partial(self.fill, preset), tip=PRESET_TIPS[name])
            for name, preset in PRESETS.items()
        }
        apply = button("Apply", self.accept, primary=True)
        apply.setDefault(True)
        choices = row(
            label("Presets", "muted"),
            *self.presets.values(),
            STRETCH,
            button("Cancel", self.reject),
            apply,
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

    def _group(self, title: str) -> QLayout:
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
        for setting in fields(Settings):
            is_repair, stage = setting.name in REPAIRS, setting.metadata["stage"]
            if title == (REPAIRS_TITLE if is_repair else GROUP_OF_STAGE[stage]):
                name = label(setting.name.removesuffix("_mm").replace("_", " ").capitalize())
                name.setToolTip(setting.metadata["about"])
                name.setMinimumWidth(LABEL_WIDTH)
                name.setBuddy(self.editors[setting.name])
                form.addRow(name, self.editors[setting.name])
        return column(label(title, "heading"), form, spacing=10)


def _value_name(editor: Editor) -> str:
    return str(editor.metaObject().userProperty().name())


def _editor(setting: Field, current: Any) -> Editor:
    rules = setting.metadata
    editor: Editor
    if "choices" in rules:
        editor = QComboBox()
        editor.addItems([*dict.fromkeys([*rules["choices"], current])])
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
