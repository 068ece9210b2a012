"""The controls that correct the open scan."""

from __future__ import annotations

from dataclasses import asdict, fields, replace
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.settings import Settings
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.document import FRAME_IS_FIXED
from faceviewer.ui.widgets.controls import ValueSlider, ignore_wheel
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.workspaces.inspect.look import Viewing

NUDGES = {
    "Yaw": "Turn the face to its left or right, in degrees",
    "Pitch": "Tip the face up or down, in degrees",
    "Roll": "Tilt the face, in degrees",
}
MAX_NUDGE_DEG = 45
LENGTHS = {
    "iso_depth_mm": "Contour depth",
    "centre_radius_mm": "Centre radius",
    "petal_radius_mm": "Petal radius",
}
UNITS = {"auto": "Automatic", "mm": "Millimetres", "cm": "Centimetres", "m": "Metres"}
SECTIONS = {
    "Nose tip": ("nose_tip", "eye_corners"),
    "Pose": ("nudge_deg",),
    "Contour and regions": tuple(LENGTHS),
    "Keypoints": ("keypoints",),
}
SET_ASIDE = "Turns and keypoints that you set under another registration return with it."
SAVED, UNSAVED = "Saved as you go, apart from the scan.", "In memory only, as the scan is."
RULES = {setting.name: setting.metadata for setting in fields(Settings)}


class CorrectPanel(QWidget):
    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self._document, self._viewing = state.document, viewing
        self.tools = {
            "nose": button(
                "Click the tip",
                icon="crosshair",
                tip="The search for the face restarts from there  (N)",
            ),
            "three": button(
                "Three points",
                icon="triangle",
                tip="The nose tip and both outer eye corners, if no face was found  (Shift+N)",
            ),
        }
        for name, tool in self.tools.items():
            tool.setCheckable(True)
            tool.clicked.connect(partial(self._use, name))
        self.nudges = {
            title: ValueSlider(title, -MAX_NUDGE_DEG, MAX_NUDGE_DEG, "°", tip)
            for title, tip in NUDGES.items()
        }
        self.lengths = {name: _length_slider(name, title) for name, title in LENGTHS.items()}
        for title, slider in self.nudges.items():
            slider.moved.connect(partial(self._nudge, title))
        for name, slider in self.lengths.items():
            slider.moved.connect(partial(self._resize, name))
        for slider in (*self.nudges.values(), *self.lengths.values()):
            slider.slider.sliderPressed.connect(self._document.end_gesture)
            slider.slider.sliderReleased.connect(self._document.end_gesture)
        self.units = QComboBox()
        self.units.setToolTip("A setting: it holds for every scan until you change it")
        for name, title in UNITS.items():
            self.units.addItem(title, name)
        ignore_wheel(self.units)
        self.units.activated.connect(self._state_units)
        self.resets = {
            title: action(
                self, f"Reset {title.lower()}", partial(self._reset, title), icon="rotate-ccw"
            )
            for title in SECTIONS
        }
        self._marks = {
            title: frame(row(label("manual", "chip"), tool_button(reset), spacing=2))
            for title, reset in self.resets.items()
        }
        self._moved = label(role="small", wrap=True)
        self._aside = label(SET_ASIDE, "small", wrap=True)
        self._fate = label(role="small", wrap=True)
        self.reset_all = button(
            "Reset all", partial(self._document.correct, "Reset all", **asdict(NO_CORRECTIONS))
        )

        page = column(
            self._heading("Nose tip"), row(*self.tools.values()), 4,
            self._heading("Pose"), *self.nudges.values(), self._aside, 2,
            self._heading("Contour and regions"), *self.lengths.values(), 2,
            self._heading("Keypoints"), self._moved, 6,
            row(label("Units of files", "heading"), STRETCH, self.units),
            STRETCH,
            row(self._fate, self.reset_all),
            spacing=3,
            margins=(14, 8, 14, 10),
        )  # fmt: skip
        self.controls = scrolling(page)
        back = button("Show the fused scan", state.playhead.show_fused, "layers")
        note = column(label(FRAME_IS_FIXED, "muted", wrap=True), row(back, STRETCH), margins=14)
        self._frame_note = frame(note)
        self.setLayout(column(self._frame_note, self.controls, spacing=0))
        for signal in (state.document.shown_changed, state.document.edited, self._viewing.changed):
            signal.connect(self._refresh)
        self._refresh()

    def _heading(self, title: str) -> QWidget:
        heading = frame(row(label(title, "heading"), STRETCH, self._marks[title]))
        heading.setFixedHeight(28)
        return heading

    def _use(self, tool: str, checked: bool = True) -> None:
        self._viewing.use_tool(tool)

    def _nudge(self, title: str, angle_deg: float) -> None:
        angles = dict(zip(NUDGES, self._document.corrections.nudge_deg, strict=True))
        nudge = tuple((angles | {title: angle_deg}).values())
        self._document.correct(f"Nudge {title.lower()}", gesture=True, nudge_deg=nudge)
        if self._viewing.look.stage not in ("refined", "depth", "keypoints"):
            self._viewing.show_stage("keypoints")

    def _resize(self, name: str, length_mm: float) -> None:
        self._document.correct(f"Set {LENGTHS[name].lower()}", gesture=True, **{name: length_mm})
        if self._viewing.look.stage != "keypoints":
            self._viewing.show_stage("keypoints")

    def _reset(self, title: str) -> None:
        defaults = {name: getattr(NO_CORRECTIONS, name) for name in SECTIONS[title]}
        self._document.correct(f"Reset {title.lower()}", **defaults)

    def _state_units(self) -> None:
        settings = replace(self._document.settings, units=self.units.currentData())
        self._document.change_settings(settings, "State the units")

    def _refresh(self) -> None:
        opened, hand, settings = (
            self._document.current,
            self._document.corrections,
            self._document.settings,
        )
        self.controls.setEnabled(opened is not None and opened is self._document.shown)
        self._frame_note.setVisible(self._document.frame is not None)
        self._fate.setText(UNSAVED if opened and opened.in_memory else SAVED)
        contour = opened.analysis.contour if opened else None
        for name, tool in self.tools.items():
            tool.setChecked(self._viewing.look.tool == name)
        for slider, angle in zip(self.nudges.values(), hand.nudge_deg, strict=True):
            slider.set_value(angle)
            slider.setEnabled(contour is not None)
        for name, slider in self.lengths.items():
            automatic = (
                contour.depth_mm if contour and name == "iso_depth_mm" else getattr(settings, name)
            )
            slider.set_value(getattr(hand, name) or automatic)
            slider.setEnabled(contour is not None)
        for title, names in SECTIONS.items():
            manual = any(getattr(hand, name) != getattr(NO_CORRECTIONS, name) for name in names)
            self._marks[title].setVisible(manual)
        moved = ", ".join(f"c{number}" for number, _ in hand.keypoints)
        self._moved.setText(
            f"Moved: {moved}" if moved else "Drag one on the face or the depth image."
        )
        self.units.setCurrentIndex(self.units.findData(settings.units))
        self.reset_all.setEnabled(hand != NO_CORRECTIONS)
        self._aside.setVisible(bool(hand.set_aside))


def _length_slider(name: str, title: str) -> ValueSlider:
    low, high = RULES[name]["range"]
    return ValueSlider(title, low, high, " mm", RULES[name]["about"] + " In mm.")
