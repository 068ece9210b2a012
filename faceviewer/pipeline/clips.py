"""Track a clip, and fuse it into one scan."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.frames import Clip, Frame
from faceviewer.core.problems import Cause, Problem, Stage, Status
from faceviewer.core.scan import Capture, Scan
from faceviewer.io.clips import open_clip
from faceviewer.pipeline.progress import DEFAULT_BATCH, Batch, ProgressMeter
from faceviewer.pipeline.tracking import SEVERAL_PEOPLE, TrackedFrame, scan_of_frame

if TYPE_CHECKING:
    from faceviewer.pipeline.sitter import Sitter
    from faceviewer.pipeline.tracker import Tracker

ClipSource = Clip | str | os.PathLike[str]
MAX_BYSTANDER_SHARE = 0.25  # of the main person's frames; someone seen for more may be who is meant
KEY_STEP = 5


class TrackedClip:
    """Iterating it tracks a clip, once; `scan` then gives the frames fused.

    Parameters
    ----------
    clip : Clip or path
    batch : Batch

    Examples
    --------
    >>> tracked = fv.TrackedClip("clip")
    >>> {frame.status.value for frame in tracked}, tracked.scan().capture.frames_used
    ({'ok'}, 6)
    """

    def __init__(self, clip: ClipSource, batch: Batch = DEFAULT_BATCH) -> None:
        self._tracker, self._digest, self._count = _new_tracker(), hashlib.sha256(), 0
        self._fallback: tuple[float, Frame] | None = None
        self._frames = self._track(clip, batch)

    def __iter__(self) -> Iterator[TrackedFrame]:
        return self._frames

    def scan(self) -> Scan:
        """Return the scan of the person seen for longest, after tracking any frames that are left.

        If no frame shows a face for sure, it is the likeliest frame, whose analysis says why.
        """
        for _ in self:
            pass
        self._tracker.verify()
        if sitters := [sitter for sitter in self._tracker.sitters if sitter.surface.frames]:
            main = max(sitters, key=lambda sitter: sitter.seen)
            scan = main.scan()
            problems = (*scan.capture.problems, *_problems(main, sitters, self._count))
            scan = replace(scan, capture=replace(scan.capture, problems=problems))
        elif self._fallback:
            scan = scan_of_frame(self._fallback[1], Capture())
        else:
            raise FaceviewerError(f"No frame of {self._path} can be read. {self._fault}")
        capture = replace(scan.capture, frames=self._count, key=self._digest.hexdigest()[:32])
        return replace(scan, source=self._path, capture=capture)

    def _track(self, source: ClipSource, batch: Batch) -> Iterator[TrackedFrame]:
        with _opened(source) as clip:
            self._path, self._fault = clip.path, ""
            for frame, tracked in _steps(self._tracker, clip, batch):
                self._count, self._fault = self._count + 1, self._fault or frame.fault
                sample = np.nan_to_num(frame.depth_mm[::KEY_STEP, ::KEY_STEP])
                self._digest.update(np.round(sample).astype("<i4").tobytes())
                if not frame.fault and (
                    not self._fallback or tracked.confidence > self._fallback[0]
                ):
                    self._fallback = tracked.confidence, frame
                yield tracked


def track(clip: ClipSource, batch: Batch = DEFAULT_BATCH) -> Iterator[TrackedFrame]:
    """Follow the face through a clip.

    Parameters
    ----------
    clip : Clip or path
    batch : Batch

    Yields
    ------
    TrackedFrame
        One for each frame, in order.

    Examples
    --------
    >>> [frame.person for frame in fv.track("clip")]
    [0, 0, 0, 0, 0, 0]
    """
    with _opened(clip) as frames:
        yield from (tracked for _, tracked in _steps(_new_tracker(), frames, batch))


def fuse(clip: ClipSource, batch: Batch = DEFAULT_BATCH) -> Scan:
    """Merge a clip into one scan of one person. `analyse` does this when given a clip's path.

    Parameters
    ----------
    clip : Clip or path
    batch : Batch

    Returns
    -------
    Scan
        The face alone, in millimetres, posed as in the first frame that was used.

    Examples
    --------
    >>> fv.open_gallery("gallery").search(fv.fuse("clip")).match
    'Ada'
    """
    return TrackedClip(clip, batch).scan()


def _new_tracker() -> Tracker:
    from faceviewer.pipeline.tracker import Tracker  # spares the window's launch numba

    return Tracker()


def _opened(source: ClipSource) -> AbstractContextManager[Clip]:
    return nullcontext(source) if isinstance(source, Clip) else open_clip(source)


def _steps(tracker: Tracker, clip: Clip, batch: Batch) -> Iterator[tuple[Frame, TrackedFrame]]:
    meter = ProgressMeter(batch, "Tracking the face", len(clip))
    for frame in clip:
        tracked = tracker.step(frame)
        meter.advance()
        yield frame, tracked


def _problems(main: Sitter, sitters: list[Sitter], frames: int) -> Iterator[Problem]:
    """Report other people, and frames that were left out."""
    used = main.surface.frames
    others = [s.seen for s in sitters if s.number in main.others or main.number in s.others]
    share = f"{used:,} of {frames:,} frames"
    if others and max(others) > MAX_BYSTANDER_SHARE * main.seen:
        yield SEVERAL_PEOPLE
    elif others:
        message = f"The clip shows several people. The one in {share} is used."
        yield replace(SEVERAL_PEOPLE, cause=Cause.SEVERAL_FACES, message=message)
    elif used < frames:
        message = f"{share} were fused. The rest fit badly, or may show someone else."
        yield Problem(Stage.READING, Cause.FRAMES_LEFT_OUT, message, "", Status.OK)
