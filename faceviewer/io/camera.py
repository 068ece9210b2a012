"""A pinhole camera with Brown-Conrady distortion, and the points that its pixels see."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-5  # in normalised coordinates: about a hundredth of a pixel


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels.

    Attributes
    ----------
    distortion : tuple of float
        OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6, or none.
    """

    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    distortion: tuple[float, ...] = ()

    def unproject(self, depth: np.ndarray) -> np.ndarray:
        """Turn depths (rows, columns) into x, y and z planes. NaN is no measurement.

        The camera is at the origin and looks along -z, with +y up.
        """
        row, column = np.arange(depth.shape[0])[:, None], np.arange(depth.shape[1])
        y = (row - self.cy) / self.fy
        x = (column - self.cx - (self.skew * y if self.skew else 0)) / self.fx
        if any(self.distortion):
            x, y = (np.array(plane) for plane in np.broadcast_arrays(x, y))
            seen = np.isfinite(depth)
            x[seen], y[seen] = self._undistort(x[seen], y[seen])
        return np.stack([x * depth, (0 - y) * depth, -depth])

    def _undistort(self, seen_x: np.ndarray, seen_y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Invert the distortion by fixed-point iteration. NaN where no ray reaches the pixel."""
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        found_x, found_y = np.full((2, len(seen_x)), np.nan)
        x, y, open_places = seen_x, seen_y, np.arange(len(seen_x))
        for _ in range(_MAX_ITERATIONS):
            r2 = x * x + y * y
            radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            next_x = (seen_x[open_places] - 2 * p1 * x * y - p2 * (r2 + 2 * x * x)) / radial
            next_y = (seen_y[open_places] - 2 * p2 * x * y - p1 * (r2 + 2 * y * y)) / radial
            step = np.where(radial > 0, np.abs(next_x - x) + np.abs(next_y - y), np.nan)
            done, going = step < _TOLERANCE, step >= _TOLERANCE
            found_x[open_places[done]], found_y[open_places[done]] = next_x[done], next_y[done]
            x, y, open_places = next_x[going], next_y[going], open_places[going]
            if not len(open_places):
                break
        return found_x, found_y
