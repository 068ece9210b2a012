"""Watch a live camera: who is in view, how much of them has been seen, and what they should do."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.core.frames import Frame, FrameSource
from faceviewer.core.problems import Cause
from faceviewer.core.scan import Scan
from faceviewer.pipeline.tracking import TrackedFrame

if TYPE_CHECKING:
    from faceviewer.pipeline.sitter import Sitter

MAX_PIXEL_MM, MIN_DISTANCE_MM, MIN_CONFIDENCE = 2.7, 250.0, 0.7
MAX_TURN_DEG = 45.0
RECOUNT_FRAMES = 8
FULL_COVERAGE = 0.8


class Hint(StrEnum):
    """What the person should do for a better scan. Each value is a line for them to read."""

    STEP_IN = "Step in front of the camera"
    ONE_AT_A_TIME = "One person at a time"
    COME_CLOSER = "Come closer"
    MOVE_BACK = "Move back a little"
    CENTRE = "Move to the middle"
    FACE_THE_CAMERA = "Face the camera"
    UNCOVER = "Uncover your face"
    TURN = "Turn your head slowly from side to side"
    NONE = ""


@dataclass(frozen=True, eq=False)
class Moment:
    """One live frame, and what has been merged of its person. Later frames leave it alone.

    Attributes
    ----------
    frame : Frame
    tracked : TrackedFrame
        Its `person` changes whenever the merging starts afresh.
    hint : Hint
    """

    frame: Frame
    tracked: TrackedFrame
    hint: Hint
    sitter: Sitter | None = field(repr=False)

    @property
    def frames(self) -> int:
        """How many frames of this person have been merged."""
        return self.sitter.surface.frames if self.sitter else 0

    @property
    def coverage(self) -> float:
        """The share of their face that has been seen well."""
        return self.sitter.surface.coverage if self.sitter else 0.0

    @property
    def covered(self) -> np.ndarray | None:
        """The same for each vertex of `FINE_GRID`, from 0 to 1."""
        return self.sitter.surface.covered if self.sitter else None

    def frame_scan(self) -> Scan:
        """Return this frame alone as a scan."""
        return self.tracked.scan(self.frame)

    def fused_scan(self) -> Scan | None:
        """Return the person's frames so far as one scan; None if nobody is being followed."""
        return self.sitter.scan() if self.sitter else None


class Watcher:
    """Iterate it for a `Moment` of each frame that there was time for. It writes nothing.

    Parameters
    ----------
    source : FrameSource
        Closing it ends the iteration.

    Examples
    --------
    >>> [moment.frames for moment in fv.Watcher(fv.open_clip("clip"))]
    [1, 2, 3, 4, 5, 6]
    """

    def __init__(self, source: FrameSource) -> None:
        self.source, self._restart = source, threading.Event()

    def restart(self) -> None:
        """Forget what has been merged, from the next frame on. Any thread may call this."""
        self._restart.set()

    def __iter__(self) -> Iterator[Moment]:
        from faceviewer.pipeline.tracker import Tracker  # spares the window's launch numba

        tracker = Tracker(is_live=True)
        for frame in self.source:
            if self._restart.is_set():
                self._restart.clear()
                tracker.forget()
            tracked = tracker.step(frame)
            sitter = tracker.current.snapshot() if tracker.current and tracked.is_fused else None
            moment = Moment(frame, tracked, _hint(frame, tracked, sitter), sitter)
            if moment.hint is Hint.ONE_AT_A_TIME and moment.frames >= RECOUNT_FRAMES:
                tracker.forget()  # only a new search tells whether the other has left
            yield moment


def _hint(frame: Frame, tracked: TrackedFrame, sitter: Sitter | None) -> Hint:
    if tracked.transform is None:
        return Hint.STEP_IN
    if sitter and any(problem.cause is Cause.UNCLEAR_FACE for problem in sitter.problems):
        return Hint.ONE_AT_A_TIME
    tip = tracked.landmarks["nose_tip"]
    places = np.array(frame.intrinsics.project(np.array([*tracked.landmarks.values()]))).T
    facing = -tracked.transform[2, :3] @ tip / np.linalg.norm(tip)
    faults = {
        Hint.COME_CLOSER: -tip[2] / frame.intrinsics.fx > MAX_PIXEL_MM,
        Hint.MOVE_BACK: -tip[2] < MIN_DISTANCE_MM,
        Hint.CENTRE: ((places < 0) | (places > frame.depth_mm.shape)).any(),
        Hint.FACE_THE_CAMERA: facing < np.cos(np.radians(MAX_TURN_DEG)) or sitter is None,
        Hint.UNCOVER: tracked.confidence < MIN_CONFIDENCE,
        Hint.TURN: sitter and sitter.surface.coverage < FULL_COVERAGE,
    }
    return next((hint for hint, applies in faults.items() if applies), Hint.NONE)
