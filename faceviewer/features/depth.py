"""The depth image: z(x, y) of the registered face, with a record of what was really measured."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

HALF_WIDTH_MM = 80.0
HALF_HEIGHT_MM = 95.0
MAX_SEAM_MM = 8.0  # to either side of the midline


class Cell(IntEnum):
    EMPTY = 0
    MEASURED = 1
    FILLED = 2  # a hole in the scan
    SPIKE = 3  # a stray point was taken out; filled in if it is inside the face
    COVERED = 4  # likewise, for hair or a hand


@dataclass(frozen=True, eq=False)
class DepthImage:
    """Depth on a square grid whose middle cell is the nose tip. Row 0 is at the top.

    Attributes
    ----------
    z_mm : ndarray of shape (rows, columns)
        Smoothed, with holes filled; NaN off the scan.
    cells : ndarray of the same shape
        Where each value came from, as `Cell`.
    """

    z_mm: np.ndarray
    cells: np.ndarray
    pixel_mm: float

    @classmethod
    def blank(cls, pixel_mm: float) -> DepthImage:
        shape = [2 * int(half / pixel_mm) + 1 for half in (HALF_HEIGHT_MM, HALF_WIDTH_MM)]
        return cls(np.full(shape, np.nan, np.float32), np.zeros(shape, np.uint8), pixel_mm)

    @cached_property
    def measured(self) -> np.ndarray:
        return self.cells == Cell.MEASURED

    @property
    def x_mm(self) -> np.ndarray:
        return (np.arange(self.z_mm.shape[1]) - self.z_mm.shape[1] // 2) * self.pixel_mm

    @property
    def y_mm(self) -> np.ndarray:
        return (self.z_mm.shape[0] // 2 - np.arange(self.z_mm.shape[0])) * self.pixel_mm

    @property
    def points_mm(self) -> np.ndarray:
        """Every cell as a point, of shape (rows, columns, 3)."""
        return np.dstack([*np.meshgrid(self.x_mm, self.y_mm), self.z_mm])

    def to_pixels(self, xy_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the fractional rows and columns of points (..., 2)."""
        xy_mm = np.asarray(xy_mm)
        rows, columns = self.z_mm.shape
        x, y = xy_mm[..., 0] / self.pixel_mm, xy_mm[..., 1] / self.pixel_mm
        return rows // 2 - y, columns // 2 + x

    def to_mm(self, pixels: np.ndarray) -> np.ndarray:
        """Return the (x, y) of (row, column) pairs."""
        from_middle = pixels - np.array(self.z_mm.shape) // 2
        return from_middle[..., ::-1] * (self.pixel_mm, -self.pixel_mm)

    def sample(self, xy_mm: np.ndarray, image: np.ndarray | None = None) -> np.ndarray:
        """Interpolate the depth bilinearly at places in the registered frame.

        Parameters
        ----------
        xy_mm : array_like of shape (..., 2)
            Millimetres from the nose tip: +x to the subject's left, +y up.
        image : ndarray shaped like `z_mm`, optional
            Other values on this grid, to interpolate instead of the depth.

        Returns
        -------
        ndarray of float32, of shape (...)
            z in millimetres, negative behind the nose tip; NaN off the scan. Holes are filled in:
            `is_measured` tells where.

        Examples
        --------
        >>> depth = fv.Face.of(fv.analyse("scan.ply")).depth
        >>> tip, cheek, outside = depth.sample([(0, 0), (40, 0), (500, 0)])
        >>> print(abs(tip) < 1, -50 < cheek < -15, outside)
        True True nan
        """
        # Written out because importing scipy.ndimage would slow the window's launch by a tenth.
        source = self.z_mm if image is None else np.ascontiguousarray(image, np.float32)
        (rows, columns), (height, width) = self.to_pixels(xy_mm), source.shape
        within = np.fmin(np.fmax(rows, 0), height - 1), np.fmin(np.fmax(columns, 0), width - 1)
        top = np.minimum(within[0].astype(np.int32), height - 2)
        left = np.minimum(within[1].astype(np.int32), width - 2)
        flat, at = source.ravel(), (top * width + left).astype(np.intp)
        a, b, c, d = (flat[step:].take(at) for step in (0, 1, width, width + 1))
        down, across = (within[0] - top).astype(np.float32), (within[1] - left).astype(np.float32)
        upper, lower = a + (b - a) * across, c + (d - c) * across
        inside = (within[0] == rows) & (within[1] == columns)
        return np.where(inside, upper + (lower - upper) * down, np.float32(np.nan))

    def is_measured(self, xy_mm: np.ndarray) -> np.ndarray:
        """Tell whether the cell nearest each point (..., 2) was measured."""
        rows, columns = (np.fmax(at + 1.5, 0).astype(int) for at in self.to_pixels(xy_mm))
        framed = self._measured_in_frame
        return framed[np.minimum(rows, len(framed) - 1), np.minimum(columns, framed.shape[1] - 1)]

    @cached_property
    def _measured_in_frame(self) -> np.ndarray:
        return np.pad(self.measured, 1)

    @cached_property
    def mirror_completed(self) -> DepthImage:
        """This image, with each side's mirror image standing in where the other has no depth.

        A profile stops just short of the midline, so a narrow seam there is closed as well.
        """
        z = np.where(np.isnan(self.z_mm), self.z_mm[:, ::-1], self.z_mm)
        middle, reach = z.shape[1] // 2, int(MAX_SEAM_MM / self.pixel_mm)
        for step in range(reach, -1, -1):
            for column, outer in (
                (middle + step, middle + step + 1),
                (middle - step, middle - step - 1),
            ):
                z[:, column] = np.where(np.isnan(z[:, column]), z[:, outer], z[:, column])
        return replace(self, z_mm=z)

    def drape(self, xy_mm: np.ndarray) -> np.ndarray:
        """Lift points (..., 2) onto the surface; z is NaN off it."""
        return np.concatenate([xy_mm, self.sample(xy_mm)[..., None]], axis=-1)
