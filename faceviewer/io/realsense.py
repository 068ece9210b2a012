"""A live RealSense camera."""

from __future__ import annotations

import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from faceviewer.core.errors import CameraError
from faceviewer.core.frames import Frame, FrameSource
from faceviewer.io.realsense_sdk import (
    depth_mm_of,
    depth_streams,
    load_sdk,
    new_context,
    stop_sensor,
    stream_intrinsics,
)

PATIENCE_S = 5.0  # without a frame; the SDK's own default, which allows for starting up
_POLL_MS = 50
_BEST_PIXELS, _BEST_FPS = 848 * 480, 30  # the size at which the makers tune the D400 series


def connected_devices() -> dict[str, Any]:
    """Map the name of each camera that is plugged in to the SDK's device."""
    try:
        return {_name_of(device): device for device in new_context().query_devices()}
    except RuntimeError as error:
        raise _unavailable("A RealSense camera", error) from error


class RealSenseCamera(FrameSource):
    """Streams depth from `device`, one of `connected_devices`, until it is closed."""

    def __init__(self, device: Any) -> None:
        self.name, self._device = "The RealSense camera", device
        self._closed = threading.Event()
        self._newest = load_sdk().frame_queue(1)  # A new frame pushes out one that is unread.
        try:
            self.name = _name_of(device)
            if not (streams := depth_streams(device)):
                raise CameraError(f"{self.name} gives no depth. Choose another camera.")
            sensor, profile = min(streams, key=lambda stream: _distance_from_best(stream[1]))
            self.fps, self._intrinsics = float(profile.fps()), stream_intrinsics(sensor, profile)
            sensor.open(profile)
            try:
                sensor.start(queue=self._newest)
            except RuntimeError:
                stop_sensor(sensor)
                raise
        except RuntimeError as error:
            raise _unavailable(self.name, error) from error
        self._release = weakref.finalize(self, stop_sensor, sensor)

    def __iter__(self) -> Iterator[Frame]:
        number, previous = 0, None
        while (frame := self._wait()) is not None:
            counter = frame.get_frame_number()
            number += 0 if previous is None else max(counter - previous, 1)  # It may be reset.
            previous, depth_mm = counter, depth_mm_of(frame, self._intrinsics)
            yield Frame(depth_mm, self._intrinsics, number, number / self.fps)

    def close(self) -> None:
        self._closed.set()
        self._release()

    def _wait(self) -> Any:
        """Return the newest frame, or None once closed."""
        deadline_s = time.monotonic() + PATIENCE_S
        while not self._closed.is_set():
            with suppress(RuntimeError):
                has_come, frame = self._newest.try_wait_for_frame(_POLL_MS)
                if has_come:
                    return frame
                if time.monotonic() < deadline_s and self._device.is_connected():
                    continue
            self.close()  # so that it can be opened again
            raise CameraError(
                f"{self.name} has stopped giving frames. Check its cable, and open it again."
            )
        return None


def _name_of(device: Any) -> str:
    info = load_sdk().camera_info
    stated = [device.get_info(i) for i in (info.name, info.serial_number) if device.supports(i)]
    return " ".join(stated) or "RealSense"


def _distance_from_best(profile: Any) -> tuple[bool, int, int]:
    """Over USB 2 the best size is too slow to follow a face."""
    pixels, fps = profile.width() * profile.height(), profile.fps()
    return fps < _BEST_FPS / 2, abs(pixels - _BEST_PIXELS), abs(fps - _BEST_FPS)


def _unavailable(name: str, error: RuntimeError) -> CameraError:
    return CameraError(
        f"{name} is busy or cannot be reached ({str(error).strip()}). Close any other program "
        "that uses it, check that you may use it, and plug it in again."
    )
