"""The lower half of the setup: what to compare, what to sweep, and the options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QTabWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import StudySetup
from faceviewer.core.registry import MATCHERS
from faceviewer.evaluation.projects import sweep_of
from faceviewer.evaluation.sweep import RULES, suggested_values
from faceviewer.ui.panels import dialogs
from faceviewer.ui.widgets.layout import STRETCH, Item, column, frame
from faceviewer.ui.widgets.makers import button, label, plain_tip, set_tone
from faceviewer.ui.widgets.words import shortened

PRESET_TIPS = {
    "variance": "The paper's registration and ssd, with every repair",
    "paper": "The paper's registration and ssd, as they are written",
}
MAX_LETTERS = 30
NO_SWEEP = "Evaluate each ticked matcher again at several values of one setting."


class Choices(QTabWidget):
    """`fault` says why the sweep cannot run, if it cannot."""

    edited = Signal()

    def __init__(self, matcher_in_use: str) -> None:
        super().__init__()
        self.fault = ""
        ticks = {
            name: self._tick(name, MATCHERS.about(name)) for name in (*MATCHERS, matcher_in_use)
        }
        self.variants = {name: ticks[name] for name in MATCHERS.built_in}
        self.variants |= {n: self._tick(f"{n} preset", tip) for n, tip in PRESET_TIPS.items()}
        grid = QGridLayout()
        grid.setVerticalSpacing(7)
        for place, box in enumerate(self.variants.values()):
            grid.addWidget(box, *divmod(place, 2))
        self._own_rows = column(spacing=7)  # of plug-ins and settings files
        for name in [name for name in ticks if name not in self.variants]:
            self.variants[name] = ticks[name]
            self._own_rows.addWidget(ticks[name])
        self.files: dict[Path, QCheckBox] = {}
        self.add_file = button("Add a settings file…", self._ask_files, "plus")

        self.setting = QComboBox()
        self.setting.setAccessibleName("Setting to sweep")
        self.setting.addItem("No sweep", "")
        for name in RULES:
            self.setting.addItem(name, name)
        self.values = QLineEdit(placeholderText="Values, with commas between them")
        self.values.setAccessibleName("Values to sweep")
        self.about_sweep = label(role="small", wrap=True)
        self.setting.currentIndexChanged.connect(self._suggest_values)
        self.values.textChanged.connect(self.edited)

        self.parts = self._tick("Each classifier and region", "Of the matchers that have them")
        self.baseline = self._tick("Difficulty under icp", "The survey's baseline, on a sample")
        self.corrections = self._tick("Use manual corrections", "Those made in Inspect")
        tabs: dict[str, tuple[Item, ...]] = {
            "Compare": (grid, self._own_rows, self.add_file),
            "Sweep": (self.setting, self.values, self.about_sweep),
            "Options": (self.parts, self.baseline, self.corrections),
        }
        self.tabBar().setStyleSheet("QTabBar::tab { padding-left: 8px; padding-right: 8px; }")
        for title, items in tabs.items():
            self.addTab(frame(column(*items, STRETCH, spacing=7, margins=(0, 10, 0, 0))), title)

    def added_to(self, setup: StudySetup) -> StudySetup:
        return replace(
            setup,
            variants=tuple(name for name, box in self.variants.items() if box.isChecked()),
            settings_files=tuple(path for path, box in self.files.items() if box.isChecked()),
            sweep_setting=self.setting.currentData(),
            sweep_values=self.values.text(),
            parts=self.parts.isChecked(),
            baseline=self.baseline.isChecked(),
            corrections=self.corrections.isChecked(),
        )

    def fill(self, setup: StudySetup, matcher_in_use: str) -> None:
        ticked = (matcher_in_use,) if setup.variants is None else setup.variants
        for name, box in self.variants.items():
            box.setChecked(name in ticked)
        for path in dict.fromkeys([*self.files, *setup.settings_files]):
            self._box_of(path).setChecked(path in setup.settings_files)
        self.setting.setCurrentIndex(max(self.setting.findData(setup.sweep_setting), 0))
        self.values.setText(setup.sweep_values)
        self.parts.setChecked(setup.parts)
        self.baseline.setChecked(setup.baseline)
        self.corrections.setChecked(setup.corrections)

    def describe(self, setup: StudySetup) -> None:
        """Check the sweep as it is typed, and count on each tab what it holds."""
        rules: Mapping[str, Any] = RULES.get(setup.sweep_setting, {})
        sweep, self.fault = None, ""
        try:
            sweep = sweep_of(setup)
        except FaceviewerError as error:
            self.fault = str(error)
        limits = " From {:g} to {:g}.".format(*rules["range"]) if "range" in rules else ""
        self.about_sweep.setText(self.fault or rules.get("about", NO_SWEEP) + limits)
        set_tone(self.about_sweep, "failed" * bool(self.fault))
        self.values.setEnabled(bool(rules))
        count = len(setup.variants or ()) + len(setup.settings_files)
        self.setTabText(0, "Compare" + f" ({count})" * (count != 1))
        self.setTabText(1, "Sweep" + f" ({len(sweep.values) if sweep else '?'})" * bool(rules))

    def _suggest_values(self) -> None:
        name = self.setting.currentData()
        self.values.setText(", ".join(suggested_values(name)) if name else "")
        self.values.setCursorPosition(0)
        self.edited.emit()

    def _ask_files(self) -> None:
        kinds = dialogs.file_filter("Settings", [".toml"])
        for path in dialogs.ask_files("Compare settings files", kinds, several=True):
            self._box_of(path).setChecked(True)

    def _box_of(self, path: Path) -> QCheckBox:
        if path not in self.files:
            self.files[path] = self._tick(path.name, "These settings, over those in use")
            self._own_rows.addWidget(self.files[path])
        return self.files[path]

    def _tick(self, text: str, tip: str) -> QCheckBox:
        box = QCheckBox(shortened(text, MAX_LETTERS).replace("&", "&&"))
        box.setToolTip(plain_tip(tip))
        box.toggled.connect(self.edited)
        return box
