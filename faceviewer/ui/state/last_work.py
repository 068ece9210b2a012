"""Keeps writing down what is open, so that the next start reopens it, even after a crash."""

from __future__ import annotations

import threading
import time
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.core.problems import Status
from faceviewer.core.project import Project
from faceviewer.storage import last_work
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.project import ProjectState

POLL_MS = 500
SETTLED_S = 20.0  # a window that has answered for this long has started well, however busy it is


class LastWork(QObject):
    """Does nothing until it is started, as it is for a user's window but not a screenshot's.

    Attributes
    ----------
    set_aside : Project or None
        The last work, if this start did not reopen it. The demo does not replace it.
    """

    def __init__(self, state: AppState, project: ProjectState) -> None:
        super().__init__(state)
        self._state, self._project = state, project
        self.set_aside: Project | None = None
        self._kept: tuple[Project, object] | None = None
        self._wanted: Project | None = None
        self._writing = threading.Lock()
        self._is_erased = self._has_failed = self._is_settled = False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        state.erased.connect(self._forget_scans)

    @property
    def is_wanted(self) -> bool:
        return bool(self._state.preferences.get("reopens", True))

    def set_wanted(self, wanted: bool) -> None:
        self._state.preferences.set("reopens", wanted)
        self._state.preferences.save()
        if not wanted:
            with self._writing:
                self._wanted = self._kept = self.set_aside = None
                last_work.forget_last_work()

    def start(self, set_aside: Project | None = None) -> None:
        self.set_aside, self._started_s = set_aside, time.monotonic()
        self._first_settings = self._state.document.settings
        self._timer.start()

    def reopen(self) -> None:
        if project := self.set_aside:
            self.set_aside = None
            self._project.replace_work(project)

    def close(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._take_down()
            self._settle()
            with suppress(FaceviewerError):
                self._write()

    def _poll(self) -> None:
        jobs = self._state.jobs
        if jobs.idle or time.monotonic() > self._started_s + SETTLED_S:
            self._settle()
        if self._take_down():
            jobs.submit("last work", lambda _: self._write(), on_error=self._warn)

    def _settle(self) -> None:
        if not self._is_settled and not self._is_held_back():
            self._is_settled = True
            last_work.note_good_start()

    def _is_held_back(self) -> bool:
        """Whether work was set aside, and the user has begun no other."""
        project = self._project.project
        is_untouched = project.settings == self._first_settings and not project.file
        return bool(self.set_aside) and is_untouched and all(map(is_synthetic, project.paths))

    def _take_down(self) -> bool:
        """Tell whether there is something new to write."""
        project = self._project.project
        if self._is_erased:
            project = last_work.without_scans(project)
        if (project, project.file) == self._kept or not self.is_wanted or self._is_held_back():
            return False
        self._kept, self._wanted = (project, project.file), project
        return True

    def _write(self) -> None:
        with self._writing:  # whoever comes last writes the newest
            if project := self._wanted:
                last_work.save_last_work(project)

    def _forget_scans(self) -> None:
        self._is_erased = True
        self.set_aside = self.set_aside and last_work.without_scans(self.set_aside)
        self._kept = None  # a write under way may undo the removal's own forgetting

    def _warn(self, message: str) -> None:
        if not self._has_failed:
            self._has_failed = True
            self._state.notify(f"The next start cannot reopen this work. {message}", Status.WARNING)
