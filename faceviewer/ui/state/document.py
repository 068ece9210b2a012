"""The open scan, the settings and the corrections, with undo."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container
from concurrent.futures import Future
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from faceviewer.analysis.stages import Analysis
from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.scan import Scan
from faceviewer.core.settings import Settings
from faceviewer.pipeline.head_start import HeadStart
from faceviewer.pipeline.source import analyse
from faceviewer.storage.corrections import load_corrections, save_corrections
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.viewport.surface import Surface, prepare_surface


@dataclass(frozen=True, eq=False)
class OpenScan:
    """A scan, analysed and ready to draw."""

    path: Path
    surface: Surface
    analysis: Analysis

    @classmethod
    def of(cls, path: Path, analysis: Analysis) -> OpenScan:
        return cls(path, prepare_surface(analysis.scan), analysis)

    @property
    def scan(self) -> Scan:
        return self.analysis.scan

    @property
    def name(self) -> str:
        return short_name(self.path)

    def reanalysed(self, settings: Settings, corrections: Corrections) -> OpenScan:
        """Rerun the stages that these settings and corrections change."""
        if (settings, corrections) == (self.analysis.settings, self.analysis.corrections):
            return self
        return replace(self, analysis=analyse(self.scan, settings, corrections, self.analysis))


def short_name(path: Path) -> str:
    return f"{path.parent.name} / {path.name}"


def stamp_of(path: Path) -> tuple[int, int]:
    """Return what changes when a file does."""
    try:
        status = path.stat()
    except OSError:  # reading it will say what is wrong
        return 0, 0
    return status.st_mtime_ns, status.st_size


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
    a moment later, and then `changed` fires. `revisions` counts each scan's saved corrections.
    """

    opened = Signal()  # another scan is open; `changed` follows
    changed = Signal()  # `current` has a new analysis
    edited = Signal()  # `corrections` or `settings` changed
    settings_changed = Signal()
    saved = Signal()  # `revisions` has changed
    failed = Signal(str)

    def __init__(self, recomputer: Recomputer, settings: Settings) -> None:
        super().__init__(recomputer)
        self.loaded: OpenScan | None = None  # the open scan as it was read
        self.revisions = Counter[Path]()
        self.settings = settings
        self.corrections = NO_CORRECTIONS
        self.history = QUndoStack(self)
        self.head_start: HeadStart | None = None  # serves the next `open`
        self._jobs, self._sync = recomputer.jobs, recomputer.sync
        self._latest = Derived(recomputer, self._plan, follows=True, linger_s=LINGER_S)
        self._latest.changed.connect(self.changed)
        self._gesture = 0
        self._preloaded: Preloaded | None = None
        self._unsaved: dict[str, tuple[Path, Corrections]] = {}
        self._saver = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._saver.timeout.connect(self.save)

    @property
    def current(self) -> OpenScan | None:
        return self._latest.value or self.loaded

    def revision_of(self, paths: Container[Path]) -> int:
        """Return a number that grows whenever one of these scans is corrected."""
        return sum(count for path, count in self.revisions.items() if path in paths)

    def open(self, path: Path) -> None:
        """Open a scan. If it cannot be read, `failed` fires and the open scan stays."""
        self.save()
        path, settings = path.absolute(), self.settings
        head_start, self.head_start = self.head_start, None

        def work(job: Job) -> OpenScan:
            if head_start:
                return OpenScan.of(path, head_start.analyse(path, settings))
            ready = self._preloaded
            if ready and ready.path == path and ready.stamp == stamp_of(path):
                opened = ready.loading.result()
                return opened.reanalysed(settings, load_corrections(opened.scan.key))
            return OpenScan.of(path, analyse(path, settings, load_corrections))

        title = "Opening the scan"
        self._jobs.submit("open", work, self._adopt, title=title, on_error=self.failed.emit)

    def preload(self, path: Path) -> None:
        """Get ready the scan that is likely to be opened next."""
        path, settings = path.absolute(), self.settings

        def work(job: Job) -> None:
            self._preloaded = ahead = Preloaded(path, stamp_of(path), Future())
            try:
                ahead.loading.set_result(
                    OpenScan.of(path, analyse(path, settings, load_corrections))
                )
            except Exception as error:  # reported only if the scan is then opened
                self._preloaded = None
                ahead.loading.set_exception(error)

        self._jobs.submit("preload", work)

    def correct(self, text: str, *, gesture: bool = False, **changes: Any) -> None:
        """Change fields of the corrections. The steps of one `gesture` are undone together."""
        wanted = replace(self.corrections, **changes).under(self.settings.pose_method)
        if self.current and wanted != self.corrections:
            key, path = self.current.scan.key, self.current.path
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
                self.revisions[path] += 1
                self._sync(self.saved)

    def close(self) -> None:
        self.save()
        self.history.blockSignals(True)  # it would signal once more as it is destroyed

    def _adopt(self, opened: OpenScan) -> None:
        self.end_gesture()
        if self.current is None or self.current.scan.key != opened.scan.key:
            self.corrections = opened.analysis.corrections.under(self.settings.pose_method)
        self.loaded = opened
        self._sync(self.opened, self.edited, self.changed)

    def _set_corrections(self, key: str, path: Path, corrections: Corrections) -> None:
        self._unsaved[key] = path, corrections
        if self.current is None or self.current.scan.key != key:
            self.open(path)  # an undo that reaches back to another scan shows that scan
            return
        if not self._saver.isActive():
            self._saver.start()
        self.corrections = corrections.under(self.settings.pose_method)
        self._sync(self.edited)

    def _set_settings(self, settings: Settings) -> None:
        self.settings, self.corrections = settings, self.corrections.under(settings.pose_method)
        self._sync(self.edited, self.settings_changed)

    def _plan(self) -> Plan[OpenScan]:
        loaded, wanted = self.loaded, (self.settings, self.corrections)
        if loaded is None or wanted == (loaded.analysis.settings, loaded.analysis.corrections):
            return None
        latest = self._latest.value
        start = latest if latest and latest.scan is loaded.scan else loaded
        return (loaded, *wanted), lambda _: start.reanalysed(*wanted)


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
