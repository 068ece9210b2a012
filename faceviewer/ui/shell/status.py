"""How the window reports: progress along the bottom, and messages over the top."""

from __future__ import annotations

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QStatusBar, QWidget

from faceviewer.core.problems import Status
from faceviewer.ui.panels.live import CameraLight
from faceviewer.ui.shell.work_notes import WorkNotes
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.controls import ElidedLabel, Glyph
from faceviewer.ui.widgets.icons import STATUS_ICONS
from faceviewer.ui.widgets.layout import frame, row
from faceviewer.ui.widgets.makers import action, label, tool_button

HINT = "F1 lists the mouse and keys"
QUIET_MS = 200  # quicker work would only flicker
GOOD_NEWS_MS = 5000
DISCREET_TROUBLE = "Something needs attention. Show names (Ctrl+H) to read it."


class StatusBar(QStatusBar):
    def __init__(self, state: AppState, notes: WorkNotes) -> None:
        super().__init__()
        self._jobs = state.jobs
        self.readout = ElidedLabel(role="small")
        self.task = label(role="small")
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(140)
        self.cancel = tool_button(action(self, "Cancel", self._cancel, icon="x"))
        self.cancel.setFixedSize(22, 22)
        self.progress = frame(row(self.task, self.bar, self.cancel))
        self.progress.hide()
        self.addWidget(self.readout, 1)
        self.addPermanentWidget(self.progress)
        self.notes = notes
        self.addPermanentWidget(notes)
        self.camera = CameraLight(state)
        self.addPermanentWidget(self.camera)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(10, 0, 6, 0)
        self.setFixedHeight(28)
        self._quiet = QTimer(self, singleShot=True, interval=QUIET_MS)
        self._quiet.timeout.connect(self.progress.show)
        state.readout_changed.connect(self._read_out)
        # Queued, as the bar repaints at once when set, and a job may be asked for while painting.
        state.jobs.changed.connect(self._refresh, Qt.ConnectionType.QueuedConnection)

    def _read_out(self, text: str) -> None:
        self.readout.setText(text or HINT)

    def _shown_job(self) -> Job | None:
        return next(reversed(self._jobs.titled), None)

    def _refresh(self) -> None:
        job = self._shown_job()
        if job is None:
            self._quiet.stop()
            self.progress.hide()
            return
        self.task.setText(job.title + (f"  {job.done:,} of {job.total:,}" if job.total else "…"))
        self.bar.setMaximum(max(job.total, 1))
        self.bar.setValue(job.done)
        self.bar.setVisible(job.total > 0)
        if self.progress.isHidden() and not self._quiet.isActive():
            self._quiet.start()

    def _cancel(self) -> None:
        if job := self._shown_job():
            self._jobs.cancel(job.lane)


class Banner(QFrame):
    """A message that floats over the window without blocking it."""

    def __init__(self, state: AppState, window: QWidget) -> None:
        super().__init__(window)
        self.setProperty("role", "banner")
        self._state = state
        self.message, self.status, self._may_name = "", Status.OK, True
        self._glyph = Glyph("info", size=18)
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        dismiss = tool_button(action(self, "Dismiss", self.hide, icon="x"))
        layout = row(self._glyph, self.text, dismiss, spacing=10, margins=(14, 10, 8, 10))
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self._fade = QTimer(self, singleShot=True, interval=GOOD_NEWS_MS)
        self._fade.timeout.connect(self.hide)
        self.hide()
        state.notified.connect(self.announce)
        state.names_switched.connect(self._word)

    def announce(self, text: str, status: Status, may_name: bool = True) -> None:
        self.message, self.status, self._may_name = text, Status(status), may_name
        self._glyph.set_icon(STATUS_ICONS[self.status], self.status.value)
        self._fade.stop()
        if self.status is Status.OK:
            self._fade.start()
        self.setVisible(bool(text))
        self._word()
        self.raise_()

    def _word(self) -> None:
        """Messages quote paths, and paths name people."""
        discreet = "Done." if self.status is Status.OK else DISCREET_TROUBLE
        self.text.setText(discreet if self._state.names_hidden and self._may_name else self.message)
        self.place()

    def place(self) -> None:
        window = self.window()
        width = min(self.text.fontMetrics().size(0, self.text.text()).width() + 100, 680)
        height = self.heightForWidth(width)
        self.setGeometry(
            (window.width() - width) // 2, window.height() - height - 48, width, height
        )
