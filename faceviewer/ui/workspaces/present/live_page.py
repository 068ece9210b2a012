"""Scan me now: the verdict on the left, the moving face, and the visitors on the right."""

from __future__ import annotations

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QWidget

from faceviewer.core.frames import SIMULATED
from faceviewer.core.geometry import apply, rigid
from faceviewer.ui.panels.live import SIMULATED_TITLE, CameraLight, CoverageView
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.camera import Sight
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.scene import PIVOT_MM, Scene
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.controls import EmptyState
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, set_tone, tool_button
from faceviewer.ui.widgets.theme import colours, font, rgb_of, theme
from faceviewer.ui.workspaces.present.cues import Cues
from faceviewer.ui.workspaces.present.desk import Desk
from faceviewer.ui.workspaces.present.evidence_plot import EvidencePlot
from faceviewer.ui.workspaces.present.live_story import scope_in_words, verdict_in_words
from faceviewer.ui.workspaces.present.slide import (
    BODY_PIXELS,
    DESIGN_HEIGHT,
    DESIGN_WIDTH,
    LONG_TITLE_PIXELS,
    MARGIN,
    TITLE_PIXELS,
    WORDS_WIDTH,
    Fade,
)

HEAD = Camera(y_mm=10, reach_mm=135)
DESK_WIDTH, PLOT_HEIGHT, COVERAGE_HEIGHT, HINT_HEIGHT = 290, 250, 190, 76
SPARING_S = 0.25
LONG_TITLE, LONG_BODY, LONG_BODY_PIXELS = 14, 110, 17


