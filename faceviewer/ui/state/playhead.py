"""Which frame of the open clip is on show."""

from __future__ import annotations

import time
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from faceviewer.ui.state.clip_track import ClipTrack
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan

TICK_MS = 33


class Playhead(QObject):
    """`number` is the frame asked for, or None for the fused scan.

    The document's `frame` catches up with it, and skips the frames that were passed meanwhile.
    """

    moved = Signal()

    def __init__(self, recomputer: Recomputer, document: Document) -> None:
        super().__init__(recomputer)
        self._document, self._sync = document, recomputer.sync
        self._place: tuple[ClipTrack | None, int | None] = None, None
        self._corrections, self._zero_s = document.corrections, 0.0
        self._frame = Derived(recomputer, self._plan, follows=True)
        self._frame.changed.connect(self._show)
        self._clock = QTimer(self, interval=TICK_MS)
        self._clock.timeout.connect(self._advance)
        document.opened.connect(self.show_fused)
        document.closed.connect(self.show_fused)
        document.edited.connect(self._show_correction)

    @property
    def track(self) -> ClipTrack | None:
        loaded = None if self._document.is_live else self._document.loaded
        return loaded.track if loaded else None

    @property
    def number(self) -> int | None:
        return self._place[1] if self._place[0] is self.track else None

    @property
    def is_playing(self) -> bool:
        return self._clock.isActive()

    def seek(self, number: int) -> None:
        self._clock.stop()
        if track := self.track:
            self._move(min(max(number, 0), len(track.frames) - 1))

    def step(self, by: int) -> None:
        self.seek(0 if self.number is None else self.number + by)

    def show_fused(self) -> None:
        self._clock.stop()
        self._move(None)

    def pause(self) -> None:
        self._clock.stop()
        self.moved.emit()

    def play_or_pause(self) -> None:
        if self.is_playing or not (track := self.track):
            self.pause()
            return
        number = 0 if self.number in (None, len(track.frames) - 1) else self.number
        self._zero_s = time.monotonic() - track.times_s[number]
        self._clock.start()
        self._move(number)

    def _advance(self) -> None:
        if (track := self.track) is None:
            self.pause()
            return
        number = int(np.searchsorted(track.times_s, time.monotonic() - self._zero_s, "right")) - 1
        if number >= len(track.frames) - 1:
            self.seek(number)
        elif number != self.number:
            self._move(max(number, 0))

    def _move(self, number: int | None) -> None:
        self._place = self.track, number
        self._sync(self.moved)

    def _show_correction(self) -> None:
        """An undo changes the fused scan, which must not happen out of sight."""
        if self._corrections != self._document.corrections:
            self._corrections = self._document.corrections
            self.show_fused()

    def _plan(self) -> Plan[OpenScan]:
        fused, track, number = self._document.loaded, self.track, self.number
        if fused is None or track is None or number is None:
            return None
        settings = self._document.settings

        def work(job: Job) -> OpenScan:
            shown = OpenScan.of_frame(
                fused.path, track.clip[number], track.frames[number], settings
            )
            return replace(shown, is_synthetic=fused.is_synthetic)

        return (track, number, settings), work

    def _show(self) -> None:
        if not self._document.is_live:
            self._document.show_frame(self._frame.value)
