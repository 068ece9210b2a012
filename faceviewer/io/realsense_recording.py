"""A RealSense recording, .bag or .db3, read through the SDK's playback."""

from __future__ import annotations

import threading
import time
import weakref
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from faceviewer.core.errors import CameraError
from faceviewer.core.frames import Clip, Frame
from faceviewer.io.failures import FormatError, ScanReadError
from faceviewer.io.limits import check_frame_count
from faceviewer.io.realsense_sdk import (
    depth_mm_of,
    depth_streams,
    load_sdk,
    new_context,
    stop_sensor,
    stream_intrinsics,
)

_PATIENCE_S = 20.0  # for one frame from a slow disk
_POLL_MS = 50
_RUN_UP = 4  # frames; the playback's position may be this far ahead of the frame that it gave
_ADVICE = "Check that it plays in RealSense Viewer, and record it with depth switched on."


class _Playback:
    """One pass through a recording's depth frames. It waits for its reader, so drops none."""

    def __init__(self, path: Path, start_ns: int = 0) -> None:
        self._context = new_context()  # A context loads a file only once.
        self.device = self._context.load_device(str(path.absolute()))
        self.device.set_real_time(False)
        if not (streams := depth_streams(self.device)):
            raise FormatError("it has no depth stream", _ADVICE)
        self.sensor, self.profile = streams[0]
        self._queue = load_sdk().frame_queue(1)
        self.sensor.open(self.profile)
        self.close = weakref.finalize(self, _stop_playing, self.sensor, self._queue)
        if start_ns:
            self.device.seek(timedelta(microseconds=start_ns // 1000))
        # By keyword, or the SDK calls the queue from Python, and waits there holding the GIL.
        self.sensor.start(queue=self._queue)

    def read(self) -> Any:
        """Return the next frame, or None at the end."""
        deadline_s = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline_s:
            has_ended = self.device.current_status() == load_sdk().playback_status.stopped
            has_come, frame = self._queue.try_wait_for_frame(_POLL_MS)
            if has_come or has_ended:
                return frame if has_come else None
        raise RuntimeError("its playback has stalled")


def _stop_playing(sensor: Any, queue: Any) -> None:
    """Stopping waits for the frames under way, and they wait for room in the queue."""
    stopping = threading.Thread(target=stop_sensor, args=[sensor], daemon=True)
    stopping.start()
    while stopping.is_alive():
        queue.try_wait_for_frame(2)


class RealSenseRecording(Clip):
    """Opening plays it through once, since the SDK cannot count frames or seek by number."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.stem
        self._lock = threading.Lock()
        self._playback: _Playback | None = None
        self._next = 0  # the number of the frame that `_playback` gives next
        self._marks: list[tuple[int, float]] = []
        self._positions_ns: list[int] = []
        if path.suffix.lower() == ".db3" != path.suffix:
            raise FormatError("the SDK needs the ending .db3 in lower case", "Rename it.")
        try:
            self._index()
        except CameraError as error:
            cause, _, advice = str(error).partition(". ")
            raise ScanReadError(path, cause.replace("The ", "the ", 1), advice) from error
        except RuntimeError as error:
            cause = f"it is damaged, or is not a RealSense recording ({error})"
            raise FormatError(cause, _ADVICE) from error
        if not self._marks:
            raise FormatError("it has no depth frames", _ADVICE)
        self._numbers = {mark: number for number, mark in enumerate(self._marks)}

    def __len__(self) -> int:
        return len(self._marks)

    def __getitem__(self, number: int) -> Frame:
        number = range(len(self))[number]
        time_s, fault = (self._marks[number][1] - self._marks[0][1]) / 1000, ""
        with self._lock:
            try:
                depth_mm = depth_mm_of(self._read(number), self._intrinsics)
            except (RuntimeError, FormatError) as error:
                self._stop()
                depth_mm = np.full(self._intrinsics.shape or (1, 1), np.nan, np.float32)
                fault = f"Frame {number} of {self.path} cannot be read: {error.args[0]}."
        return Frame(depth_mm, self._intrinsics, number, time_s, fault)

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _index(self) -> None:
        playback = _Playback(self.path)
        try:
            self._intrinsics = stream_intrinsics(playback.sensor, playback.profile)
            self.fps = float(playback.profile.fps())
            while (frame := playback.read()) is not None:
                self._marks.append(_mark_of(frame))
                self._positions_ns.append(playback.device.get_position())
                check_frame_count(len(self._marks))
        finally:
            playback.close()

    def _read(self, number: int) -> Any:
        """Play on to a frame that is just ahead; else seek, and if that misses it, start over."""
        if self._playback and 0 <= number - self._next <= 2 * _RUN_UP:
            frame = self._play_to(self._playback, number)
            if frame is not None:
                return frame
        can_seek = number > _RUN_UP and len(self._numbers) == len(self)
        for start in (number - _RUN_UP, 0) if can_seek else (0,):
            self._stop()
            self._playback = _Playback(self.path, self._positions_ns[start] if start else 0)
            self._next = start
            if (frame := self._play_to(self._playback, number)) is not None:
                return frame
        raise RuntimeError("the file has changed since it was opened")

    def _play_to(self, playback: _Playback, number: int) -> Any:
        is_marked = len(self._numbers) == len(self)  # Else frames can only be counted.
        while (frame := playback.read()) is not None:
            found = self._numbers.get(_mark_of(frame), len(self)) if is_marked else self._next
            self._next = found + 1
            if found >= number:
                return frame if found == number else None
        return None

    def _stop(self) -> None:
        if self._playback:
            self._playback.close()
        self._playback = None


def _mark_of(frame: Any) -> tuple[int, float]:
    """Return the camera's count and its time in milliseconds, which tell a frame from others."""
    return frame.get_frame_number(), frame.get_timestamp()
