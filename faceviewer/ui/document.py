"""The open scan, the settings and the corrections, with undo."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from faceviewer.correction_store import load_corrections, save_corrections
from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.errors import FaceviewerError
from faceviewer.settings import Settings
from faceviewer.ui.head_start import HeadStart
from faceviewer.ui.jobs import Job, Jobs
from faceviewer.ui.loading import OpenScan, load_scan, stamp_of

SAVE_DELAY_MS = 200
LINGER_S = 0.025


@dataclass(frozen=True)
class Preloaded:
    """A scan that is loading ahead of time. `stamp` tells whether its file has changed since."""

    path: Path
    stamp: tuple[int, int]
    loading: Future[OpenScan]


class Document(QObject):
    """What every workspace looks at.

    `settings` and `corrections` are what the user asked for. `current` catches up with them
    a moment later, and then `changed` fires.
    """

    opened = Signal()  # another scan is open; `changed` follows
    changed = Signal()  # `current` has a new analysis
    edited = Signal()  # `corrections` or `settings` changed
    settings_changed = Signal()
    corrections_saved = Signal(Path)
    failed = Signal(str)

    def __init__(self, jobs: Jobs, settings: Settings) -> None:
        super().__init__(jobs)
        self.current: OpenScan | None = None
        self.settings = settings
        self.corrections = NO_CORRECTIONS
        self.history = QUndoStack(self)
        self.head_start: HeadStart | None = None  # serves the next `open`
        self._jobs = jobs
        self._gesture = 0
        self._preloaded: Preloaded | None = None
        self._unsaved: dict[str, tuple[Path, Corrections]] = {}
        self._saver = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._saver.timeout.connect(self.save)

    def open(self, path: Path) -> None:
        """Open a scan. If it cannot be read, `failed` fires and the open scan stays."""
        self.save()
        path, settings = path.absolute(), self.settings
        head_start, self.head_start = self.head_start, None

        def work(job: Job) -> OpenScan:
            if head_start:
                return load_scan(path, settings, head_start.examine)
            ready = self._preloaded
            if ready and ready.path == path and ready.stamp == stamp_of(path):
                opened = ready.loading.result()
                return opened.reanalysed(settings, load_corrections(opened.key))
            return load_scan(path, settings)

        title = "Opening the scan"
        self._jobs.submit("open", work, self._adopt, title=title, on_error=self.failed.emit)

    def preload(self, path: Path) -> None:
        """Get ready the scan that is likely to be opened next."""
        path, settings = path.absolute(), self.settings

        def work(job: Job) -> None:
            self._preloaded = ahead = Preloaded(path, stamp_of(path), Future())
            try:
                ahead.loading.set_result(load_scan(path, settings))
            except Exception as error:  # reported only if the scan is then opened
                self._preloaded = None
                ahead.loading.set_exception(error)

        self._jobs.submit("preload", work)

    def correct(self, text: str, *, gesture: bool = False, **changes: Any) -> None:
        """Change fields of the corrections. The steps of one `gesture` are undone together."""
        wanted = replace(self.corrections, **changes).under(self.settings.pose_method)
        if self.current and wanted != self.corrections:
            key, path = self.current.key, self.current.path
            self.history.push(
                Edit(
                    text,
                    lambda corrections: self._set_corrections(key, path, corrections),
                    self.corrections,
                    wanted,
                    self._gesture if gesture else -1,
                )
            )
            if not gesture:
                self.save()

    def end_gesture(self) -> None:
        self._gesture += 1
        self.save()

    def change_settings(self, settings: Settings, text: str = "Change settings") -> None:
        if settings != self.settings:
            self.history.push(Edit(text, self._set_settings, self.settings, settings))

    def save(self) -> None:
        """Write any corrections that are still only in memory."""
        self._saver.stop()
        for key, (path, corrections) in list(self._unsaved.items()):
            try:
                save_corrections(key, corrections)
            except (FaceviewerError, OSError) as error:
                self.failed.emit(f"The corrections of {path.name} were not saved. {error}")
            else:
                del self._unsaved[key]
                self.corrections_saved.emit(path)

    def close(self) -> None:
        self.save()
        self.history.blockSignals(True)  # it would signal once more as it is destroyed

    def _adopt(self, opened: OpenScan) -> None:
        self._jobs.cancel("analyse")
        self.end_gesture()
        if self.current is None or self.current.key != opened.key:
            self.corrections = opened.analysis.corrections.under(self.settings.pose_method)
        self.current = opened
        self.opened.emit()
        self.edited.emit()
        self.changed.emit()
        self._catch_up()

    def _set_corrections(self, key: str, path: Path, corrections: Corrections) -> None:
        self._unsaved[key] = path, corrections
        if self.current is None or self.current.key != key:
            self.open(path)  # an undo that reaches back to another scan shows that scan
            return
        if not self._saver.isActive():
            self._saver.start()
        self.corrections = corrections.under(self.settings.pose_method)
        self.edited.emit()
        self._catch_up()

    def _set_settings(self, settings: Settings) -> None:
        self.settings, self.corrections = settings, self.corrections.under(settings.pose_method)
        self.edited.emit()
        self.settings_changed.emit()
        self._catch_up()

    def _catch_up(self) -> None:
        """Reanalyse, but let a run in progress finish, so that a moving slider is followed."""
        current, wanted = self.current, (self.settings, self.corrections)
        if current is None or self._jobs.is_running("analyse"):
            return
        if wanted != (current.analysis.settings, current.analysis.corrections):
            self._jobs.submit("analyse", lambda _: current.reanalysed(*wanted), self._update)
            self._jobs.linger("analyse", LINGER_S)

    def _update(self, reanalysed: OpenScan) -> None:
        self.current = reanalysed
        self.changed.emit()
        self._catch_up()


class Edit(QUndoCommand):
    """Swaps one immutable value for another."""

    def __init__(
        self, text: str, apply: Callable[[Any], None], before: Any, after: Any, gesture: int = -1
    ) -> None:
        super().__init__(text)
        self._apply, self._before, self._after, self._gesture = apply, before, after, gesture

    def id(self) -> int:
        return self._gesture

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, Edit) or other.text() != self.text():
            return False
        self._after = other._after
        return True

    def redo(self) -> None:
        self._apply(self._after)

    def undo(self) -> None:
        self._apply(self._before)
