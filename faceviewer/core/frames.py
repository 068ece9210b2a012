"""A depth camera, one of its frames, and what gives frames."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-5  # in normalised coordinates: about a hundredth of a pixel

SIMULATED = "simulated"  # the name of the camera that needs no hardware


@dataclass(frozen=True)
class Intrinsics:
    """A pinhole camera in pixels, with Brown-Conrady distortion. None is what was not stated."""

    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    distortion: tuple[float, ...] = ()  # OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6
    unit_mm: float | None = None
    shape: tuple[int, int] | None = None  # rows, columns

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """Turn depths (rows, columns) into x, y and z (3, rows, columns). NaN is no measurement.

        The camera is at the origin and looks along -z, with +y up.
        """
        row, column = np.arange(depth.shape[0])[:, None], np.arange(depth.shape[1])
        y = (row - self.cy) / self.fy
        x = (column - self.cx - (self.skew * y if self.skew else 0)) / self.fx
        if any(self.distortion):
            x, y = (np.array(plane) for plane in np.broadcast_arrays(x, y))
            measured = np.isfinite(depth)
            x[measured], y[measured] = self._undistort(x[measured], y[measured])
        return np.stack([x * depth, (0 - y) * depth, -depth])

    @property
    def lens(self) -> tuple[float, ...]:
        """The 13 numbers that `pixel_of` takes."""
        terms = self.fx, self.fy, self.cx, self.cy, self.skew, *(self.distortion or (0,) * 8)
        return tuple(map(float, terms))

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the fractional rows and columns of points (N, 3) in front of the camera."""
        x, y = -points[:, 0] / points[:, 2], points[:, 1] / points[:, 2]
        return pixel_of(x, y, distortion_at(x, y, self.lens), self.lens)

    def _undistort(self, distorted_x: np.ndarray, distorted_y: np.ndarray) -> np.ndarray:
        """Invert the distortion by fixed-point iteration. NaN where no ray reaches the pixel."""
        ideal = np.full((2, len(distorted_x)), np.nan)
        x, y, pending = distorted_x, distorted_y, np.arange(len(distorted_x))
        for _ in range(_MAX_ITERATIONS):
            radial, shift_x, shift_y = distortion_at(x, y, self.lens)
            next_x = (distorted_x[pending] - shift_x) / radial
            next_y = (distorted_y[pending] - shift_y) / radial
            step = np.where(radial > 0, np.abs(next_x - x) + np.abs(next_y - y), np.nan)
            converged, active = step < _TOLERANCE, step >= _TOLERANCE
            ideal[:, pending[converged]] = next_x[converged], next_y[converged]
            x, y, pending = next_x[active], next_y[active], pending[active]
            if not len(pending):
                break
        return ideal


# These two take numbers or arrays, and the tracker compiles them.
def distortion_at(x: Any, y: Any, lens: tuple[float, ...]) -> tuple[Any, Any, Any]:
    """Return the radial factor, and the tangential shifts in x and y."""
    k1, k2, p1, p2, k3, k4, k5, k6 = lens[5:]
    r2 = x * x + y * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    return radial, 2 * p1 * x * y + p2 * (r2 + 2 * x * x), 2 * p2 * x * y + p1 * (r2 + 2 * y * y)


def pixel_of(
    x: Any, y: Any, distortion: tuple[Any, Any, Any], lens: tuple[float, ...]
) -> tuple[Any, Any]:
    """Return the row and column of a ray, whose x is to the right and y down, at unit depth."""
    (fx, fy, cx, cy, skew), (radial, shift_x, shift_y) = lens[:5], distortion
    x, y = x * radial + shift_x, y * radial + shift_y
    return cy + fy * y, cx + fx * x + skew * y


@dataclass(frozen=True, eq=False)
class Frame:
    """One depth picture.

    Parameters
    ----------
    depth_mm : ndarray of float32, of shape (rows, columns)
        Along the camera's axis; NaN where nothing was measured. A frame that could not be read
        has none measured, and says why in `fault`.
    intrinsics : Intrinsics
    number : int
        Its place in its source, from 0. A live camera skips the numbers of dropped frames.
    time_s : float
        Since the source's first frame.

    Examples
    --------
    >>> fv.Frame(np.full((4, 6), 800, np.float32), fv.Intrinsics(500, 500, 2.5, 1.5))
    <Frame 0: 6 × 4>
    """

    depth_mm: np.ndarray
    intrinsics: Intrinsics
    number: int = 0
    time_s: float = 0.0
    fault: str = ""

    def __repr__(self) -> str:
        return f"<Frame {self.number}: {self.depth_mm.shape[1]} × {self.depth_mm.shape[0]}>"


class FrameSource(ABC):
    """Gives frames in order when iterated: a clip, or a live camera. Use it in a `with` block.

    A live camera's iterator waits for the next frame and gives the newest, so a slow reader drops
    frames and never queues them. It ends once `close` is called, from any thread, and raises
    `CameraError` if the camera is lost.

    Attributes
    ----------
    name : str
        For people to read.
    fps : float
    is_synthetic : bool
        It shows people who do not exist.
    """

    name: str
    fps: float
    is_synthetic = False

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def close(self) -> None:  # noqa: B027  (a folder holds nothing open)
        """Let go of the device or the file."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Clip(FrameSource):
    """Frames on disk at `path`, which any thread may read in any order."""

    path: Path

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, number: int) -> Frame: ...

    def __iter__(self) -> Iterator[Frame]:
        return (self[number] for number in range(len(self)))
