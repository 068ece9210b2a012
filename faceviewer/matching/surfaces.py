"""Depth surfaces as the matchers compare them."""

from __future__ import annotations

import numpy as np

from faceviewer.features.depth import DepthImage


def face_cells(spacing_mm: float) -> np.ndarray:
    """Return the (x, y) of a grid over the oval of the face, of shape (C, 2)."""
    steps = np.arange(-(80 // spacing_mm), 80 // spacing_mm + 1) * spacing_mm
    xy = np.dstack(np.meshgrid(steps, -steps)).reshape(-1, 2)
    return xy[in_oval(xy)]


def in_oval(xy_mm: np.ndarray) -> np.ndarray:
    return np.abs(xy_mm[..., 0] / 58) ** 2.5 + np.abs((xy_mm[..., 1] + 4) / 70) ** 2.5 < 1


def mirror_filled(depth: DepthImage) -> np.ndarray:
    """Return the measured depths, with the other side's standing in where one side has none."""
    measured = np.where(depth.measured, depth.z_mm, np.nan)
    return np.where(depth.measured, measured, measured[:, ::-1])


def surface_at(depth: DepthImage, xy_mm: np.ndarray) -> np.ndarray:
    """Return z, dz/dx and dz/dy at (..., 2) places, of shape (3, ...); NaN where unmeasured."""
    z = mirror_filled(depth)
    down, across = np.gradient(z, depth.pixel_mm)
    values = np.array([depth.sample(xy_mm, image) for image in (z, across, -down)])
    return np.where(np.isnan(values).any(axis=0), np.nan, values)


def rigid_jacobian(xy_mm: np.ndarray, surface: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Linearise point-to-plane ICP at C places of a `surface_at`. Unmeasured places give zeros.

    Returns
    -------
    jacobian : ndarray of shape (C, 6)
        ``[p × n, n]``: each point's motion along its normal, by rotation and translation.
    normal_z : ndarray of shape (C,)
        Turns a difference in depth into a point-to-plane distance.
    """
    z, dx, dy = np.nan_to_num(surface)
    normal_z = np.isfinite(surface[0]) / np.sqrt(1 + dx**2 + dy**2)
    normals = np.column_stack([-dx, -dy, np.ones_like(z)]) * normal_z[:, None]
    return np.hstack([np.cross(np.column_stack([xy_mm, z]), normals), normals]), normal_z
