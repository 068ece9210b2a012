"""Lists the faces of a scan that has several, and lets the user pick one."""

from __future__ import annotations

from PySide6.QtWidgets import QPushButton, QWidget

from faceviewer.problems import Cause
from faceviewer.registration.result import FoundFace
from faceviewer.ui.document import Document
from faceviewer.ui.widgets import button, column, label


def face_title(number: int) -> str:
    return f"Face {number + 1}"


class FacePicker(QWidget):
    """One button a face. None is pressed while it is unclear which is meant."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._faces: tuple[FoundFace, ...] = ()
        self.buttons: list[QPushButton] = []
        self._stack = column(label("Face in use", "heading"), spacing=6)
        self.setLayout(self._stack)

    def refresh(self) -> None:
        assert self._document.current is not None
        analysis = self._document.current.analysis
        self._faces = analysis.registration.faces if analysis.registration else ()
        self.setVisible(len(self._faces) > 1)
        while len(self.buttons) < len(self._faces):
            self._add_button(len(self.buttons))
        is_clear = all(problem.cause is not Cause.UNCLEAR_FACE for problem in analysis.problems)
        for number, choice in enumerate(self.buttons):
            choice.setVisible(number < len(self._faces))
        for number, (choice, face) in enumerate(zip(self.buttons, self._faces, strict=False)):
            place = f"{face.behind_mm:.0f} mm behind" if number else "nearest"
            choice.setText(f"{face_title(number)}: {self._side_of(face)}, {place}")
            choice.setChecked(face.in_use and is_clear)

    def _add_button(self, number: int) -> None:
        choice = button("", lambda: self._pick(number), tip="Analyse and match this face")
        choice.setCheckable(True)
        self.buttons.append(choice)
        self._stack.addWidget(choice)

    def _side_of(self, face: FoundFace) -> str:
        """As the raw view shows them, in the file's axes."""
        across = [each.nose_tip[0] for each in self._faces]
        return {min(across): "left", max(across): "right"}.get(face.nose_tip[0], "middle")

    def _pick(self, number: int) -> None:
        # What was set by hand for one face would mean nothing on another.
        self._document.correct(
            "Pick a face",
            nose_tip=self._faces[number].nose_tip,
            eye_corners=None,
            nudge_deg=(0.0, 0.0, 0.0),
            keypoints=(),
            set_aside=(),
        )
        self.refresh()
