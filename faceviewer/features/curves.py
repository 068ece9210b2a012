"""Curves on the depth image. Each function returns a list of (N, 3) arrays."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from contourpy import contour_generator

from faceviewer.features.depth import DepthImage


def iso_depth_curves(depth: DepthImage, levels_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace where the face lies each distance behind the nose tip."""
    return [
        np.column_stack([line, np.full(len(line), -level)])
        for level, line in _level_lines(depth, -depth.z_mm, levels_mm)
    ]


def iso_radius_curves(depth: DepthImage, radii_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace where spheres about the nose tip cut the face."""
    return _draped(depth, np.linalg.norm(depth.points_mm, axis=2), radii_mm)


def iso_geodesic_curves(depth: DepthImage, distances_mm: Iterable[float]) -> list[np.ndarray]:
    """Trace the points at each distance from the nose tip, measured along the skin."""
    from faceviewer.features.geodesics import geodesic_distances

    return _draped(depth, geodesic_distances(depth), distances_mm)


def profile_curves(depth: DepthImage) -> list[np.ndarray]:
    """Return the vertical and the horizontal section through the nose tip, split at gaps."""
    points = depth.points_mm
    sections = (points[:, points.shape[1] // 2], points[points.shape[0] // 2])
    return [s[run] for s in sections for run in np.ma.clump_unmasked(np.ma.masked_invalid(s[:, 2]))]


def _draped(depth: DepthImage, image: np.ndarray, levels: Iterable[float]) -> list[np.ndarray]:
    curves = (depth.drape(line) for _, line in _level_lines(depth, image, levels))
    return [kept for curve in curves if len(kept := curve[np.isfinite(curve[:, 2])]) > 1]


def _level_lines(
    depth: DepthImage, image: np.ndarray, levels: Iterable[float]
) -> list[tuple[float, np.ndarray]]:
    tracer = contour_generator(z=np.ma.masked_invalid(image), corner_mask=False)
    return [
        (level, depth.to_mm(np.asarray(line)[:, ::-1]))
        for level in levels
        for line in tracer.lines(level)
    ]
