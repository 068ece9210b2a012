"""What the window says of the live camera, and its controls."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from faceviewer.core.frames import SIMULATED
from faceviewer.pipeline.live import Hint
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.controls import Glyph
from faceviewer.ui.widgets.coverage import CoverageMap
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, set_tone
from faceviewer.ui.widgets.words import frames_in_words

SIMULATED_TITLE = "Simulated camera (synthetic people)"


class CameraMenu(QMenu):
    """Starts a camera in Inspect. Each RealSense is listed by name once several are found."""

    def __init__(self, state: AppState, owner: QWidget) -> None:
        super().__init__("Camera", owner)
        self._state = state
        self.real = self.addAction("RealSense", partial(state.open_camera, ""))
        self.simulated = self.addAction(SIMULATED_TITLE, partial(state.open_camera, SIMULATED))
        self.addSeparator()
        self.stop = self.addAction("Stop the camera", state.camera.close)
        self.aboutToShow.connect(self._refresh)

    def _refresh(self) -> None:
        def work(job: Job) -> list[str]:
            from faceviewer.datasets.cameras import list_cameras

            return [name for name in list_cameras() if name != SIMULATED]

        self.stop.setEnabled(self._state.camera.is_open)
        self._state.jobs.submit("list cameras", work, self._list)

    def _list(self, names: list[str]) -> None:
        for old in self.actions()[: self.actions().index(self.real)]:
            self.removeAction(old)
            old.deleteLater()
        self.real.setVisible(len(names) < 2)
        for name in names if len(names) > 1 else ():
            start = partial(self._state.open_camera, name)
            self.insertAction(self.real, self.addAction(name.replace("&", "&&"), start))


class CameraLight(QFrame):
    """Says that the camera is on, and whether anything is saved. It hides while there is none."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._camera = state.camera
        self.text = label(role="strong")
        self.setLayout(row(self.text))
        self._camera.changed.connect(self._refresh)
        self._camera.moved.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        camera = self._camera
        self.setHidden(not camera.is_open)
        if camera.recording:
            text, tone = f"● Recording: {frames_in_words(camera.recording.count)} saved", "failed"
        elif camera.is_on:
            text, tone = "● Camera on. Nothing is saved", "ok"
        else:
            text, tone = "The camera is off", "warning"
        self.text.setText(text)
        set_tone(self.text, tone)


class HintBanner(QFrame):
    """Tells the person before the camera what to do. It hides while there is nothing to say."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "banner")
        self._camera = state.camera
        self.text = label(role="title")
        self.setLayout(row(Glyph("scan-face", "accent", 20), self.text, margins=(14, 7, 16, 7)))
        self.hide()
        self._camera.changed.connect(self._refresh)
        self._camera.moved.connect(self._refresh)

    def _refresh(self) -> None:
        sight = self._camera.sight if self._camera.is_on else None
        hint = sight.moment.hint if sight else Hint.NONE
        self.text.setText(hint.value)
        self.setVisible(hint is not Hint.NONE)


class CoverageView(QWidget):
    """The picture of what has been fused, over its figures."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._camera = state.camera
        self.map, self.share, self.frames = CoverageMap(), label(role="title"), label(role="small")
        for line in (self.share, self.frames):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = column(self.map, 6, self.share, self.frames, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._camera.changed.connect(self._refresh)
        self._camera.moved.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        sitting, sight = self._camera.sitting, self._camera.sight
        self.map.show_covered(sitting.covered if sitting else None)
        self.share.setText(f"{sitting.coverage:.0%} of the face seen" if sitting else "No face yet")
        whose = "" if sight and sight.moment is sitting else ", of the last person seen"
        self.frames.setText(f"{frames_in_words(sitting.frames)} fused{whose}" if sitting else "")


class CameraPanel(QWidget):
    """The scan so far, and what can be done with the camera."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._camera = state, (camera := state.camera)
        self.title, self.light = label(role="title", wrap=True), CameraLight(state)
        self.trouble = label(role="small", wrap=True)
        set_tone(self.trouble, "failed")
        self.coverage = CoverageView(state)
        tip = "Stop the camera, and open the fused scan to match, export or enrol it  (Ctrl+K)"
        self.keep = button("Keep this scan", camera.keep, "check", tip, primary=True)
        self.restart = button("Start again", camera.restart, "rotate-ccw", "Forget what was fused")
        self.record = button("", self._record, tip="Save the frames as a clip  (Ctrl+R)")
        self.retry = button("Try again", lambda: camera.start(camera.name))
        self.stop = button("", camera.close, tip="Forget this scan")
        self.stranger = button("Someone else", camera.show_stranger, "shuffle", "They step in")
        self.nobody = button("Everyone leaves", partial(camera.show_person, None), "user-x")
        heading = label("Synthetic people", "heading")
        self._stage = frame(column(4, heading, row(self.stranger, self.nobody), spacing=6))
        action(self, "Keep the camera's scan", self.keep.click, "Ctrl+K")
        action(self, "Record, or stop", self.record.click, "Ctrl+R")
        page = column(
            column(self.title, self.light, self.trouble, spacing=3),
            row(self.coverage, margins=(0, 6, 0, 6)),
            row(self.keep, self.restart),
            row(self.record, self.retry, self.stop),
            self._stage,
            STRETCH,
            margins=14,
        )
        page.setStretch(1, 20)
        self.coverage.setMaximumHeight(310)
        self.setLayout(page)
        for signal in (camera.changed, camera.moved):
            signal.connect(self._refresh)
        self._refresh()

    def _record(self) -> None:
        if self._camera.recording:
            self._camera.stop_recording()
        elif folder := dialogs.ask_folder("Record a clip into"):
            self._camera.record(folder)

    def _refresh(self) -> None:
        camera = self._camera
        self.title.setText(camera.source.name if camera.source else "Camera")
        self.trouble.setText(camera.error)
        self.trouble.setVisible(bool(camera.error))
        self.keep.setEnabled(camera.sitting is not None)
        self.restart.setEnabled(camera.is_on and camera.sitting is not None)
        self.record.setText("Stop recording" if camera.recording else "Record…")
        self.record.setEnabled(camera.is_on and camera.sight is not None)
        self.record.setVisible(not camera.error)
        self.retry.setVisible(bool(camera.error))
        self.stop.setText("Discard" if camera.error else "Stop the camera")
        self._stage.setVisible(camera.is_on and camera.is_simulated)
