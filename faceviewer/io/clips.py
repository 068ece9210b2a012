"""Open a clip: a folder of numbered depth pictures, or a camera's recording."""

from __future__ import annotations

import math
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from faceviewer.core.frames import Clip, Frame, Intrinsics
from faceviewer.io import arrays, depth_picture
from faceviewer.io.clip_files import (
    ARRAY_SUFFIXES,
    clip_intrinsics_file,
    clip_parts,
    is_recording,
)
from faceviewer.io.clip_files import is_clip as is_clip
from faceviewer.io.clip_frames import frame_files, numbers_in
from faceviewer.io.failures import FormatError, ReadError, ScanReadError, read_errors
from faceviewer.io.grids import depth_in_mm
from faceviewer.io.intrinsics import intrinsics_in, load_fields, states_camera
from faceviewer.io.limits import check_file, check_frame_count
from faceviewer.io.realsense_recording import RealSenseRecording

_FPS_RANGE = (0.001, 10_000)
_MAX_BLANK_SIDE = 4096
_ADVICE = 'A clip is a folder of 0000.png, 0001.png and so on, with "fps" in its intrinsics.json.'


def open_clip(path: str | os.PathLike[str]) -> Clip:
    """Open a clip. Raises `ScanReadError`, which names it, the cause and what to try.

    Parameters
    ----------
    path : path
        A folder of numbered depth pictures whose intrinsics.json has `fps`, or a RealSense
        recording (.bag or .db3).

    Returns
    -------
    Clip
        Has a length, and gives each `Frame` by number or in order. A frame that cannot be read
        has nothing measured, and says why in its `fault`.

    Examples
    --------
    >>> _ = fv.record(fv.open_camera("simulated"), "visit", frames=3)
    >>> with fv.open_clip("visit") as clip:
    ...     len(clip), clip.fps, clip[2]
    (3, 15.0, <Frame 2: 640 × 480>)
    """
    path = Path(path)
    with read_errors(path, ScanReadError):
        return RealSenseRecording(path) if is_recording(path) else FolderClip(path)


class FolderClip(Clip):
    """The frames in a folder, as it was when opened. Each is read when asked for."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.absolute().name
        self._shared = clip_intrinsics_file(path)
        path.stat()
        fields = load_fields(self._shared) if self._shared.is_file() else {}
        self.fps, self.is_synthetic = _fps(fields.get("fps")), fields.get("synthetic") is True
        self._is_timed_by_name = fields.get("timedbyname") is True
        parts = clip_parts(path)
        self._files = frame_files(parts)
        if not self._files:
            raise FormatError("it has no frames", _ADVICE)
        check_frame_count(len(self._files))
        self._own = {part.stem: part for part in parts if part.suffix.lower() == ".json"}
        self._intrinsics = self._usual_intrinsics()

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, number: int) -> Frame:
        file, number = self._files[number], number % len(self)
        ticks = numbers_in(file)[-1] - numbers_in(self._files[0])[-1]
        time_s = (ticks if self._is_timed_by_name else number) / self.fps
        try:
            with read_errors(file), np.errstate(all="ignore"):
                intrinsics = self._intrinsics_of(file)
                depth_mm = depth_in_mm(_read_samples(file), intrinsics, np.float32)
        except ReadError as error:
            return Frame(_blank(self._intrinsics), self._intrinsics, number, time_s, str(error))
        return Frame(depth_mm, intrinsics, number, time_s)

    def _usual_intrinsics(self) -> Intrinsics:
        """Return the folder's or, where each frame has its own, the first that can be read."""
        if not states_camera(self._shared):
            for file in self._files:
                if file.stem in self._own:
                    with suppress(ReadError):
                        return self._intrinsics_of(file)
        return intrinsics_in([self._shared])

    def _intrinsics_of(self, file: Path) -> Intrinsics:
        if own := self._own.get(file.stem):
            return intrinsics_in([own, self._shared])
        return self._intrinsics


def _read_samples(file: Path) -> np.ndarray:
    check_file(file)
    return (arrays if file.suffix.lower() in ARRAY_SUFFIXES else depth_picture).read_samples(file)


def _fps(stated: object) -> float:
    if stated is None:
        raise FormatError("it is not a clip", _ADVICE)
    with suppress(ValueError):
        if _FPS_RANGE[0] <= (fps := float(str(stated))) <= _FPS_RANGE[1]:
            return fps
    advice = 'State the frames a second in its intrinsics.json, such as "fps": 30.'
    raise FormatError(f"its fps of {stated!r:.40} is not a frame rate", advice)


def _blank(intrinsics: Intrinsics) -> np.ndarray:
    sides = intrinsics.shape or (2 * intrinsics.cy + 1, 2 * intrinsics.cx + 1)
    shape = [round(side) if 1 <= side <= _MAX_BLANK_SIDE else 1 for side in sides]
    return np.full(shape, math.nan, np.float32)
