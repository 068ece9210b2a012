"""The presenter's cues for the people before the simulated camera."""

from __future__ import annotations

from PySide6.QtWidgets import QFrame, QWidget

from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.makers import action, label, tool_button


class Cues(QFrame):
    """It hides, with its keys, for any other camera."""

    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent)
        self._camera = state.camera
        self._enrolled: int | None = None
        self._left: int | None = None
        self._scanned: int | None = None
        self._visitors = state.visitors
        self.leave = action(self, "Walk away", self._leave, "W", "user-x")
        tip = "The last one who was enrolled steps in, or else whoever walked away"
        self.come_back = action(self, "Come back", self._come_back, "B", "user-round", tip)
        self.stranger = action(self, "A stranger steps in", self._send_stranger, "N", "shuffle")
        cues = (tool_button(cue, True) for cue in self.actions())
        self.setLayout(row(label("Synthetic people", "chip"), *cues, spacing=6))
        state.visitors.changed.connect(self._refresh)
        state.visitors.enrolled.connect(self._note_enrolment)
        self._refresh()

    @property
    def _person(self) -> int | None:
        return getattr(self._camera.source, "person", None)

    @property
    def _absentee(self) -> int | None:
        return self._left if self._enrolled is None else self._enrolled

    def _leave(self) -> None:
        self._left = self._person
        self._camera.show_person(None)
        self._refresh()

    def _come_back(self) -> None:
        self._camera.show_person(self._absentee)
        self._refresh()

    def _send_stranger(self) -> None:
        self._left = self._left if self._person is None else self._person
        self._camera.show_stranger()
        self._refresh()

    def _note_enrolment(self) -> None:
        self._enrolled = self._scanned
        self._refresh()

    def _refresh(self) -> None:
        if self._visitors.is_enrolling and self._visitors.progress < 1:
            self._scanned = self._person
        self.setHidden(not (self._camera.is_on and self._camera.is_simulated))
        self.leave.setEnabled(self._person is not None)
        self.come_back.setEnabled(self._absentee not in (None, self._person))
