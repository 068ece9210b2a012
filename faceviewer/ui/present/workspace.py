"""Present: the stage, the bar under it, and the keys that step through the walk-through."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from PySide6.QtCore import Qt, QVariantAnimation
from PySide6.QtGui import QHideEvent, QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QMenu, QProgressBar, QStackedWidget, QToolButton, QWidget

from faceviewer.disturb import UNDISTURBED
from faceviewer.ui import dialogs
from faceviewer.ui.commands import ask_scans
from faceviewer.ui.icons import set_icon
from faceviewer.ui.pictures import picture_of
from faceviewer.ui.present.challenge import Challenge
from faceviewer.ui.present.recording import WIDTH_PIXELS, record
from faceviewer.ui.present.stage import Stage
from faceviewer.ui.present.story import Step, result_in_words
from faceviewer.ui.present.trial import Trial
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.picker import fill_gallery_menu
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.probe_state import ProbeState
from faceviewer.ui.recognise.waiting import Waiting
from faceviewer.ui.widgets import (
    STRETCH,
    ElidedLabel,
    Segments,
    action,
    button,
    column,
    frame,
    label,
    row,
    set_tone,
    tool_button,
)
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.ui.window import MainWindow

RECORD = "present: record"
BAR_HEIGHT = 56
FULL_SCREEN = Qt.WindowState.WindowFullScreen


class PresentWorkspace(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.shared(GalleryState)
        self._probes = bench.shared(ProbeState)
        self._show = QWidget()
        self.trial = Trial(bench, self)
        self.challenge = Challenge(self.trial, self._show)
        self.stage = Stage(bench, self.trial, self.challenge)
        self.waiting = Waiting(bench)
        self._motion = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._motion.valueChanged.connect(self._move)
        # The window cannot go full screen while it is still being shown.
        self._entrance = QVariantAnimation(self, startValue=0, endValue=1, duration=30)
        self._entrance.finished.connect(self._follow_waiting)
        self._was_waiting = True
        self._step = Step.SCAN
        self._played: object = None
        self._disturbance = self.trial.disturbance

        self._add_actions()
        self.steps = Segments({step.name: step.title for step in Step})
        self.steps.chosen.connect(lambda name: self.go_to(Step[name]))
        self._bars = QStackedWidget()
        self._bars.setFixedHeight(BAR_HEIGHT)
        self._bars.addWidget(self._presenter_bar())
        self._bars.addWidget(self._recording_bar())
        for part in self._bars.findChildren(QWidget):
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._show.setLayout(column(self.stage, self._bars, spacing=0))
        self._preview = label()
        self._preview.setParent(self._show)
        self._preview.setScaledContents(True)
        self._preview.hide()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.waiting)
        self._pages.addWidget(self._show)
        self.setLayout(row(frame(row(self._pages), "canvas")))

        self.trial.changed.connect(self._follow_trial)
        self._probes.changed.connect(self._refresh)
        self.waiting.changed.connect(self._follow_waiting)
        bench.names_switched.connect(self._follow_names)
        bench.jobs.changed.connect(self._show_progress)

    def pictures(self) -> dict[str, QWidget]:
        return {"This step": self.stage}

    def go_to(self, step: Step) -> None:
        """Show a step, and play its motion."""
        self._motion.stop()
        if Step.RESULT in (step, self._step) and step is not self._step:
            self.harder.setChecked(step is Step.RESULT)
        self._step, self._played = step, self._subject_of(step)
        self.steps.set_current(step.name)
        self.stage.show_moment(step, 0.0)
        self._refresh()
        self._motion.setDuration(step.motion_ms)
        self._motion.start()

    def set_full_screen(self, full: bool) -> None:
        window = self._window
        state = window.windowState()
        window.setWindowState(state | FULL_SCREEN if full else state & ~FULL_SCREEN)
        window.set_bare(full)
        set_icon(self.full_screen, "minimize" if full else "maximize")

    def save_animation(self, path: Path, width: int = WIDTH_PIXELS) -> None:
        """Record the steps as they stand, with any disturbance, and names hidden if they are."""
        stage, portraits = self.stage, self._bench.shared(Portraits)
        is_tested = self._probes.accuracy or self._probes.is_coming
        steps = [step for step in Step if step is not Step.ACCURACY or is_tested]
        size, scale = stage.size(), width / stage.width()
        recorded = self.trial.take and self.trial.take.opened, self._state.roster

        def capture(step: Step, share: float) -> QImage | None:
            if (self.trial.take and self.trial.take.opened, self._state.roster) != recorded:
                self._bench.jobs.cancel(RECORD)
                return None
            if self.trial.finding is None or portraits.is_busy or self._probes.is_coming:
                return None
            stage.show_moment(step, share)
            image = picture_of(stage, scale)
            self._preview.setGeometry(stage.geometry())
            self._preview.setPixmap(QPixmap.fromImage(image))
            return image if stage.size() == size else image.scaled(size * scale)

        def finish(news: str = "", trouble: str = "") -> None:
            self._set_recording(False)
            if news:
                self._bench.notify(news)
            if trouble:
                self._bench.report_error(trouble)

        self._bench.jobs.submit(
            RECORD,
            lambda job: record(job, capture, steps, path),
            lambda _: finish(f"Saved {path.name}."),
            title="Saving the animation",
            on_error=lambda why: finish(trouble=why),
            on_cancel=finish,
        )
        self._set_recording(True)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._window.banner.hide()  # old news is not for the audience
            self.trial.set_active(True)
            self._was_waiting = True
            self._entrance.start()
            self.go_to(self._step)
            self.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._bench.jobs.cancel(RECORD)
            self._entrance.stop()
            self._motion.stop()
            self.trial.set_active(False)
            self.set_full_screen(False)

    @property
    def _window(self) -> MainWindow:
        return cast("MainWindow", self.window())

    def _add_actions(self) -> None:
        add = partial(action, self._show)
        self.back = add("Back", partial(self._advance, -1), "Left PgUp Backspace", "chevron-left")
        self.next = add(
            "Next", partial(self._advance, 1), "Space Right PgDown Return", "chevron-right"
        )
        add("First step", lambda: self.go_to(Step.SCAN), "Home")
        self.harder = add("Make it harder", self._refresh, "C", "sliders-horizontal", checked=False)
        self.another = add("Another scan", self._open_another, "N", "shuffle")
        add("The scan before", partial(self._probes.step, -1), "P")
        hidden = self._bench.names_hidden
        self.hide_names = add("Hide names", self._switch_names, "H", "eye-off", checked=hidden)
        self.save = add("Save as an animation…", self._ask_animation, "Ctrl+S", "film")
        self.full_screen = add("Full screen", self._switch_full_screen, "F F5 F11", "maximize")
        action(self, "Leave full screen, or stop saving", self._escape, "Esc")

    def _presenter_bar(self) -> QWidget:
        self._menu = QMenu(self)
        self._menu.aboutToShow.connect(self._fill_menu)
        more = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        more.setToolTip("Another scan or gallery")
        more.setMenu(self._menu)
        set_icon(more, "ellipsis")
        named = [
            tool_button(command, True) for command in (self.harder, self.another, self.hide_names)
        ]
        rest = [tool_button(self.save), more, tool_button(self.full_screen)]
        stepping = (tool_button(self.back), self.steps, tool_button(self.next))
        hint = ElidedLabel("Press Space to go on", "small")
        bar = row(*stepping, 6, hint, *named, 6, *rest, spacing=6, margins=(24, 12, 24, 12))
        bar.setStretchFactor(hint, 1)
        return frame(bar)

    def _recording_bar(self) -> QWidget:
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(280)
        stop = button("Cancel", self._escape)
        return frame(
            row(STRETCH, label("Saving the animation"), self._progress, stop, STRETCH, spacing=14)
        )

    def _fill_menu(self) -> None:
        self._menu.clear()
        self._menu.addAction("Open a scan…", partial(ask_scans, self._bench))
        self._menu.addSeparator()
        fill_gallery_menu(self._menu, self._bench)

    def _advance(self, by: int) -> None:
        self.go_to(Step(max(self._step + by, 0) % len(Step)))

    def _open_another(self) -> None:
        if self._probes.files:
            self._probes.step(1)
        else:
            ask_scans(self._bench)

    def _move(self, share: float) -> None:
        self.stage.show_moment(self._step, share)

    def _escape(self) -> None:
        if self._bench.jobs.is_running(RECORD):
            self._bench.jobs.cancel(RECORD)
        else:
            self.set_full_screen(False)

    def _switch_full_screen(self) -> None:
        self.set_full_screen(not self.window().isFullScreen())

    def _switch_names(self) -> None:
        self._bench.set_names_hidden(self.hide_names.isChecked())

    def _follow_names(self) -> None:
        self.hide_names.setChecked(self._bench.names_hidden)
        self._refresh()

    def _subject_of(self, step: Step) -> object:
        """Return what a step's motion is about. It plays again when that arrives or changes."""
        take = self.trial.take
        return take and take.opened.path, step is Step.SEARCH and self.trial.finding is not None

    def _follow_trial(self) -> None:
        if self.trial.disturbance not in (self._disturbance, UNDISTURBED):
            self.harder.setChecked(True)
        self._disturbance = self.trial.disturbance
        is_new = self.trial.take and self._subject_of(self._step) != self._played
        if is_new and not self._bench.jobs.is_running(RECORD):
            self.go_to(self._step)
        else:
            self._refresh()

    def _follow_waiting(self) -> None:
        """Fill the screen once there is something to show, and not while the menus are needed."""
        is_entering = self._entrance.state() == QVariantAnimation.State.Running
        if self.isVisible() and not is_entering and self._was_waiting != self.waiting.needs_user:
            self._was_waiting = self.waiting.needs_user
            self.set_full_screen(not self._was_waiting)
        self._refresh()

    def _ask_animation(self) -> None:
        kinds = dialogs.file_filter("Animations", [".gif"])
        if path := dialogs.ask_new_file("Save the walk-through", "recognition.gif", kinds):
            self.save_animation(path)

    def _set_recording(self, recording: bool) -> None:
        self._motion.stop()
        self._bars.setCurrentIndex(recording)
        # The frames stand in for the live view, which would draw each of them twice more.
        self.stage.view.plotter.setHidden(recording)
        self.stage.view.setEnabled(not recording)
        self._preview.setVisible(recording)
        self._preview.clear()
        for command in self._show.actions():
            command.setEnabled(not recording)
        self.stage.show_moment(self._step, 1.0)
        self._refresh()

    def _show_progress(self) -> None:
        for job in self._bench.jobs.titled:
            if job.lane == RECORD:
                self._progress.setMaximum(max(job.total, 1))
                self._progress.setValue(job.done)

    def _refresh(self) -> None:
        is_ready = self.trial.take is not None and not self.waiting.needs_user
        is_recording = self._bench.jobs.is_running(RECORD)
        if is_recording and not is_ready:
            self._bench.jobs.cancel(RECORD)
        self._pages.setCurrentWidget(self._show if is_ready else self.waiting)
        is_offered = self.harder.isChecked() and self._step is not Step.ACCURACY
        self.challenge.setVisible(is_offered and not is_recording)
        result = result_in_words(self.trial, self._bench)
        self.challenge.result.setText("" if self._step is Step.RESULT else result.title)
        set_tone(self.challenge.result, result.tone)
        self.stage.refresh()
