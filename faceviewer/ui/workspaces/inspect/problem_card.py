"""One cause of trouble: what happened, what follows from it, and buttons that mend it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy

from faceviewer.analysis.diagnosis import Diagnosis
from faceviewer.analysis.remedies import Remedy
from faceviewer.core.problems import Problem, Status
from faceviewer.ui.widgets.controls import Glyph
from faceviewer.ui.widgets.icons import STATUS_ICONS
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label, plain_tip
from faceviewer.ui.workspaces.inspect.stage_bar import step_of
from faceviewer.ui.workspaces.inspect.stages import STEPS

# A resting button has the card's own colour, and would be lost on it.
INNER_BUTTONS = """
QPushButton QPushButton[role=""]:!hover:!pressed,
QPushButton QPushButton[role="card"]:!hover:!checked { background: palette(base); }
"""


class ProblemButton(QPushButton):
    """Holds wrapped text about a `problem`, and is as tall as that needs."""

    problem: Problem

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Show it on the face")
        self.setCheckable(True)
        self.message = label(wrap=True)

    def sizeHint(self) -> QSize:
        return QSize(200, self.heightForWidth(self.width()))

    def minimumSizeHint(self) -> QSize:
        return QSize(120, 24)


class EffectButton(ProblemButton):
    def __init__(self) -> None:
        super().__init__()
        self.message.setProperty("role", "small")
        line = row(self.message, Glyph("chevron-right", size=14), spacing=4, margins=(8, 5, 5, 5))
        line.setStretch(0, 1)
        self.setLayout(line)

    def show_problem(self, problem: Problem) -> None:
        self.problem = problem
        self.message.setText(problem.message)
        self.setAccessibleName(problem.message)
        self.setToolTip(plain_tip(f"{problem.cause.value}. {problem.advice}\nClick to see it."))


class ProblemCard(ProblemButton):
    picked = Signal(ProblemButton)  # the card itself, or one of its effects
    remedy_chosen = Signal(Remedy)

    def __init__(self) -> None:
        super().__init__()
        self._glyph, self.cause = Glyph("info"), label(role="strong")
        self.stage, self.advice = label(role="small"), label(role="small", wrap=True)
        self._lead = label("As a result", "heading")
        self.effects: list[EffectButton] = []
        self.buttons: list[QPushButton] = []
        self._remedies: Sequence[Remedy] = ()
        self._effect_stack, self._button_stack = column(spacing=4), column(spacing=4)
        self.setLayout(
            column(
                row(self._glyph, self.cause, STRETCH),
                self.message,
                self.advice,
                self.stage,
                self._button_stack,
                self._lead,
                self._effect_stack,
                spacing=6,
                margins=11,
            )
        )
        self.setStyleSheet(INNER_BUTTONS)
        self.clicked.connect(partial(self._pick, self))

    def show_diagnosis(self, diagnosis: Diagnosis, remedies: Sequence[Remedy]) -> None:
        self.problem, severity = diagnosis.problems[0], diagnosis.severity
        is_remark = severity is Status.OK
        self._glyph.set_icon(
            *(("info", "muted") if is_remark else (STATUS_ICONS[severity], severity))
        )
        self.cause.setText(diagnosis.cause.value)
        self.stage.setText(f"Stage: {STEPS[step_of(self.problem)].title}")
        self.message.setText(" ".join(problem.message for problem in diagnosis.problems))
        self.advice.setText(" ".join(dict.fromkeys(p.advice for p in diagnosis.problems)))
        self.setAccessibleName(self.message.text())
        self._show_effects(diagnosis.effects)
        self._show_remedies(remedies)

    def _show_effects(self, problems: Sequence[Problem]) -> None:
        self._lead.setVisible(bool(problems))
        while len(self.effects) < len(problems):
            self.effects.append(effect := EffectButton())
            effect.clicked.connect(partial(self._pick, effect))
            self._effect_stack.addWidget(effect)
        for index, effect in enumerate(self.effects):
            effect.setVisible(index < len(problems))
            if index < len(problems):
                effect.show_problem(problems[index])

    def _show_remedies(self, remedies: Sequence[Remedy]) -> None:
        self._remedies = remedies
        while len(self.buttons) < len(remedies):
            apply = partial(self._apply, len(self.buttons))
            self.buttons.append(button("", apply, primary=not self.buttons))
            self._button_stack.addWidget(self.buttons[-1])
        for index, offer in enumerate(self.buttons):
            offer.setVisible(index < len(remedies))
            if index < len(remedies):
                offer.setText(remedies[index].text)
                offer.setToolTip(_tip(remedies[index]))

    def _pick(self, source: ProblemButton, checked: bool = False) -> None:
        self.picked.emit(source)

    def _apply(self, index: int) -> None:
        self.remedy_chosen.emit(self._remedies[index])


def _tip(remedy: Remedy) -> str:
    if remedy.clicks:
        return "You click on the scan, and the search for the face restarts from there"
    reach = (
        "Changes the settings, so it holds for every scan"
        if remedy.settings
        else "For this scan only"
    )
    return f"{reach}. Edit > Undo takes it back"
