"""Reads a camera on a thread of its own, so that a slow tracker leaves no gaps in a recording."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator

from faceviewer.core.frames import Frame, FrameSource


class Relay(FrameSource):
    """Passes every frame of `source` to `tap`, and the newest to whoever iterates."""

    def __init__(self, source: FrameSource, tap: Callable[[Frame], object]) -> None:
        self.name, self.fps, self.is_synthetic = source.name, source.fps, source.is_synthetic
        self.source, self._tap = source, tap
        self._news = threading.Condition()
        self._newest: Frame | None = None
        self._error: BaseException | None = None
        self._has_ended = False
        self._reader = threading.Thread(target=self._read, name="job: frames", daemon=True)
        self._reader.start()

    def __iter__(self) -> Iterator[Frame]:
        while True:
            with self._news:
                self._news.wait_for(lambda: self._newest or self._has_ended)
                frame, self._newest = self._newest, None
            if frame is None:
                break
            yield frame
        if self._error:
            raise self._error

    def close(self) -> None:
        self.source.close()
        self._reader.join()

    def _read(self) -> None:
        try:
            for frame in self.source:
                self._tap(frame)
                with self._news:
                    self._newest = frame
                    self._news.notify()
        except BaseException as error:  # raised again by the iterator; a cancel is one too
            self._error = error
        with self._news:
            self._has_ended = True
            self._news.notify()
