"""Present: the stage, the bar under it, and the keys that step through the walk-through."""

from __future__ import annotations

from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, QVariantAnimation
from PySide6.QtGui import QHideEvent, QImage, QPixmap, QShowEvent
from PySide6.QtWidgets import QMenu, QProgressBar, QStackedWidget, QToolButton, QWidget

from faceviewer.analysis.disturb import UNDISTURBED
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import ask_scans
from faceviewer.ui.panels.picker import fill_gallery_menu
from faceviewer.ui.panels.pictures import picture_of
from faceviewer.ui.panels.waiting import Waiting
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, Segments
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, set_tone, tool_button
from faceviewer.ui.workspaces.present.challenge import Challenge
from faceviewer.ui.workspaces.present.live_page import LivePage
from faceviewer.ui.workspaces.present.recording import WIDTH_PIXELS, record
from faceviewer.ui.workspaces.present.slide import Slide
from faceviewer.ui.workspaces.present.story import Step, result_in_words
from faceviewer.ui.workspaces.present.trial import Trial

RECORD = "present: record"
BAR_HEIGHT = 56
PREVIEW_EVERY_MS = 500  # showing a frame takes about as long as making one


class PresentWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._gallery = state, state.gallery
        self._show = QWidget()
        self.trial = Trial(state, self)
        self.challenge = Challenge(self.trial, self._show)
        self.stage = Slide(state, self.trial, self.challenge)
        self.waiting = Waiting(state)
        self._motion = QVariantAnimation(self, startValue=0.0, endValue=1.0)
        self._motion.valueChanged.connect(self._move)
        # The window cannot go full screen while it is still being shown.
        self._entrance = QVariantAnimation(self, startValue=0, endValue=1, duration=30)
        self._entrance.finished.connect(self._follow_waiting)
        self._was_waiting = True
        self.is_live = False
        self._step = Step.SCAN
        self._played: object = None
        self._challenged = self.trial.disturbance, self.trial.likeness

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
        self._preview_rest = QTimer(self, singleShot=True, interval=PREVIEW_EVERY_MS)
        self._pages = QStackedWidget()
        self._lobby = frame(column(self.waiting, self._lobby_bar(), spacing=0))
        self._pages.addWidget(self._lobby)
        self._pages.addWidget(self._show)
        self.setLayout(row(frame(row(self._pages), "canvas")))

        self.stage.save_page.clicked.connect(self._ask_summary)
        self.trial.changed.connect(self._follow_trial)
        self._gallery.tested.connect(self._refresh)
        self.waiting.changed.connect(self._follow_waiting)
        state.names_switched.connect(self._follow_names)
        state.jobs.changed.connect(self._show_progress)
        state.camera.changed.connect(self._follow_camera)

    @cached_property
    def live(self) -> LivePage:
        """Made when first needed, so that Present opens sooner."""
        page = LivePage(self._state, self.hide_names, self.full_screen)
        page.back.triggered.connect(lambda: self.set_live(False))
        self._pages.addWidget(page)
        return page

    def pictures(self) -> dict[str, QWidget]:
        return {} if self.is_live else {"This step": self.stage}

    def set_live(self, is_live: bool) -> None:
        """Go to the live page and start a camera, or go back and stop it."""
        self._state.jobs.cancel(RECORD)
        self.is_live = is_live
        self.scan_me.setEnabled(not is_live)
        self._motion.stop()
        self.trial.set_active(not is_live)
        if not is_live:
            self._state.camera.close()
            self.go_to(self._step)
        elif not self._state.camera.is_on:
            self.live.start_camera()
        self._follow_waiting()
        self.setFocus()

    def go_to(self, step: Step) -> None:
        """Show a step, and play its motion."""
        self._motion.stop()
        if Step.RESULT in (step, self._step) and step is not self._step:
            self.harder.setChecked(step is Step.RESULT)
        self._step, self._played = step, self._subject_of(step)
        if step is Step.SUMMARY:
            self.trial.ask_for_summary()
        self.steps.set_current(step.name)
        self.stage.show_moment(step, 0.0)
        self._refresh()
        self._motion.setDuration(step.motion_ms)
        self._motion.start()

    def set_full_screen(self, full: bool) -> None:
        self._state.full_screen_requested.emit(full)
        set_icon(self.full_screen, "minimize" if full else "maximize")

    def save_animation(self, path: Path, width: int = WIDTH_PIXELS) -> None:
        """Record the steps as they stand, with any disturbance, and names hidden if they are."""
        stage, portraits = self.stage, self._state.portraits
        is_tested = self._gallery.accuracy.value or self._gallery.is_testing
        steps = [step for step in Step if step is not Step.ACCURACY or is_tested]
        self.trial.ask_for_summary()
        size, scale = stage.size(), width / stage.width()
        recorded = self._state.document.current, self._gallery.roster

        def capture(step: Step, share: float) -> QImage | None:
            if (self._state.document.current, self._gallery.roster) != recorded:
                self._state.jobs.cancel(RECORD)
                return None
            if self.trial.finding is None or portraits.is_busy or self._gallery.is_testing:
                return None
            if step is Step.SUMMARY and self.trial.summary.is_running:
                return None
            stage.show_moment(step, share)
            image = picture_of(stage, scale)
            if not self._preview_rest.isActive():
                self._preview_rest.start()
                self._preview.setGeometry(stage.geometry())
                self._preview.setPixmap(QPixmap.fromImage(image))
            return image if stage.size() == size else image.scaled(size * scale)

        def finish(news: str = "", trouble: str = "") -> None:
            self._set_recording(False)
            if news:
                self._state.notify(news)
            if trouble:
                self._state.report_error(trouble)

        self._state.jobs.submit(
            RECORD,
            lambda job: record(job, capture, steps, path),
            lambda _: finish(f"Saved {path.name}."),
            title="Saving the animation",
            on_error=lambda why: finish(trouble=why),
            on_cancel=finish,
        )
        self._set_recording(True)

    def save_summary(self, path: Path) -> None:
        """Write the closing page as it stands."""
        if (summary := self.trial.summary.value) is None:
            return

        def write(_: object) -> None:
            from faceviewer.evaluation.summary_page import write_summary  # matplotlib is slow

            write_summary(summary, path, overwrite=True)

        saved = self._state.unless_hidden(f"Saved {path.name}.", "Saved the page.")
        self._state.jobs.submit(
            "present: page", write, lambda _: self._state.notify(saved), title="Saving the page"
        )

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._state.notify("")  # old news is not for the audience
            self._was_waiting = True
            self._entrance.start()
            # Full screen hides the status bar, so only the live page can own up to a camera.
            if self._state.camera.is_on:
                self.set_live(True)
            else:
                self.trial.set_active(not self.is_live)
                self.go_to(self._step)
                self.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._state.jobs.cancel(RECORD)
            self._entrance.stop()
            self._motion.stop()
            self.trial.set_active(False)
            self.set_full_screen(False)

    def _add_actions(self) -> None:
        add = partial(action, self._show)
        self.back = add("Back", partial(self._advance, -1), "Left PgUp Backspace", "chevron-left")
        self.next = add(
            "Next", partial(self._advance, 1), "Space Right PgDown Return", "chevron-right"
        )
        add("First step", lambda: self.go_to(Step.SCAN), "Home")
        self.harder = add("Make it harder", self._refresh, "C", "sliders-horizontal", checked=False)
        self.another = add("Another scan", self._open_another, "N", "shuffle")
        add("The scan before", partial(self._gallery.step_probe, -1), "P")
        hidden = self._state.names_hidden
        self.save = add("Save as an animation…", self._ask_animation, "Ctrl+S", "film")
        add = partial(action, self)
        tip = "Enrol a visitor from a camera, and recognise them live"
        self.scan_me = add("Scan me now", partial(self.set_live, True), "S", "camera", tip)
        self.hide_names = add("Hide names", self._switch_names, "H", "eye-off", checked=hidden)
        self.full_screen = add("Full screen", self._switch_full_screen, "F F5 F11", "maximize")
        self._show.addActions([self.scan_me, self.hide_names, self.full_screen])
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
        hint = ElidedLabel("Space: next", "small")
        live = self._live_button()
        bar = row(*stepping, 6, hint, live, *named, 6, *rest, spacing=6, margins=(24, 12, 24, 12))
        bar.setStretchFactor(hint, 1)
        return frame(bar)

    def _lobby_bar(self) -> QWidget:
        note = label("A camera needs no gallery and no scan", "muted")
        return frame(row(STRETCH, note, self._live_button(), spacing=14, margins=(24, 12, 24, 12)))

    def _live_button(self) -> QWidget:
        command = self.scan_me
        return button(command.text(), command.trigger, "camera", command.toolTip(), primary=True)

    def _recording_bar(self) -> QWidget:
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedWidth(280)
        stop = button("Cancel", self._escape)
        return frame(
            row(STRETCH, label("Saving the animation"), self._progress, stop, STRETCH, spacing=14)
        )

    def _fill_menu(self) -> None:
        self._menu.clear()
        self._menu.addAction("Open a scan…", partial(ask_scans, self._state))
        self._menu.addSeparator()
        fill_gallery_menu(self._menu, self._state)

    def _advance(self, by: int) -> None:
        self.go_to(Step(max(self._step + by, 0) % len(Step)))

    def _open_another(self) -> None:
        if self._gallery.probe_files:
            self._gallery.step_probe(1)
        else:
            ask_scans(self._state)

    def _move(self, share: float) -> None:
        self.stage.show_moment(self._step, share)

    def _escape(self) -> None:
        if self._state.jobs.is_running(RECORD):
            self._state.jobs.cancel(RECORD)
        elif not (self.is_live and self.live.desk.escape()):
            self.set_full_screen(False)

    def _follow_camera(self) -> None:
        if self.isVisible() and self._state.camera.is_on and not self.is_live:
            self.set_live(True)

    def _switch_full_screen(self) -> None:
        self.set_full_screen(not self.window().isFullScreen())

    def _switch_names(self) -> None:
        self._state.set_names_hidden(self.hide_names.isChecked())

    def _follow_names(self) -> None:
        self.hide_names.setChecked(self._state.names_hidden)
        self._refresh()

    def _subject_of(self, step: Step) -> object:
        """Return what a step's motion is about. It plays again when that arrives or changes."""
        take = self.trial.take
        return take and take.opened.path, step is Step.SEARCH and self.trial.finding is not None

    def _follow_trial(self) -> None:
        challenged = self.trial.disturbance, self.trial.likeness
        if challenged not in (self._challenged, (UNDISTURBED, None)):
            self.harder.setChecked(True)
        self._challenged = challenged
        is_new = self.trial.take and self._subject_of(self._step) != self._played
        if is_new and not self._state.jobs.is_running(RECORD):
            self.go_to(self._step)
        else:
            self._refresh()

    def _follow_waiting(self) -> None:
        """Fill the screen once there is something to show, and not while the menus are needed."""
        is_entering = self._entrance.state() == QVariantAnimation.State.Running
        is_waiting = self.waiting.needs_user and not self.is_live
        if self.isVisible() and not is_entering and self._was_waiting != is_waiting:
            self._was_waiting = is_waiting
            self.set_full_screen(not self._was_waiting)
        self._refresh()

    def _ask_animation(self) -> None:
        kinds = dialogs.file_filter("Animations", [".gif"])
        if path := dialogs.ask_new_file("Save the walk-through", "recognition.gif", kinds):
            self.save_animation(path)

    def _ask_summary(self) -> None:
        kinds = dialogs.file_filter("PDF", [".pdf"])
        if path := dialogs.ask_new_file("Save the closing page", "summary.pdf", kinds):
            self.save_summary(path)

    def _set_recording(self, recording: bool) -> None:
        self._motion.stop()
        self._bars.setCurrentIndex(recording)
        # The frames stand in for the live view, which would draw each of them twice more.
        self.stage.view.plotter.setHidden(recording)
        self.stage.view.setEnabled(not recording)
        self._preview.setVisible(recording)
        self._preview.clear()
        self.stage.save_page.setEnabled(not recording)
        for command in self._show.actions():
            command.setEnabled(not recording)
        self.stage.show_moment(self._step, 1.0)
        self._refresh()

    def _show_progress(self) -> None:
        for job in self._state.jobs.titled:
            if job.lane == RECORD:
                self._progress.setMaximum(max(job.total, 1))
                self._progress.setValue(job.done)

    def _refresh(self) -> None:
        is_ready = self.trial.take is not None and not self.waiting.needs_user
        is_recording = self._state.jobs.is_running(RECORD)
        if is_recording and not is_ready:
            self._state.jobs.cancel(RECORD)
        page = self._show if is_ready else self._lobby
        self._pages.setCurrentWidget(self.live if self.is_live else page)
        is_offered = self.harder.isChecked() and self._step.shows_scan
        self.challenge.setVisible(is_offered and not is_recording)
        result = result_in_words(self.trial, self._state)
        self.challenge.result.setText("" if self._step is Step.RESULT else result.title)
        set_tone(self.challenge.result, result.tone)
        self.stage.refresh()
