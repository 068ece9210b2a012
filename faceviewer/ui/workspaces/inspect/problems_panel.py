"""Says how far the analysis can be trusted, what went wrong, and what to try."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import angle_between_deg
from faceviewer.core.problems import Cause, Problem, Status, casts_doubt
from faceviewer.registration.result import Confidence, FoundFace, Registration
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.document import Document
from faceviewer.ui.widgets.controls import Glyph
from faceviewer.ui.widgets.icons import STATUS_ICONS
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.widgets.words import signed
from faceviewer.ui.workspaces.inspect.scan_list import SEVERITY
from faceviewer.ui.workspaces.inspect.stages import filled_share

TIPS = {
    "Turned by": "Yaw, pitch and roll from the file's axes to frontal, in degrees",
    "From the sweeps": "The angle between this pose and the one that the sweeps about its tip pick",
    "Points": "In the file",
    "Units": "Of the file",
    "Noise": "Estimated from this scan: its height across the skin, and the size of its blotches",
    "Filled in": "Share of the depth image that was not measured",
    "Iso depth": "Of the contour, in mm behind the nose tip",
}


class Facts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values = {name: label() for name in TIPS}
        lines = column(2, label("This scan", "heading"), 2, spacing=7)
        for name, tip in TIPS.items():
            line = frame(row(label(name, "muted"), STRETCH, self.values[name]))
            line.setToolTip(tip)
            lines.addWidget(line)
        self.setLayout(lines)

    def show_analysis(self, analysis: Analysis) -> None:
        registration, sweep, contour = analysis.registration, analysis.sweep, analysis.contour
        self.setVisible(contour is not None)
        if registration and sweep and analysis.depth and contour:
            texts = (
                "  ".join(map(signed, registration.angles_deg)),
                f"{angle_between_deg(registration.transform, sweep.rotation):.1f}°",
                f"{len(analysis.scan.points):,}",
                registration.units or f"{registration.mm_per_unit:.4g} mm, fitted",
                _noise(registration),
                f"{filled_share(analysis.depth):.1%}",
                f"{contour.depth_mm:.1f} mm",
            )
            for value, text in zip(self.values.values(), texts, strict=True):
                value.setText(text)


def _noise(registration: Registration) -> str:
    if registration.fit is None:
        return "–"
    sensor = registration.fit.sensor
    return f"{sensor.noise_mm:.2f} mm, grain {sensor.grain_mm:.1f} mm"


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


VERDICTS = {Status.OK: "Sound result", Status.WARNING: "Needs a look", Status.FAILED: "Failed"}
FIGURES = {
    "Confidence": "One figure for sorting scans, from 0 (no face) to 100%",
    "Fit": "Typical distance from the scan to the fitted face model, in mm",
    "Coverage": "Share of the face that the scan shows and the fit explains",
    "Asymmetry": "Typical distance from the scan to its mirror image, in mm",
}


class ProblemCard(QPushButton):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Show it on the face")
        self.setCheckable(True)
        self._glyph, self.cause, self.stage = (
            Glyph("info"),
            label(role="strong"),
            label(role="small"),
        )
        self.message, self.advice = label(wrap=True), label(role="small", wrap=True)
        head = row(self._glyph, self.cause, STRETCH)
        self.setLayout(column(head, self.message, self.advice, self.stage, spacing=4, margins=11))

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(self.width()))

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 40)

    def show_problem(self, problem: Problem) -> None:
        self.problem = problem
        is_remark = problem.severity is Status.OK
        icon = (
            ("info", "muted") if is_remark else (STATUS_ICONS[problem.severity], problem.severity)
        )
        self._glyph.set_icon(*icon)
        self.cause.setText(problem.cause.value)
        self.stage.setText(f"Stage: {problem.stage.value.replace('_', ' ')}")
        self.message.setText(problem.message)
        self.advice.setText(problem.advice)
        self.setAccessibleName(problem.message)


class ProblemsPanel(QWidget):
    chosen = Signal(Problem)

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._document = state.document
        self.verdict, self._glyph = label(role="title"), Glyph("info", size=20)
        self.figures = {name: label(role="strong") for name in FIGURES}
        grid = QGridLayout()
        grid.setContentsMargins(12, 9, 12, 9)
        grid.setVerticalSpacing(1)
        grid.setHorizontalSpacing(10)
        for index, (name, tip) in enumerate(FIGURES.items()):
            title = label(name, "small")
            for down, cell in enumerate((title, self.figures[name])):
                cell.setToolTip(tip)
                grid.addWidget(cell, down, index)
        self.all_clear = label(
            "No problems. Click a keypoint to see the depth along its ray.", "muted", wrap=True
        )
        self.facts, self.faces = Facts(), FacePicker(state.document)
        self.mend = button("Correct it by hand", icon="sliders-horizontal")
        self.cards: list[ProblemCard] = []
        self._stack = column()
        page = column(
            row(self._glyph, self.verdict, STRETCH),
            frame(grid, "inset"),
            self.faces,
            self.all_clear,
            self._stack,
            row(self.mend, STRETCH),
            self.facts,
            STRETCH,
            spacing=12,
            margins=14,
        )
        self.setLayout(column(scrolling(page)))
        state.document.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self._document.current is None or not self.isVisible():
            return
        analysis = self._document.current.analysis
        is_doubtful = analysis.status is Status.WARNING and casts_doubt(analysis.problems)
        self.verdict.setText("Doubtful result" if is_doubtful else VERDICTS[analysis.status])
        set_tone(self.verdict, analysis.status)
        self._glyph.set_icon(STATUS_ICONS[analysis.status], analysis.status)
        fitted = analysis.registration and analysis.registration.fit and analysis.registration
        texts = _figures(fitted.confidence) if fitted else ["–"] * len(FIGURES)
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)

        self.facts.show_analysis(analysis)
        self.faces.refresh()

        problems = sorted(analysis.problems, key=lambda problem: SEVERITY[problem.severity])
        self.all_clear.setVisible(not problems)
        self.mend.setVisible(analysis.status is not Status.OK)
        while len(self.cards) < len(problems):
            self.cards.append(ProblemCard())
            self.cards[-1].clicked.connect(partial(self._choose, len(self.cards) - 1))
            self._stack.addWidget(self.cards[-1])
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(problems))
            if index < len(problems):
                card.show_problem(problems[index])
            card.setChecked(False)

    def _choose(self, index: int, checked: bool = False) -> None:
        for card in self.cards:
            card.setChecked(card is self.cards[index])
        self.chosen.emit(self.cards[index].problem)


def _figures(confidence: Confidence) -> list[str]:
    symmetry = "–" if confidence.symmetry_mm is None else f"{confidence.symmetry_mm:.1f} mm"
    return [
        f"{confidence.score:.0%}",
        f"{confidence.fit_mm:.2f} mm",
        f"{confidence.coverage:.0%}",
        symmetry,
    ]
