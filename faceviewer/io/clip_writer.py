"""Record frames as a clip's folder."""

from __future__ import annotations

import io
import json
import math
import os
from pathlib import Path

import numpy as np
from PIL import Image

from faceviewer.core.errors import CameraError, FaceviewerError
from faceviewer.core.frames import Clip, Frame, FrameSource
from faceviewer.io.atomic import write_bytes, write_text, writing
from faceviewer.io.clips import open_clip
from faceviewer.io.intrinsics import intrinsics_fields
from faceviewer.io.limits import MAX_FRAMES

_MAX_SAMPLE = 65534  # 65535 is read as saturation


class ClipWriter:
    """Writes frames into a new or empty folder, which is a whole clip after each one.

    There is nothing to close, so a crash loses at most the frame in hand. Nothing is written
    before the first frame, and nothing is ever replaced.

    Parameters
    ----------
    folder : path
    fps : float
    is_synthetic : bool
        Marks the clip as showing people who do not exist.

    Attributes
    ----------
    count : int
        The frames written so far.

    Examples
    --------
    >>> writer = fv.ClipWriter("wall", fps=30)
    >>> writer.add(fv.Frame(np.full((4, 6), 800, np.float32), fv.Intrinsics(500, 500, 2.5, 1.5)))
    >>> len(fv.open_clip("wall"))
    1
    """

    def __init__(
        self, folder: str | os.PathLike[str], fps: float, is_synthetic: bool = False
    ) -> None:
        if not 0 < fps < math.inf:
            raise FaceviewerError(f"A clip cannot have {fps} frames a second.")
        self.folder, self.count = Path(folder), 0
        self._fps, self._is_synthetic = float(fps), is_synthetic
        self._camera: dict[str, float] | None = None
        self._start_s, self._tick = 0.0, -1
        self._check_empty()

    def add(self, frame: Frame) -> None:
        """Write one frame. Raises `FaceviewerError` if it cannot; the earlier ones are kept."""
        if self.count == MAX_FRAMES:
            raise FaceviewerError(
                f"{self.folder} is full, at {MAX_FRAMES:,} frames. Start another."
            )
        unit_mm = frame.intrinsics.unit_mm or 1.0
        rows, columns = frame.depth_mm.shape
        camera = intrinsics_fields(frame.intrinsics)
        camera |= {"width": columns, "height": rows, "depth_unit_mm": float(unit_mm)}
        if self._camera is None:
            self._begin(camera)
            self._camera, self._start_s = camera, frame.time_s
        # Dropped frames leave gaps in the names, so that the others keep their times.
        self._tick = max(round((frame.time_s - self._start_s) * self._fps), self._tick + 1)
        stem = self.folder / f"{self._tick:06d}"
        if camera != self._camera:
            write_text(stem.with_suffix(".json"), json.dumps(camera), overwrite=False)
        suffix, data = _encoded(frame.depth_mm / unit_mm)
        write_bytes(stem.with_suffix(suffix), data, overwrite=False)
        self.count += 1

    def _begin(self, camera: dict[str, float]) -> None:
        self._check_empty()
        with writing(self.folder):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        fields = camera | {"fps": self._fps, "timed_by_name": True, "synthetic": self._is_synthetic}
        write_text(self.folder / "intrinsics.json", json.dumps(fields, indent=2), overwrite=False)

    def _check_empty(self) -> None:
        with writing(self.folder):
            is_free = not os.path.lexists(self.folder) or (
                self.folder.is_dir() and not any(self.folder.iterdir())
            )
        if not is_free:
            raise FaceviewerError(
                f"{self.folder} exists, and a recording never replaces anything. "
                "Choose a new or empty folder."
            )


def record(
    source: FrameSource,
    folder: str | os.PathLike[str],
    *,
    seconds: float = math.inf,
    frames: int = MAX_FRAMES,
) -> Clip:
    """Write a source's frames as a clip, until it ends, is closed or reaches a limit.

    If the camera is lost or the disk is full, this raises, and what was written is a valid clip.

    Parameters
    ----------
    source : FrameSource
        It is left open.
    folder : path
        New or empty.
    seconds, frames : float, int
        The limits.

    Returns
    -------
    Clip

    Examples
    --------
    >>> with fv.open_camera("simulated") as camera:
    ...     clip = fv.record(camera, "visit", frames=5)
    >>> len(clip), clip.is_synthetic
    (5, True)
    """
    if not (seconds > 0 and frames > 0):
        raise FaceviewerError("A recording's seconds and frames must be above zero.")
    writer, start_s = ClipWriter(folder, source.fps, source.is_synthetic), None
    try:
        for frame in source:
            start_s = frame.time_s if start_s is None else start_s
            if frame.time_s - start_s >= seconds:
                break
            writer.add(frame)
            if writer.count >= frames:
                break
    except CameraError as error:
        if writer.count:
            raise CameraError(f"{error} What was recorded is kept in {folder}.") from error
        raise
    if not writer.count:
        raise CameraError(f"{source.name} gave no frames, so nothing was recorded.")
    return open_clip(folder)


def _encoded(steps: np.ndarray) -> tuple[str, bytes]:
    """Return a 16-bit PNG if that loses nothing, else a TIFF of floats, with its suffix."""
    steps = np.where(np.isfinite(steps) & (steps > 0), steps, 0).astype(np.float32, copy=False)
    whole, file = np.rint(steps), io.BytesIO()
    if whole.max() <= _MAX_SAMPLE and np.all(np.abs(steps - whole) <= 1e-6 * steps):
        Image.fromarray(whole.astype(np.uint16)).save(file, "PNG", compress_level=1)
        return ".png", file.getvalue()
    Image.fromarray(steps).save(file, "TIFF")
    return ".tif", file.getvalue()
