"""The row of stages, each with its time, and the chosen one's numbers."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame

from faceviewer.core.problems import Problem, Status, overall_status
from faceviewer.registration.variance import PLANES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.layout import column, row
from faceviewer.ui.widgets.makers import action
from faceviewer.ui.widgets.painting import CENTRE, draw_text
from faceviewer.ui.widgets.theme import colours
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.stages import STEPS, numbers_of, time_of


class StageButton(QAbstractButton):
    """A stage's name over its time. A dot marks one that has a problem."""

    def __init__(self, title: str) -> None:
        super().__init__(text=title, checkable=True, autoExclusive=True)
        self.time, self.status = "", Status.OK
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def sizeHint(self) -> QSize:
        return QSize(max(54, self.fontMetrics().horizontalAdvance(self.text()) + 22), 38)

    def paintEvent(self, event: QPaintEvent) -> None:
        c, box = colours(), QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            ground = c.selected if self.isChecked() else c.raised if self.underMouse() else c.panel
            painter.setPen(QColor(c.accent if self.hasFocus() else ground))
            painter.setBrush(QColor(ground))
            painter.drawRoundedRect(box, 7, 7)
            ink = c.text if self.isEnabled() else c.faint
            title, time = box.adjusted(0, 3, 0, -16), box.adjusted(0, 19, 0, -3)
            draw_text(painter, title, self.text(), ink, 12, CENTRE, self.isChecked())
            draw_text(painter, time, self.time, c.muted, 11, CENTRE)
            if self.status is not Status.OK:
                dot = box.center().x() + self.fontMetrics().horizontalAdvance(self.text()) / 2 + 6
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(c.of_status(self.status)))
                painter.drawEllipse(QPointF(dot, box.top() + 12), 3, 3)


class StageBar(QFrame):
    def __init__(self, state: AppState, viewing: Viewing) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._document, self._viewing = state.document, viewing
        self.buttons = {name: StageButton(step.title) for name, step in STEPS.items()}
        for name, stage in self.buttons.items():
            stage.clicked.connect(partial(self._choose, name))
            stage.setToolTip(f"{STEPS[name].caption}  (← and → step through the stages)")
        self.left_numbers, self.numbers = ElidedLabel(role="small"), ElidedLabel(role="small")
        numbers = row(spacing=16)
        for line in (self.left_numbers, self.numbers):
            line.setAlignment(CENTRE)
            numbers.addWidget(line, 1)
        action(self, "Earlier stage", partial(self.step, -1), "[")
        action(self, "Later stage", partial(self.step, 1), "]")
        stages = row(*self.buttons.values(), spacing=2)
        self.setLayout(column(stages, numbers, spacing=4, margins=(8, 6, 8, 6)))
        state.document.shown_changed.connect(self._refresh)
        self._viewing.changed.connect(self._refresh)
        self._viewing.comparing.changed.connect(self._refresh)
        self._refresh()

    def _choose(self, name: str, checked: bool = True) -> None:
        self._viewing.show_stage(name)

    def step(self, by: int) -> None:
        names = list(STEPS)
        self._choose(names[(names.index(self._viewing.look.stage) + by) % len(names)])

    def _refresh(self) -> None:
        opened, look = self._document.shown, self._viewing.look
        if opened is None:
            return
        analysis = opened.analysis
        shown = look.stage if analysis.registration else "raw"
        for name, stage in self.buttons.items():
            stage.time = time_of(opened, name)
            stage.status = overall_status(p for p in analysis.problems if step_of(p) == name)
            stage.setEnabled(analysis.registration is not None or name == "raw")
            stage.update()
        self.buttons[shown].setChecked(True)
        analyses = [side.analysis for side in self._viewing.sides] or [None, analysis]
        self.left_numbers.setVisible(is_pair := bool(self._viewing.sides))
        for line, each in zip((self.left_numbers, self.numbers), analyses, strict=True):
            phrases = numbers_of(each, shown, look.sweep_deg) if each else []
            line.setText((" · " if is_pair else "   ·   ").join(phrases))
            line.setToolTip("\n".join(phrases))


def step_of(problem: Problem) -> str:
    """Return the step on which a problem is best seen."""
    names = [name for name, step in STEPS.items() if problem.stage in step.stages]
    if names == list(PLANES):
        return next((plane for plane in PLANES if f" {plane} " in problem.message), PLANES[0])
    return names[0] if names else "keypoints"
