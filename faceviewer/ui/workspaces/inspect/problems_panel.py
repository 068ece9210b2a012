"""Says how far the analysis can be trusted, what went wrong, and what to try."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from faceviewer.analysis.diagnosis import Diagnosis, diagnose
from faceviewer.analysis.remedies import Remedy, find_remedies
from faceviewer.analysis.stages import Analysis
from faceviewer.core.problems import Cause, Problem, Status, casts_doubt
from faceviewer.registration.result import Confidence, FoundFace
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.document import FRAME_IS_FIXED, Document
from faceviewer.ui.widgets.controls import Glyph
from faceviewer.ui.widgets.icons import STATUS_ICONS
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.workspaces.inspect.facts import Facts
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.problem_card import ProblemButton, ProblemCard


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
        assert self._document.shown is not None
        analysis = self._document.shown.analysis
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


class ProblemsPanel(QWidget):
    chosen = Signal(Problem)

    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self._document, self._sync = state.document, state.recomputer.sync
        self._viewing = viewing
        self._remedies = Derived(state.recomputer, self._plan_remedies, follows=True)
        self._remedies.changed.connect(self._refresh)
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
        self.facts, self.faces = Facts(state), FacePicker(state.document)
        self.mend = button("Correct it by hand", icon="sliders-horizontal")
        self.frame_note = label(FRAME_IS_FIXED, "small", wrap=True)
        self.cards: list[ProblemCard] = []
        self._diagnoses: list[Diagnosis] = []
        self._stack = column()
        page = column(
            row(self._glyph, self.verdict, STRETCH),
            frame(grid, "inset"),
            self.frame_note,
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
        state.document.shown_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._sync()
        self._refresh()

    def _plan_remedies(self) -> Plan[tuple[Analysis, dict[Cause, list[Remedy]]]]:
        """Each remedy is tried on the scan, so they are sought only while they can be seen."""
        opened = self._document.shown
        if not (opened and not opened.tracked and self.isVisible() and opened.analysis.problems):
            return None
        analysis = opened.analysis
        return (
            (opened.surface, analysis),
            lambda _: (analysis, {d.cause: find_remedies(analysis, d) for d in diagnose(analysis)}),
        )

    def _refresh(self) -> None:
        if self._document.shown is None or not self.isVisible():
            return
        analysis = self._document.shown.analysis
        is_doubtful = analysis.status is Status.WARNING and casts_doubt(analysis.problems)
        self.verdict.setText("Doubtful result" if is_doubtful else VERDICTS[analysis.status])
        set_tone(self.verdict, analysis.status)
        self._glyph.set_icon(STATUS_ICONS[analysis.status], analysis.status)
        fitted = analysis.registration and analysis.registration.fit and analysis.registration
        texts = _figures(fitted.confidence) if fitted else ["–"] * len(FIGURES)
        for figure, text in zip(self.figures.values(), texts, strict=True):
            figure.setText(text)

        self.frame_note.setVisible(self._document.frame is not None)
        self.facts.refresh()
        self.faces.refresh()

        diagnoses = diagnose(analysis)
        tried_on, remedies = self._remedies.value or (None, {})
        self.all_clear.setVisible(not diagnoses)
        self.mend.setVisible(analysis.status is not Status.OK and not self._document.frame)
        while len(self.cards) < len(diagnoses):
            self.cards.append(card := ProblemCard())
            card.picked.connect(self._choose)
            card.remedy_chosen.connect(self._apply)
            self._stack.addWidget(card)
        for index, card in enumerate(self.cards):
            card.setVisible(index < len(diagnoses))
            if index < len(diagnoses):
                diagnosis = diagnoses[index]
                offers = remedies[diagnosis.cause] if tried_on is analysis else []
                card.show_diagnosis(diagnosis, offers)
        if diagnoses != self._diagnoses:
            self._diagnoses = diagnoses
            self._check(None)

    def _check(self, chosen: ProblemButton | None) -> None:
        for each in self.findChildren(ProblemButton):
            each.setChecked(each is chosen)

    def _choose(self, source: ProblemButton) -> None:
        self._check(source)
        self.chosen.emit(source.problem)

    def _apply(self, remedy: Remedy) -> None:
        if remedy.clicks:
            self._viewing.update(tool=remedy.clicks, clicks=())
        elif remedy.settings:
            self._document.change_settings(remedy.settings, remedy.text)
        else:
            self._document.correct(remedy.text, **remedy.corrections)


def _figures(confidence: Confidence) -> list[str]:
    symmetry = "–" if confidence.symmetry_mm is None else f"{confidence.symmetry_mm:.1f} mm"
    return [
        f"{confidence.score:.0%}",
        f"{confidence.fit_mm:.2f} mm",
        f"{confidence.coverage:.0%}",
        symmetry,
    ]
