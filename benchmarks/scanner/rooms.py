"""Depth frames of a furnished room, with any number of people in it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.scanner.depth_camera import Camera, photograph
from benchmarks.scanner.heads import Head, ellipsoid, grid_triangles
from faceviewer import Scan
from faceviewer.core.geometry import turn
from faceviewer.io.grids import grid_scan

Mesh = tuple[np.ndarray, np.ndarray]


def frame_of(
    people: Sequence[tuple[Head, np.ndarray]],
    things: Sequence[Mesh],
    wall_mm: float,
    camera: Camera,
    rng: Generator,
) -> Scan:
    """Photograph heads, each with its nose tip at the given place, among `things`."""
    parts = [(h.points - h.landmarks["nose_tip"] + nose, h.triangles) for h, nose in people]
    parts += things
    starts = np.cumsum([0] + [len(points) for points, _ in parts])
    hair = np.concatenate([np.empty(0), *(head.hair for head, _ in people)])
    everything = Head(
        points=np.concatenate([points for points, _ in parts]),
        triangles=np.concatenate([t + s for (_, t), s in zip(parts, starts, strict=False)]),
        hair=np.pad(hair, (0, starts[-1] - len(hair))),
        rotation=np.eye(3),
        landmarks={},
    )
    depth = photograph(everything, np.zeros(3), wall_mm, camera, rng)
    depth = np.where(depth > 0, np.round(depth / camera.depth_unit) * camera.depth_unit, np.nan)
    row, column = np.indices(depth.shape) - (np.array(depth.shape)[:, None, None] - 1) / 2
    xyz = np.stack([column / camera.focal, -row / camera.focal, -np.ones_like(depth)]) * depth
    return grid_scan(xyz, units="mm")


def furniture(nose: np.ndarray, wall_mm: float, rng: Generator) -> list[Mesh]:
    """A desk, a chair's back, and boxes, lamps and cushions that leave the face in view."""
    things = [
        _box(nose + (0, -330, 0), (700, 15, -0.4 * nose[2]), 0),
        _box(nose + (0, -150, -270), (240, 300, 30), rng.normal(0, 10)),
    ]
    for _ in range(8):
        size = rng.uniform(40, 160, 3)
        away = rng.uniform(max(-0.8 * nose[2], 300), max(wall_mm, 301))
        aside = 130 * away / -nose[2] + 1.3 * size.max() + rng.uniform(0, 0.4) * away
        place = nose * away / -nose[2] + (rng.choice([-1, 1]) * aside, rng.normal(0, away / 5), 0)
        is_round = rng.random() < 0.5
        things.append(
            ellipsoid(place, tuple(size)) if is_round else _box(place, size, rng.uniform(0, 90))
        )
    return things


def _box(centre: np.ndarray, half_size: Sequence[float], yaw_deg: float) -> Mesh:
    steps = np.linspace(-1, 1, 8)
    side = np.dstack([*np.meshgrid(steps, steps), np.ones((8, 8))]).reshape(-1, 3)
    sides = [np.roll(side * (1, 1, sign), axis, axis=1) for axis in range(3) for sign in (-1, 1)]
    triangles = np.concatenate([grid_triangles(8, 8) + 64 * n for n in range(6)])
    return np.concatenate(sides) * half_size @ turn(yaw_deg).T + centre, triangles
