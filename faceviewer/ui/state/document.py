"""The open scan, the settings and the corrections, with undo."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal, SignalInstance
from PySide6.QtGui import QUndoCommand, QUndoStack

from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.core.settings import Settings
from faceviewer.io.clips import is_clip
from faceviewer.io.reading import read_scan, side_files
from faceviewer.pipeline.head_start import HeadStart
from faceviewer.pipeline.source import analyse
from faceviewer.storage.corrections import load_corrections, save_corrections
from faceviewer.ui.state.clip_track import ClipTrack
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan as OpenScan
from faceviewer.ui.viewport.surface import Surface, prepare_surface


def stamp_of(path: Path) -> tuple[int, int]:
    """Return what changes when a file does."""
    try:
        status = path.stat()
    except OSError:  # reading it will say what is wrong
        return 0, 0
    return status.st_mtime_ns, status.st_size


SAVE_DELAY_MS = 200
LINGER_S = 0.025
CLIPS_KEPT = 4  # so that stepping back in the browser does not track again
CANCELLED = "Opening the scan was cancelled."
FRAME_IS_FIXED = "A single frame cannot be corrected. Correct the fused scan, which is matched."


@dataclass(frozen=True)
class Preloaded:
    """A scan that is loading ahead of time. `stamp` tells whether its file has changed since."""

    path: Path
    stamp: tuple[int, int]
    loading: Future[OpenScan | None]


class Document(QObject):
    """What every workspace looks at.

    `settings` and `corrections` are what the user asked for. `current` catches up with them
    a moment later, and then `changed` fires. `revisions` counts each scan's saved corrections.

    Inspect draws `shown`, which is `current` unless a clip's or the camera's `frame` is on show.
    A frame is only looked at: `current` is what is corrected, matched, exported and enrolled.
    """

    opened = Signal()  # another scan is open; `changed` follows
    closed = Signal()  # none is, any more
    changed = Signal()  # `current` has a new analysis
    edited = Signal()  # `corrections` or `settings` changed
    settings_changed = Signal()
    saved = Signal()  # `revisions` has changed
    shown_changed = Signal()  # `current` has changed, or `frame`, `is_live` or `preview`
    failed = Signal(str)
    refused = Signal(str)

    def __init__(self, recomputer: Recomputer, settings: Settings) -> None:
        super().__init__(recomputer)
        self.loaded: OpenScan | None = None  # the open scan as it was read
        self.preview: Surface | None = None  # the demo's scan, while its analysis is compiled
        self.revisions = Counter[Path]()
        self.settings = settings
        self.corrections = NO_CORRECTIONS
        self.history = QUndoStack(self)
        self.head_start: HeadStart | None = None  # serves the next `open`
        self._jobs, self._sync = recomputer.jobs, recomputer.sync
        self._latest = Derived(recomputer, self._plan, follows=True, linger_s=LINGER_S)
        self._latest.changed.connect(self.changed)
        self.changed.connect(self.shown_changed)
        self.frame: OpenScan | None = None
        self.is_live = False
        self._next_frame: OpenScan | None = None
        self._frame_parts: list[Derived[Any]] = []
        self._tracks: dict[object, ClipTrack] = {}
        self._gesture = 0
        self._preloaded: Preloaded | None = None
        self._unsaved: dict[str, tuple[Path, Corrections]] = {}
        self._saver = QTimer(self, singleShot=True, interval=SAVE_DELAY_MS)
        self._saver.timeout.connect(self.save)

    @property
    def current(self) -> OpenScan | None:
        return self._latest.value or self.loaded

    @property
    def shown(self) -> OpenScan | None:
        return self.frame if self.frame or self.is_live else self.current

    @property
    def is_frame_due(self) -> bool:
        """Whether something that is drawn with the `frame` is still being computed."""
        return self.frame is not None and any(part.is_running for part in self._frame_parts)

    def draw_with_frames(self, part: Derived[Any]) -> None:
        """Keep each frame until `part` has arrived for it, which quick frames would outrun."""
        self._frame_parts.append(part)
        part.changed.connect(self._turn_frame, Qt.ConnectionType.QueuedConnection)

    def show_frame(self, frame: OpenScan | None) -> None:
        self._next_frame = frame
        self._turn_frame()

    def set_live(self, is_live: bool) -> None:
        """While the camera is open, its frames alone are shown."""
        self.is_live, self.frame, self._next_frame = is_live, None, None
        self._sync(self.shown_changed)

    def may_correct(self) -> bool:
        """Tell whether the open scan is the one on show. If not, `refused` says so."""
        if self.shown is not self.current:
            self.refused.emit(FRAME_IS_FIXED)
        return self.shown is self.current

    def revision_of(self, paths: Container[Path]) -> int:
        """Return a number that grows whenever one of these scans is corrected."""
        return sum(count for path, count in self.revisions.items() if path in paths)

    def open(self, path: Path) -> None:
        """Open a scan. If it cannot be read, `failed` fires and the open scan stays."""
        self.save()
        path, settings = path.absolute(), self.settings
        head_start, self.head_start = self.head_start, None

        def work(job: Job) -> OpenScan:
            if is_clip(path):
                if head_start:
                    head_start.stop()
                return self._fused(job, path, settings)
            if head_start:
                if is_synthetic(path) and not head_start.is_ready:
                    job.post(self._set_preview, prepare_surface(read_scan(path)))
                return OpenScan.of(path, head_start.analyse(path, settings))
            ready = self._preloaded
            is_current = ready and ready.path == path and ready.stamp == stamp_of(path)
            if ready and is_current and (opened := job.wait(ready.loading)):
                return opened.reanalysed(settings, load_corrections(opened.scan.key))
            return OpenScan.of(path, analyse(path, settings, load_corrections))

        self._jobs.submit(
            "open",
            work,
            self.adopt,
            title="Opening the scan",
            on_error=partial(self._give_up, self.failed),
            on_cancel=partial(self._give_up, self.refused, CANCELLED),
        )

    def cancel_opening(self) -> bool:
        """Stop opening a scan, and tell whether one was being opened. The open scan stays."""
        was_opening = self._jobs.is_running("open")
        self._jobs.cancel("open")
        return was_opening

    def preload(self, path: Path) -> None:
        """Get ready the scan that is likely to be opened next."""
        path, settings = path.absolute(), self.settings

        def work(job: Job) -> None:
            if is_clip(path):  # tracking is too long to do on a guess
                return
            self._preloaded = ahead = Preloaded(path, stamp_of(path), Future())
            try:
                ahead.loading.set_result(
                    OpenScan.of(path, analyse(path, settings, load_corrections))
                )
            except Exception as error:  # reported only if the scan is then opened
                self._preloaded = None
                ahead.loading.set_exception(error)
            finally:
                if not ahead.loading.done():  # superseded, while an opening may be waiting for it
                    ahead.loading.set_result(None)

        self._jobs.submit("preload", work)

    def correct(self, text: str, *, gesture: bool = False, **changes: Any) -> None:
        """Change fields of the corrections. The steps of one `gesture` are undone together."""
        wanted = replace(self.corrections, **changes).under(self.settings.pose_method)
        if self.current and wanted != self.corrections and self.may_correct():
            key = self.current.scan.key
            home = self.loaded if self.loaded and self.loaded.in_memory else self.current.path
            self.history.push(
                Edit(
                    text,
                    lambda corrections: self._set_corrections(key, home, corrections),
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

    def close_scan(self) -> None:
        self.end_gesture()
        self._jobs.cancel("open", quietly=True)
        self.history.clear()
        self.preview = self.loaded = self.frame = self._next_frame = None
        self.corrections = NO_CORRECTIONS
        self._sync(self.closed, self.edited, self.changed)

    def adopt(self, opened: OpenScan) -> None:
        """Make this the open scan."""
        self.end_gesture()
        if self.current is None or self.current.scan.key != opened.scan.key:
            self.corrections = opened.analysis.corrections.under(self.settings.pose_method)
        self.loaded, self.frame, self._next_frame, self.is_live = opened, None, None, False
        self.preview = None
        self._sync(self.opened, self.edited, self.changed)

    def _set_preview(self, surface: Surface | None) -> None:
        if surface is not self.preview:
            self.preview = surface
            self._sync(self.shown_changed)

    def _give_up(self, news: SignalInstance, why: str) -> None:
        self._set_preview(None)
        news.emit(why)

    def _fused(self, job: Job, path: Path, settings: Settings) -> OpenScan:
        """Track a clip in the "open" lane, unless that was done lately and it has not changed."""
        job.title = "Tracking the face"
        stamp = path, hash(tuple(map(stamp_of, (path, *side_files(path)))))
        track = self._tracks.pop(stamp, None) or ClipTrack.of(path, job.batch())
        self._tracks = dict([*self._tracks.items(), (stamp, track)][-CLIPS_KEPT:])
        fused = OpenScan.of(path, analyse(track.scan, settings, load_corrections))
        return replace(
            fused, is_synthetic=fused.is_synthetic or track.clip.is_synthetic, track=track
        )

    def _turn_frame(self) -> None:
        if self._next_frame is not self.frame and not (self._next_frame and self.is_frame_due):
            self.frame = self._next_frame
            self._sync(self.shown_changed)

    def _set_corrections(self, key: str, home: Path | OpenScan, corrections: Corrections) -> None:
        """`home` is the scan's file or, if it has none, the scan: then nothing is saved."""
        # An undo that reaches back to another scan shows that scan.
        is_open = self.current is not None and self.current.scan.key == key
        if isinstance(home, Path):
            self._unsaved[key] = home, corrections
            if not is_open:
                self.open(home)
                return
        elif not is_open:
            self.adopt(home)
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
