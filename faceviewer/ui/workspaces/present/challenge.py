"""The presenter's controls: turn the head, add noise, cover part of the face."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QWidget

from faceviewer.analysis.disturb import COVERS_MM, UNDISTURBED
from faceviewer.ui.widgets.controls import ElidedLabel, Segments, ValueSlider
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import action, label, tool_button
from faceviewer.ui.widgets.theme import font
from faceviewer.ui.workspaces.present.trial import Trial

MAX_TURN_DEG, MAX_NOISE_MM = 90, 4
COVERS = ("none", *COVERS_MM)


class Challenge(QFrame):
    """Its keys work while `owner` is on show. `result` repeats the outcome on the earlier steps."""

    def __init__(self, trial: Trial, owner: QWidget) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._trial = trial
        tip = "The scanner loses what turns away from it  (, and .)"
        self.turn = ValueSlider("Turn the head", -MAX_TURN_DEG, MAX_TURN_DEG, "°", tip, step=1)
        tip = "Random error in the depth of every point, in millimetres  (− and +)"
        self.noise = ValueSlider("Add noise", 0, MAX_NOISE_MM, " mm", tip)
        self.cover = Segments({name: name.capitalize() for name in COVERS})
        self.cover.setToolTip("Holds a shield in front of that part  (O)")
        self.result = ElidedLabel(role="strong")
        self.reset = action(
            owner,
            "Put the scan back as it was",
            partial(trial.set_disturbance, UNDISTURBED),
            "0",
            "rotate-ccw",
        )
        self._reset_button = tool_button(self.reset)
        top = row(label("Make it harder", "strong"), STRETCH, self.result, self._reset_button)
        self.setLayout(column(top, self.turn, self.noise, row(label("Cover"), STRETCH, self.cover)))
        for part in self.findChildren(QWidget):  # so that the arrow keys keep stepping
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self.turn.moved.connect(lambda value: self._change(turn_deg=value))
        self.noise.moved.connect(lambda value: self._change(noise_mm=value))
        self.cover.chosen.connect(self._set_cover)
        for title, keys, control, steps in (
            ("Turn the head left", ",", self.turn, -15),
            ("Turn the head right", ".", self.turn, 15),
            ("Less noise", "-", self.noise, -5),
            ("More noise", "+ =", self.noise, 5),
        ):
            action(owner, title, partial(_nudge, control, steps), keys)
        action(owner, "Cover another part", self._cover_next, "O")
        trial.changed.connect(self._refresh)
        self._refresh()

    def set_unit(self, unit: float) -> None:
        """Grow with the stage."""
        for part in (*self.findChildren(QLabel), *self.findChildren(QAbstractButton)):
            part.setFont(font(max(11, round(15 * unit))))
        if layout := self.layout():
            layout.setSpacing(round(10 * unit))
            layout.setContentsMargins(*(round(side * unit) for side in (16, 10, 16, 14)))

    def _change(self, **changes: Any) -> None:
        self._trial.set_disturbance(replace(self._trial.disturbance, **changes))

    def _set_cover(self, name: str) -> None:
        self._change(cover=name if name in COVERS_MM else None)

    def _cover_next(self) -> None:
        self._set_cover(COVERS[(COVERS.index(self.cover.current) + 1) % len(COVERS)])

    def _refresh(self) -> None:
        disturbance = self._trial.disturbance
        self.turn.set_value(disturbance.turn_deg)
        self.noise.set_value(disturbance.noise_mm)
        self.cover.set_current(disturbance.cover or "none")
        self._reset_button.setEnabled(disturbance != UNDISTURBED)
        self.setEnabled(self._trial.can_disturb)


def _nudge(control: ValueSlider, steps: int) -> None:
    control.slider.setValue(control.slider.value() + steps)
