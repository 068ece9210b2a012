"""A simulated laser range scanner that looks down the z axis from +z."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from benchmarks.scanner.heads import Head, grid_triangles
from faceviewer.datasets.z_buffer import z_buffer


@dataclass(frozen=True)
class Sensor:
    spacing: float  # mm between samples
    noise: float  # mm, standard deviation along z on skin that faces the scanner
    field: tuple[float, float]  # width and height in mm


def measure(head: Head, sensor: Sensor, rng: Generator) -> np.ndarray:
    """A (rows, columns, 3) range image, top row first, NaN where nothing came back."""
    centre = head.landmarks["nasion"][:2] * (0.6, 1) + (0, -25) + rng.normal(0, 10, 2)
    columns, rows = (int(size / sensor.spacing) for size in sensor.field)
    x = centre[0] + (np.arange(columns) - columns / 2) * sensor.spacing
    y = centre[1] - (np.arange(rows) - rows / 2) * sensor.spacing
    pixels = (head.points[:, :2] - (x[0], y[0])) / (sensor.spacing, -sensor.spacing)
    z, triangle = z_buffer(pixels, head.points[:, 2], head.triangles, (rows, columns))

    facing = np.abs(unit_normals(head)[triangle, 2])
    hair = head.hair[head.triangles[:, 0]][triangle]

    def blotches(size: float) -> np.ndarray:
        image = ndimage.gaussian_filter(rng.normal(size=z.shape), size / sensor.spacing)
        return image / image.std()

    z += rng.normal(size=z.shape) * (sensor.noise / np.maximum(facing, 0.35) + 1.5 * hair)
    z += blotches(2.5) * 0.5 * sensor.noise
    z[(facing < 0.2) | (hair + 0.35 * blotches(5) > rng.uniform(0.8, 1.6))] = np.nan
    grid = np.dstack([*np.meshgrid(x, y), z])
    _spoil_eyes_and_add_spikes(grid, head, rng)
    grid[np.isnan(grid[..., 2])] = np.nan
    return grid


def unit_normals(head: Head) -> np.ndarray:
    a, b, c = head.points[head.triangles].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    return normals / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12)


def triangulate(grid: np.ndarray, longest_edge: float) -> tuple[np.ndarray, np.ndarray]:
    """The valid points of a range image and the triangles between close neighbours."""
    points = grid.reshape(-1, 3)
    triangles = grid_triangles(*grid.shape[:2])
    z = points[triangles, 2]
    triangles = triangles[z.max(1) - z.min(1) < longest_edge]
    valid = ~np.isnan(points[:, 2])
    return points[valid], (np.cumsum(valid) - 1)[triangles]


def _spoil_eyes_and_add_spikes(grid: np.ndarray, head: Head, rng: Generator) -> None:
    """Eyes and brows swallow or mirror the laser; stray returns land anywhere."""
    z = grid[..., 2]
    for side in ("left", "right"):
        eye = (head.landmarks[f"eye_inner_{side}"] + head.landmarks[f"eye_outer_{side}"]) / 2
        brow = eye + head.rotation @ (0, 19, 6)
        for centre, radii in ((eye, (6, 4, 9)), (brow, (16, 3.5, 9))):
            inside = (((grid - centre) @ head.rotation / radii) ** 2).sum(-1) < 1
            luck = rng.random()
            if luck < 0.45:
                z[inside] = np.nan
            elif luck < 0.65:
                z[inside] += rng.normal(0, 3, inside.sum())
    for _ in range(rng.poisson(8)):
        row, column, size = rng.integers(z.shape[0]), rng.integers(z.shape[1]), rng.integers(1, 3)
        z[row : row + size, column : column + size] += rng.choice([-1, 1]) * rng.uniform(8, 60)
