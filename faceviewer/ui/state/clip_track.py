"""A clip as it was tracked. It touches no widget, so it is made in a job."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

import numpy as np

from faceviewer.core.frames import Clip
from faceviewer.core.scan import Scan
from faceviewer.io.clips import open_clip
from faceviewer.pipeline.clips import TrackedClip
from faceviewer.pipeline.progress import Batch
from faceviewer.pipeline.tracking import TrackedFrame


class Use(IntEnum):
    """What became of a frame. Where frames share a pixel, the highest shows."""

    FUSED = 0
    LEFT_OUT = 1
    LOST = 2
    OTHER_PERSON = 3


@dataclass(frozen=True, eq=False)
class ClipTrack:
    """The fused `scan`, and a row for each of N frames. Depths stay on disk, in `clip`.

    Attributes
    ----------
    times_s, confidences, uses : ndarray of shape (N,)
    angles_deg : ndarray of shape (N, 3)
        Yaw, pitch and roll; NaN where no face was found.
    """

    clip: Clip
    scan: Scan
    frames: tuple[TrackedFrame, ...]
    times_s: np.ndarray
    angles_deg: np.ndarray
    confidences: np.ndarray
    uses: np.ndarray

    @classmethod
    def of(cls, path: Path, batch: Batch) -> ClipTrack:
        start, clip = time.perf_counter(), open_clip(path)
        try:
            tracking = TrackedClip(clip, batch)
            frames = tuple(replace(frame, landmarks={}) for frame in tracking)
            scan = replace(tracking.scan(), reading_s=time.perf_counter() - start)
        except BaseException:
            clip.close()
            raise
        people = Counter(frame.person for frame in frames if frame.is_fused)
        main = max(people, key=people.__getitem__, default=None)
        return cls(
            clip,
            scan,
            frames,
            np.array([frame.time_s for frame in frames]),
            np.array([frame.angles_deg or (np.nan,) * 3 for frame in frames]),
            np.array([frame.confidence for frame in frames]),
            np.array([_use_of(frame, main) for frame in frames]),
        )


def _use_of(frame: TrackedFrame, main: int | None) -> Use:
    if frame.transform is None:
        return Use.LOST
    if main is not None and frame.person not in (None, main):
        return Use.OTHER_PERSON
    return Use.FUSED if frame.is_fused else Use.LEFT_OUT
