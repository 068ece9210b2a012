"""The row that chooses two registrations, and says how far apart they are."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QWidget

from faceviewer.analysis.comparison import preset_of
from faceviewer.core.settings import PRESETS
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, ignore_wheel
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.painting import CENTRE
from faceviewer.ui.workspaces.inspect.comparing import IN_USE, registration_title
from faceviewer.ui.workspaces.inspect.look import Viewing

METHODS = {
    "default": ("face model", "Fits a face model to the scan"),
    "variance": ("repaired", "The paper's variance sweeps, with their repairs"),
    "paper": ("as published", "The variance sweeps just as Ratyal et al. (2019) give them"),
}
TIP = (
    "<qt>The registration shown on the {}. Choosing one changes no setting. Only the one in use "
    "has your corrections.</qt>"
)


class CompareBar(QWidget):
    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self._document, self._viewing = state.document, viewing
        self._names: list[str] = []
        self.choices = QComboBox(), QComboBox()
        for index, (choice, side) in enumerate(zip(self.choices, ("left", "right"), strict=True)):
            choice.setToolTip(TIP.format(side))
            choice.setAccessibleName(f"Registration on the {side}")
            choice.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            choice.setMinimumWidth(90)
            choice.activated.connect(partial(self._choose, index))
            ignore_wheel(choice)
        self.apart = ElidedLabel(role="strong")
        self.apart.setAlignment(CENTRE)
        line = row(self.choices[0], self.apart, self.choices[1], margins=(8, 0, 8, 6))
        line.setStretch(1, 1)
        self.setLayout(line)
        self.hide()
        for signal in (state.document.shown_changed, viewing.changed, viewing.comparing.changed):
            signal.connect(self._refresh)

    def _choose(self, index: int, row: int) -> None:
        names, wanted = list(self._names), self.choices[index].itemData(row)
        if wanted == names[1 - index]:
            names.reverse()
        names[index] = wanted
        self._viewing.update(beside="compare", compared=tuple(names))

    def _refresh(self) -> None:
        opened, sides = self._document.shown, self._viewing.sides
        self.setVisible(bool(sides))
        if not (opened and sides):
            return
        settings, texts = opened.analysis.settings, {}
        in_use = preset_of(settings)
        for preset in PRESETS:
            texts[preset] = f"{preset.capitalize()}: {METHODS[preset][0]}" + " (in use)" * (
                preset == in_use
            )
        if in_use is None:
            texts[IN_USE] = f"{registration_title(settings)} (in use)"
        self._names = [side.name or in_use or IN_USE for side in sides]
        for choice, name in zip(self.choices, self._names, strict=True):
            _fill(choice, texts)
            choice.setCurrentIndex(choice.findData(name))
        if both := self._viewing.comparing.difference:
            text = f"Poses {both.angle_deg:.1f}° apart, nose tips {both.tip_mm:.1f} mm apart"
        else:
            text = next(f"{side.title}: {side.excuse}" for side in sides if not side.registered)
        self.apart.setText(text)


def _fill(choice: QComboBox, texts: dict[str, str]) -> None:
    """Leave the list alone if it is right, since it may be open."""
    if [choice.itemText(index) for index in range(choice.count())] == list(texts.values()):
        return
    choice.clear()
    for index, (name, text) in enumerate(texts.items()):
        choice.addItem(text, name)
        if name in METHODS:
            choice.setItemData(index, METHODS[name][1], Qt.ItemDataRole.ToolTipRole)
