"""The face model's own grid: rays from inside the head, densest about the nose."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.geometry import cross, unit

CENTRE_MM = np.array([0.0, 12.0, -100.0])  # in the registered frame
ROUNDNESS = 3.5  # of the outline: 2 is an ellipse, and more is squarer


@dataclass(frozen=True)
class Grid:
    """A rounded patch of a `rows` × `columns` lattice, top row first, in reading order."""

    rows: int
    columns: int

    @cached_property
    def lattice(self) -> tuple[np.ndarray, ...]:
        """Across and up, each from -1 to 1, as images."""
        return tuple(np.meshgrid(np.linspace(-1, 1, self.columns), np.linspace(1, -1, self.rows)))

    @cached_property
    def inside(self) -> np.ndarray:
        across, up = self.lattice
        return np.abs(across) ** ROUNDNESS + np.abs(up) ** ROUNDNESS < 0.999

    @cached_property
    def index(self) -> np.ndarray:
        """The vertex at each place of the lattice, or -1."""
        return np.where(self.inside, np.cumsum(self.inside).reshape(self.inside.shape) - 1, -1)

    @cached_property
    def nearest(self) -> np.ndarray:
        """The vertex at each place of the lattice, or else the nearest one."""
        from scipy.ndimage import distance_transform_edt  # here, as in `blur`

        return self.index[tuple(distance_transform_edt(~self.inside, return_indices=True)[1])]

    @cached_property
    def angles_deg(self) -> tuple[np.ndarray, np.ndarray]:
        """The azimuth and elevation of each place's ray, as images."""
        across, up = self.lattice
        return 48 * across + 38 * across**3, -7 + 46 * up + 12 * up**3

    @cached_property
    def directions(self) -> np.ndarray:
        azimuth, elevation = (np.radians(image[self.inside]) for image in self.angles_deg)
        level = np.cos(elevation)
        return np.column_stack(
            [level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)]
        )

    @cached_property
    def mirrored(self) -> np.ndarray:
        """Each vertex's twin on the other side of the face."""
        return self.index[:, ::-1][self.inside]

    @cached_property
    def neighbours(self) -> np.ndarray:
        """Right, left, upper and lower neighbours, of shape (4, V); itself at the rim."""
        padded = np.pad(self.index, 1, constant_values=-1)
        shifted = (padded[1:-1, 2:], padded[1:-1, :-2], padded[:-2, 1:-1], padded[2:, 1:-1])
        return np.array([np.where(s < 0, self.index, s)[self.inside] for s in shifted])

    def normals(self, shape: np.ndarray, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the outward unit normals of a shape (V, 3) on this grid, `at` some vertices."""
        return normals_of(shape, self.neighbours[:, at])

    def every(self, step: int) -> np.ndarray:
        """Return the vertices on every `step`-th row and column."""
        picked = self.index[::step, ::step]
        return picked[picked >= 0]

    def blur(self, values: np.ndarray, weights: np.ndarray, cells: float) -> np.ndarray:
        """Smooth `values` (V, C) with `weights` (V,): normalised convolution, of sigma `cells`."""
        from scipy.ndimage import gaussian_filter  # here, to spare start-up a quarter of a second

        image = np.zeros((self.rows, self.columns, values.shape[1] + 1), np.float32)
        image[self.inside] = np.column_stack([values * weights[:, None], weights + 1e-3])
        blurred = gaussian_filter(image, (cells, cells, 0), truncate=3)[self.inside]
        return blurred[:, :-1] / blurred[:, -1:]

    def blur_known(self, values: np.ndarray, cells: float) -> np.ndarray:
        """Smooth `values` (V,), of which NaN is unknown, into a column (V, 1)."""
        return self.blur(np.nan_to_num(values)[:, None], np.isfinite(values), cells)

    def displaced(self, shape: np.ndarray, offsets: np.ndarray, cells: float) -> np.ndarray:
        """Move a shape (V, 3) along its normals by the blurred `offsets` (V,), NaN if unknown."""
        return shape + self.blur_known(offsets, cells) * self.normals(shape)


def normals_of(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return unit normals (N, 3), from the right, left, upper and lower `neighbours` (4, N)."""
    around = np.ascontiguousarray(points.T).take(neighbours, axis=1)  # whole rows are quicker
    across, up = (around[:, ::2] - around[:, 1::2]).transpose(1, 2, 0)
    return np.ascontiguousarray(unit(cross(across, up)))


def lattice_triangles(index: np.ndarray) -> np.ndarray:
    """Join an image of vertex numbers (-1 for none), top row first, anticlockwise."""
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, :-1], index[1:, 1:]
    triangles = np.stack([a, c, b, b, c, d], axis=-1).reshape(-1, 3)
    return triangles[(triangles >= 0).all(axis=1)].astype(np.int32)


GRID = Grid(57, 53)  # what is fitted to scans
FINE_GRID = Grid(2 * GRID.rows - 1, 2 * GRID.columns - 1)  # what is drawn; every(2) is GRID
