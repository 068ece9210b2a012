"""Clocks for a running window."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from statistics import median

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget
from pyvistaqt import QtInteractor

BEAT_MS = 2
PATIENCE_S = 600


class Watch(QObject):
    """Finds the longest time that a window took no input, drawing aside."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._is_drawing = False
        self._longest_s = self._drawing_s = 0.0
        self._beat_at = time.perf_counter()
        window.installEventFilter(self)
        self._time_opengl()
        beat = QTimer(self, interval=BEAT_MS, timerType=Qt.TimerType.PreciseTimer)
        beat.timeout.connect(self._beat)
        beat.start()

    def eventFilter(self, window: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.UpdateRequest:
            return False
        self._draw(partial(window.event, event))
        return True

    def _time_opengl(self) -> None:
        """A 3-D view also draws between frames: when it is first shown, or resized."""
        for name in ("initializeGL", "paintGL"):
            method = getattr(QtInteractor, name)
            setattr(
                QtInteractor, name, lambda widget, draw=method: self._draw(partial(draw, widget))
            )

    def take_stall_s(self) -> float:
        """Return the longest stall since the last call."""
        self._beat()
        longest_s, self._longest_s = self._longest_s, 0.0
        return longest_s

    def seconds_to_draw(
        self, act: Callable[[], object], is_ready: Callable[[], object] = lambda: True
    ) -> float:
        """Time `act` until the first frame after `is_ready` is on screen."""
        start = time.perf_counter()
        act()
        wait_for(is_ready)
        QApplication.sendPostedEvents()
        return time.perf_counter() - start

    def frame_s(self, move: Callable[[int], object], frames: int) -> float:
        return median(self.seconds_to_draw(lambda n=n: move(n)) for n in range(frames))

    def _draw(self, draw: Callable[[], object]) -> None:
        start, is_nested, self._is_drawing = time.perf_counter(), self._is_drawing, True
        draw()
        if not is_nested:
            self._is_drawing = False
            self._drawing_s += time.perf_counter() - start

    def _beat(self) -> None:
        now = time.perf_counter()
        self._longest_s = max(self._longest_s, now - self._beat_at - self._drawing_s)
        self._beat_at, self._drawing_s = now, 0.0


def wait_for(is_true: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not is_true():
        if time.monotonic() > deadline:
            raise TimeoutError("The window did not get there.")
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
