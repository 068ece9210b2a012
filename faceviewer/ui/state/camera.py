"""The one owner of the live camera. It writes nothing unless the user records."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.frames import Frame, FrameSource
from faceviewer.core.problems import Status
from faceviewer.pipeline.live import Moment, Watcher
from faceviewer.pipeline.source import analyse
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.state.relay import Relay
from faceviewer.ui.viewport.frames import head_scan
from faceviewer.ui.viewport.surface import Surface, prepare_surface

if TYPE_CHECKING:
    from faceviewer.io.clip_writer import ClipWriter

LANE = "camera"
POLL_MS = 8
REST_FACTOR = 3  # of the time that the window took over an analysis, left to the moving face
# Until a face has been followed for this many frames, the tracker needs the machine more than the
# analysis does: a slow search leaves the head time to move out of its reach again.
STEADY_FRAMES, UNSTEADY_EVERY_S = 3, 3.0


@dataclass(frozen=True, eq=False)
class Sight:
    """A moment with its `surface` to draw. `sitting` is the last one in which someone was fused."""

    moment: Moment
    surface: Surface
    sitting: Moment | None


class CameraState(QObject):
    """The camera's thread tracks each frame, and hands over only the newest.

    Attributes
    ----------
    is_open : bool
        From `start` until `close`. A camera that has failed stays open, with its `error`, so that
        the scan so far can be kept.
    source : FrameSource or None
        Set once the camera has started.
    sight : Sight or None
        The newest frame.
    sitting : Moment or None
        What `keep` would keep. It outlasts the person's leaving, until someone else is fused.
    recording : ClipWriter or None
    """

    changed = Signal()  # it has started, failed or closed, or the recording has
    moved = Signal()  # `sight` is new
    notified = Signal(str, Status)

    def __init__(self, recomputer: Recomputer, document: Document) -> None:
        super().__init__(recomputer)
        self._jobs, self._sync, self._document = recomputer.jobs, recomputer.sync, document
        self.is_open, self.name, self.error = False, "", ""
        self.source: FrameSource | None = None
        self.sight: Sight | None = None
        self.sitting: Moment | None = None
        self.recording: ClipWriter | None = None
        self._watcher: Watcher | None = None
        self._is_analysed, self._kept, self._visitors = False, count(1), count(1)
        self._shown: OpenScan | None = None
        self._rest_until_s = 0.0
        self._frame = Derived(recomputer, self._plan_frame, follows=True)
        self._frame.changed.connect(self._show_frame)
        # Asked for by a timer, since an event for each frame would starve a busy window's timers.
        self._newest: deque[Sight] = deque(maxlen=1)
        self._poll = QTimer(self, interval=POLL_MS)
        self._poll.timeout.connect(self._receive)
        document.opened.connect(self.close)

    @property
    def is_on(self) -> bool:
        return self.is_open and not self.error

    @property
    def is_simulated(self) -> bool:
        return self.source is not None and self.source.is_synthetic

    def start(self, name: str = "") -> None:
        """Start the camera that `open_camera` knows by this name."""
        self.stop_recording()
        for lane in ("open", "demo"):  # their scan would stop the camera as it arrived
            self._jobs.cancel(lane)
        self.is_open, self.name, self.error, self._watcher = True, name, "", None
        self._newest = newest = deque[Sight](maxlen=1)
        self._document.set_live(True)
        self._jobs.submit(
            LANE,
            lambda job: self._watch(job, name, newest),
            lambda _: self._fail("The camera has stopped giving frames."),
            on_error=self._fail,
        )
        self._sync(self.changed)

    def close(self) -> None:
        """Stop the camera, and forget what it saw."""
        if self.is_open:
            self.stop_recording()
            self._jobs.cancel(LANE)
            self._poll.stop()
            self._newest = deque(maxlen=1)
            self.is_open, self.error = False, ""
            self.source = self.sight = self.sitting = self._watcher = None
            self._document.set_live(False)
            self._sync(self.changed)

    def analyse_frames(self, wanted: bool) -> None:
        """Say whether the newest frame is to be analysed in full, as the document's `frame`."""
        self._is_analysed = wanted
        self._sync()

    def restart(self) -> None:
        """Forget what has been fused."""
        if self._watcher:
            self._watcher.restart()
        self.sitting = None
        self.moved.emit()

    def keep(self) -> None:
        """Make the scan so far the open scan, which stops the camera."""
        if not (self.source and (sitting := self.sitting)):
            return
        name, is_synthetic = Path(f"Camera scan {next(self._kept)}"), self.source.is_synthetic
        settings = self._document.settings

        def work(job: Job) -> OpenScan:
            scan = sitting.fused_scan()
            assert scan is not None
            kept = OpenScan.of(name, analyse(scan, settings))
            return replace(kept, is_synthetic=is_synthetic, in_memory=True)

        self._jobs.submit("open", work, self._document.adopt, title="Keeping the scan")

    def record(self, folder: Path) -> None:
        """Write frames into `folder` if it is empty, and else into a new one inside it."""
        from faceviewer.io.clip_writer import ClipWriter

        if not (self.is_on and self.source):
            return
        try:
            if folder.is_dir() and any(folder.iterdir()):
                folder /= time.strftime("clip %Y-%m-%d %H-%M-%S")
            self.recording = ClipWriter(folder, self.source.fps, self.source.is_synthetic)
        except (FaceviewerError, OSError) as error:
            self.notified.emit(str(error), Status.FAILED)
        self.changed.emit()

    def stop_recording(self, trouble: str = "") -> None:
        """End any recording, and say so along with the `trouble` that ended it."""
        writer, self.recording, news = self.recording, None, ""
        if writer:
            news = f"The clip is in {writer.folder}." if writer.count else "Nothing was recorded."
            self.changed.emit()
        if text := f"{trouble} {news}".strip():
            self.notified.emit(text, Status.FAILED if trouble else Status.OK)

    def show_person(self, person: int | None) -> None:
        """Have this synthetic person, or nobody, stand before the simulated camera."""
        from faceviewer.datasets.simulated_camera import SimulatedCamera

        if isinstance(self.source, SimulatedCamera):
            self.source.show(person)

    def show_stranger(self) -> None:
        """Have someone new, who is in no demo gallery, step in before the simulated camera."""
        from faceviewer.datasets.simulated_camera import VISITOR

        self.show_person(VISITOR + next(self._visitors))

    def _watch(self, job: Job, name: str, newest: deque[Sight]) -> None:
        """Run on the camera's thread, until the job is cancelled or the camera is lost."""
        from faceviewer.datasets.cameras import open_camera

        sitting = None
        with Relay(open_camera(name), partial(self._write, job)) as relay:
            job.post(self._begin, relay.source, watcher := Watcher(relay))
            for moment in watcher:
                job.check()
                sitting = moment if moment.sitter else sitting
                surface = prepare_surface(head_scan(moment.frame, moment.tracked, is_draft=True))
                newest.append(Sight(moment, surface, sitting))

    def _write(self, job: Job, frame: Frame) -> None:
        job.check()
        if writer := self.recording:
            try:
                writer.add(frame)
            except (FaceviewerError, OSError) as error:
                job.post(self._abandon, writer, str(error))

    def _abandon(self, writer: ClipWriter, why: str) -> None:
        if writer is self.recording:
            self.stop_recording(f"The recording has stopped. {why}")

    def _begin(self, source: FrameSource, watcher: Watcher) -> None:
        if self.source and self.source.is_synthetic != source.is_synthetic:
            self.sitting = None  # it would be kept under the wrong label
        self._watcher, self.source, self.sight = watcher, source, None
        self._poll.start()
        self._sync(self.changed)

    def _receive(self) -> None:
        if self._newest and self._watcher:
            before, self.sight = self.sight, self._newest.pop()
            if self.sight.sitting is not (before and before.sitting):
                self.sitting = self.sight.sitting
            self._sync(self.moved)

    def _fail(self, message: str) -> None:
        self._receive()
        self._poll.stop()
        self.error = message
        self.stop_recording(message)
        if self.sitting:
            self._sync(self.changed)
        else:
            self.close()

    def _plan_frame(self) -> Plan[OpenScan]:
        if not (self._is_analysed and (source := self.source) and self.sight):
            return None
        moment, settings = self.sight.moment, self._document.settings
        last = self._frame.inputs[1] if self._frame.inputs else None
        if isinstance(last, Moment):
            is_unsteady = moment.tracked.transform is not None and moment.frames < STEADY_FRAMES
            is_recent = 0 < moment.frame.time_s - last.frame.time_s < UNSTEADY_EVERY_S
            is_resting = self._frame.value is not self._shown or (
                self.is_on and time.monotonic() < self._rest_until_s
            )
            moment = last if (is_unsteady and is_recent) or is_resting else moment

        def work(job: Job) -> OpenScan:
            shown = OpenScan.of_frame(Path("Camera"), moment.frame, moment.tracked, settings)
            return replace(shown, is_synthetic=source.is_synthetic, in_memory=True)

        return (source, moment, settings), work

    def _show_frame(self) -> None:
        self._shown, start_s = self._frame.value, time.monotonic()
        if self.is_open:
            self._document.show_frame(self._shown)
        self._rest_until_s = start_s + (1 + REST_FACTOR) * (time.monotonic() - start_s)