class LivePage(QWidget):
    """`switches` are the workspace's, for the end of the bar."""

    def __init__(self, state: AppState, *switches: QAction) -> None:
        super().__init__()
        self._state, self._camera, self._visitors = state, state.camera, state.visitors
        self._trouble, self._unit = "", 1.0
        self._drawn: Sight | None = None
        self.title, self.body = label(wrap=True), label(role="muted", wrap=True)
        self.plot, self.footnote = EvidencePlot(), label(role="muted", wrap=True)
        self.footnote.setAlignment(Qt.AlignmentFlag.AlignBottom)
        self._words = frame(column(self.title, self.body, STRETCH, self.plot, self.footnote))

        self.view, self.hint = Viewport(), label(wrap=True)
        self.view.set_camera(HEAD)
        self.view.setEnabled(False)  # a stray drag would lose the face
        self._fade = Fade()
        self._fade.setParent(self.view)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        set_tone(self.hint, "accent")
        self.simulate = button(SIMULATED_TITLE, partial(self.start_camera, SIMULATED), primary=True)
        self.retry = button("RealSense", self.start_camera, tip="Look for a RealSense again")
        self.offer = EmptyState("camera", "", "", self.simulate, self.retry)
        self._face = frame(column(self.view, self.hint, spacing=0))
        self._middle = QStackedWidget()
        self._middle.addWidget(self.offer)
        self._middle.addWidget(self._face)

        self.coverage, self.desk = CoverageView(state), Desk(state)
        self._side = frame(column(self.coverage, self.desk, spacing=12))
        self._columns = row(self._words, self._middle, self._side, spacing=12)
        self._columns.setStretch(1, 1)
        stage = frame(self._columns)
        stage.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stage = stage

        tip = "Stop the camera, and go back. The visitors are kept"
        self.back = action(self, "Walk-through", None, "S", "chevron-left", tip)
        self.cues = Cues(state, self)
        ends = [tool_button(switch, switch.isCheckable()) for switch in switches]
        parts = tool_button(self.back, True), CameraLight(state), STRETCH, self.cues, 12, *ends
        bar = frame(row(*parts, margins=(24, 12, 24, 12)))
        for part in bar.findChildren(QWidget):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = column(stage, bar, spacing=0)
        layout.setStretch(0, 1)
        self.setLayout(layout)

        theme().changed.connect(self._arrange)  # a new style sheet undoes the fonts
        self._camera.notified.connect(self._note_trouble)
        for signal in (self._visitors.changed, state.names_switched, state.gallery.changed):
            signal.connect(self._refresh)

    def start_camera(self, name: str = "") -> None:
        self._camera.close()  # so that a lost camera's last frame is not taken for a new one
        self._trouble = ""
        self._camera.start(name)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._visitors.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._visitors.set_active(False)
            self._draw(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        unit = min(self._stage.width() / DESIGN_WIDTH, self._stage.height() / DESIGN_HEIGHT)
        self._unit = unit
        self._columns.setContentsMargins(*(round(side * unit) for side in (MARGIN, 28, 24, 6)))
        self._words.setContentsMargins(0, round(50 * unit), 0, 0)
        self._words.setFixedWidth(round(WORDS_WIDTH * unit))
        self._side.setFixedWidth(max(round(DESK_WIDTH * unit), 220))
        self.plot.setFixedHeight(round(PLOT_HEIGHT * unit))
        self.plot.text_pixels = max(9, round(16 * unit))
        self.coverage.setFixedHeight(round(COVERAGE_HEIGHT * unit))
        self.hint.setFixedHeight(round(HINT_HEIGHT * unit))
        self.footnote.setMinimumHeight(round(84 * unit))  # so that the plot stays in place
        self._set_font(self.hint, 26, bold=True)
        for part in (self.footnote, *self.desk.findChildren(QWidget)):
            self._set_font(part, 15 if part is self.footnote else 16)
        self._refresh()

    def _set_font(self, part: QWidget, pixels: int, bold: bool = False) -> None:
        part.setFont(font(max(11, round(pixels * self._unit)), bold))

    def _note_trouble(self, text: str) -> None:
        """A camera that cannot start closes at once, and its error goes with it."""
        self._trouble = self._camera.error or self._trouble
        if self.isVisible() and text == self._trouble:
            self._state.notify("")  # the page says it

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        camera, words = self._camera, verdict_in_words(self._state)
        self.title.setText(words.title)
        set_tone(self.title, words.tone)
        self.body.setText(words.body)
        is_long = len(words.title) > LONG_TITLE
        self._set_font(self.title, LONG_TITLE_PIXELS if is_long else TITLE_PIXELS, bold=True)
        self._set_font(self.body, LONG_BODY_PIXELS if len(words.body) > LONG_BODY else BODY_PIXELS)
        self.plot.show_readings(self._visitors.readings)
        self.footnote.setText(scope_in_words(self._state))

        sight = camera.sight if camera.is_on else None
        self._trouble = "" if sight else self._trouble
        off = "No camera" if self._trouble else "The camera is off"
        self.offer.title.setText("Starting the camera…" if camera.is_on else off)
        self.offer.text.setText(self._trouble)
        for choice in (self.simulate, self.retry):
            choice.setHidden(camera.is_on)
        self._middle.setCurrentWidget(self._face if sight else self.offer)
        self.hint.setText(sight.moment.hint.value if sight else "")
        self._draw(sight)

    def _draw(self, sight: Sight | None) -> None:
        self.view.set_streaming(sight is not None)
        self._fade.setGeometry(self.view.rect())
        if sight is not self._drawn and not self._can_wait(sight):
            self._drawn = sight
            self.view.show_scenes([_scene_of(sight) if sight else None])

    def _can_wait(self, sight: Sight | None) -> bool:
        """Until the first answer, the tracker and the search need the machine more."""
        if not (sight and self._drawn and self._visitors.is_expecting):
            return False
        now, last = sight.moment.tracked, self._drawn.moment.tracked
        return now.person == last.person and 0 < now.time_s - last.time_s < SPARING_S


def _scene_of(sight: Sight) -> Scene:
    """As the camera sees it, with any face in the middle."""
    transform = sight.moment.tracked.transform
    if transform is None:
        count = sight.surface.still.sources.max(initial=0) + 1
        grey = np.full((count, 3), rgb_of(colours().faint), np.uint8)
        return Scene(sight.surface, sight.surface.framing, rgb=grey)
    pose = rigid(np.eye(3), apply(np.linalg.inv(transform), PIVOT_MM))
    pose[:3, 3] += PIVOT_MM
    return Scene(sight.surface, pose)
