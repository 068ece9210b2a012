"""The presenter's controls: turn the head, add noise, hide the face, send a look-alike."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QFrame, QLabel, QWidget

from faceviewer.analysis.disturb import COVERS_MM, UNDISTURBED
from faceviewer.ui.widgets.controls import ElidedLabel, Segments, ValueSlider
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.widgets.theme import font
from faceviewer.ui.workspaces.present.trial import Trial

MAX_TURN_DEG, MAX_NOISE_MM = 90, 4
FIRST_LIKENESS = 0.5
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
            trial.reset,
            "0",
            "rotate-ccw",
        )
        self._reset_button = tool_button(self.reset)
        top = row(label("Make it harder", "strong"), STRETCH, self.result, self._reset_button)
        tip = "How far the stranger's face is morphed towards the person's  ([ and ])"
        self.likeness = ValueSlider("How alike", 0, 100, "%", tip, step=1)
        self.face_mask, self.glasses, self.look_alike = switches = [
            button(title, self._follow_switches, tip=tip)
            for title, tip in (
                ("Mask", "A simulated mask over the nose, mouth and chin  (M)"),
                ("Glasses", "Simulated glasses, as a depth sensor sees them  (G)"),
                ("Look-alike", "A synthetic stranger, made to resemble a person on file  (L)"),
            )
        ]
        for switch, key in zip(switches, "MGL", strict=True):
            switch.setCheckable(True)
            action(owner, f"{switch.text()} on or off", switch.click, key)
        covers = row(label("Cover"), STRETCH, self.cover)
        self.setLayout(column(top, self.turn, self.noise, covers, row(*switches), self.likeness))
        for part in self.findChildren(QWidget):  # so that the arrow keys keep stepping
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)

        self.turn.moved.connect(lambda value: self._change(turn_deg=value))
        self.noise.moved.connect(lambda value: self._change(noise_mm=value))
        self.likeness.moved.connect(lambda percent: trial.set_likeness(percent / 100))
        self.cover.chosen.connect(self._set_cover)
        for title, keys, control, steps in (
            ("Turn the head left", ",", self.turn, -15),
            ("Turn the head right", ".", self.turn, 15),
            ("Less noise", "-", self.noise, -5),
            ("More noise", "+ =", self.noise, 5),
            ("A look-alike less alike", "[", self.likeness, -10),
            ("A look-alike more alike", "]", self.likeness, 10),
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
            layout.setSpacing(round(7 * unit))
            layout.setContentsMargins(*(round(side * unit) for side in (16, 10, 16, 14)))

    def _change(self, **changes: Any) -> None:
        self._trial.set_disturbance(replace(self._trial.disturbance, **changes))

    def _follow_switches(self) -> None:
        likeness = self.likeness.value / 100 if self.look_alike.isChecked() else None
        self._change(mask=self.face_mask.isChecked(), glasses=self.glasses.isChecked())
        self._trial.set_likeness(likeness)

    def _set_cover(self, name: str) -> None:
        self._change(cover=name if name in COVERS_MM else None)

    def _cover_next(self) -> None:
        self._set_cover(COVERS[(COVERS.index(self.cover.current) + 1) % len(COVERS)])

    def _refresh(self) -> None:
        disturbance, likeness = self._trial.disturbance, self._trial.likeness
        self.turn.set_value(disturbance.turn_deg)
        self.noise.set_value(disturbance.noise_mm)
        self.cover.set_current(disturbance.cover or "none")
        self.face_mask.setChecked(disturbance.mask)
        self.glasses.setChecked(disturbance.glasses)
        self.look_alike.setChecked(likeness is not None)
        self.likeness.set_value(100 * (FIRST_LIKENESS if likeness is None else likeness))
        self.likeness.setVisible(likeness is not None)
        self._reset_button.setEnabled(disturbance != UNDISTURBED or likeness is not None)
        self.setEnabled(self._trial.can_disturb)


def _nudge(control: ValueSlider, steps: int) -> None:
    control.slider.setValue(control.slider.value() + steps)
