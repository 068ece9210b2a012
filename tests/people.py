"""Scans of people who owe nothing to the face model's basis, and need no outside file.

Each is the mean face, stretched, bent by smooth random fields and given bumps, then seen by a
simulated range scanner. Expressions are made by hand, so the model has never met those either.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from benchmarks.scanner.depth_camera import CAMERAS
from benchmarks.scanner.heads import Head, ellipsoid, smooth_field
from benchmarks.scanner.rangefinder import triangulate, unit_normals
from benchmarks.scanner.rooms import frame_of
from faceviewer import Scan
from faceviewer.core.geometry import turn
from faceviewer.datasets.z_buffer import z_buffer
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import FINE_GRID, lattice_triangles

NOSE_TIP_MM = np.array([0.0, 0.0, -900.0])
SPACING_MM = 1.2
NOISE_MM = 0.05
MIN_FACING = 0.15


def scan_of(person, sitting=0, *, yaw_deg=0, pitch_deg=0, expression="neutral"):
    """Return a mesh seen from +z, with its nose tip at `NOSE_TIP_MM`."""
    rng = np.random.default_rng([person, sitting, 2])
    head = _head(_shape(person, sitting, expression) @ turn(yaw_deg, pitch_deg).T, _triangles())
    corner = np.array([-130, 130]) + rng.uniform(0, SPACING_MM, 2)
    steps, size = np.array([SPACING_MM, -SPACING_MM]), int(260 / SPACING_MM)
    pixels = (head.points[:, :2] - corner) / steps
    z, triangle = z_buffer(pixels, head.points[:, 2], head.triangles, (size, size))
    z[unit_normals(head)[triangle, 2] < MIN_FACING] = np.nan
    xy = corner + steps * np.dstack(np.meshgrid(np.arange(size), np.arange(size)))
    grid = np.dstack([xy, z + rng.normal(0, NOISE_MM, z.shape)])
    grid[np.isnan(z)] = np.nan
    points, triangles = triangulate(grid, 6 * SPACING_MM)
    return Scan(points + NOSE_TIP_MM, triangles.astype(np.int32))


def painted(scan, person, yaw_deg=0):
    """Return a `scan_of` with this person's own markings as vertex colours."""
    xy = ((scan.points - NOSE_TIP_MM) @ turn(yaw_deg))[:, :2]
    return replace(scan, colours=np.repeat(markings(xy, person)[:, None], 3, axis=1))


def markings(xy_mm, person):
    """Return grey levels at places (N, 2) of the frontal face: dark brows, and faint blotches."""
    rng = np.random.default_rng([person, 3])
    folded = np.column_stack([np.abs(xy_mm[:, 0]), xy_mm[:, 1]])
    blotches = np.cos(folded @ rng.normal(0, 0.15, (2, 30)) + rng.uniform(0, 7, 30)).sum(axis=1)
    brows = np.exp(-(((folded - (32, 50)) / (20, 5)) ** 2).sum(axis=1))
    return np.clip(170 + 5 * blotches - 90 * brows, 1, 255).astype(np.uint8)


def frame_with(noses, camera="flight"):
    """Return a depth camera's frame. `noses` maps each person to the place of their nose tip."""
    people = [(bust_of(person, np.eye(3)), np.array(nose, float)) for person, nose in noses.items()]
    return frame_of(people, [], 2500, CAMERAS[camera], np.random.default_rng([*noses]))


def bust_of(person, rotation, expression="neutral"):
    """Return the face on a skull, turned about its nose tip at the origin."""
    skull, skull_triangles = ellipsoid(np.array([0, 25, -135]), (74, 100, 85))
    triangles = np.concatenate([_triangles(), skull_triangles + FINE_GRID.inside.sum()])
    return _head(np.vstack([_shape(person, 1, expression), skull]) @ rotation.T, triangles)


def _shape(person, sitting, expression="neutral"):
    own, today = np.random.default_rng([person, 0, 0]), np.random.default_rng([person, sitting, 1])
    mean = load_model().fine_mean_mm.astype(float)
    face = mean * own.normal(1, 0.035, 3)
    folded = np.column_stack([np.abs(mean[:, 0]), mean[:, 1:]])  # so that both sides bend alike
    for length_mm, size_mm in ((45, 2.0), (20, 0.9)):
        bend = smooth_field(folded, own, length_mm, size_mm)
        bend[:, 0] *= np.tanh(mean[:, 0] / 20)
        face += bend
    for x, y, height_mm in own.normal((0, 10, 0), (25, 30, 1), (8, 3)):
        face[:, 2] += height_mm * _near(mean, x, y, 12)
    face += smooth_field(mean, today, 25, 0.1)
    if expression == "laugh":
        jaw = np.clip((-30 - mean[:, 1]) / 10, 0, 1) * _near(mean, 0, -60, 60)
        face += np.outer(jaw, (0, -9, -4))
        for side in (-1, 1):
            face += np.outer(_near(mean, 26 * side, -32, 16), (5 * side, 4, -4))
            face += np.outer(_near(mean, 40 * side, -5, 18), (side, 2, 2.5))
    return face - face[np.linalg.norm(mean, axis=1).argmin()]


def _near(points, x, y, radius_mm):
    return np.exp(-((points[:, :2] - (x, y)) ** 2).sum(axis=1) / radius_mm**2)


def _head(points, triangles):
    return Head(points, triangles, np.zeros(len(points)), np.eye(3), {"nose_tip": np.zeros(3)})


@cache
def _triangles():
    return lattice_triangles(FINE_GRID.index)
