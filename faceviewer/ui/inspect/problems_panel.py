"""Says how far the analysis can be trusted, what went wrong, and what to try."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QSizePolicy, QWidget

from faceviewer.problems import Problem, Status, casts_doubt
from faceviewer.registration.result import Confidence
from faceviewer.ui.icons import STATUS_ICONS
from faceviewer.ui.inspect.face_picker import FacePicker
from faceviewer.ui.inspect.facts import Facts
from faceviewer.ui.inspect.scan_list import SEVERITY
from faceviewer.ui.widgets import (
    STRETCH,
    Glyph,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
    set_tone,
)
from faceviewer.ui.workbench import Workbench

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

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._document = bench.document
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
        self.facts, self.faces = Facts(), FacePicker(bench.document)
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
        bench.document.changed.connect(self._refresh)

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
