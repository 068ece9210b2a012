"""Simulated consumer depth cameras. Each is at the origin and looks along -z, with +y up."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from benchmarks.scanner.heads import Head
from benchmarks.scanner.rangefinder import unit_normals
from faceviewer.datasets.z_buffer import z_buffer


@dataclass(frozen=True)
class Camera:
    """Lengths are in mm; `focal`, `blur` and `grain` are in pixels."""

    size: tuple[int, int]  # width, height
    focal: float
    distances: tuple[float, float]  # where a person's nose usually is
    blur: float  # the detail lost to the matching window or the dot pattern
    noise: float  # standard deviation of depth at the middle distance
    grain: float  # the size of the noise's blotches
    baseline: float = 0.0  # to the projector or second lens; 0 for time of flight
    steps: int = 0  # disparity steps in a pixel; 0 if only the depth unit limits it
    depth_unit: float = 1.0

    def intrinsics(self) -> dict[str, float]:
        width, height = self.size
        return {
            "width": width, "height": height, "fx": self.focal, "fy": self.focal,
            "cx": (width - 1) / 2, "cy": (height - 1) / 2, "depth_unit_mm": self.depth_unit,
        }  # fmt: skip


CAMERAS = {
    "structured": Camera((640, 480), 580, (650, 950), 1.6, 0.9, 1.0, baseline=75, steps=8),
    "stereo": Camera((848, 480), 425, (400, 650), 1.5, 1.0, 2.5, baseline=50, steps=32),
    "flight": Camera((512, 424), 365, (650, 950), 0.6, 1.5, 0.4),
    "phone": Camera((480, 640), 440, (280, 450), 2.2, 0.45, 1.8, baseline=23, depth_unit=0.25),
}


def photograph(
    head: Head, offset: np.ndarray, wall: float, camera: Camera, rng: Generator
) -> np.ndarray:
    """The depth in mm at each pixel, 0 where unknown, of a head moved by `offset` before a wall."""
    width, height = camera.size
    points = head.points + offset
    nearness = -1 / points[:, 2]
    middle = np.array([width - 1, height - 1]) / 2
    pixels = middle + camera.focal * points[:, :2] * nearness[:, None] * (1, -1)
    seen, triangle = z_buffer(pixels, nearness, head.triangles, (height, width))
    person = ~np.isnan(seen)
    depth = np.where(person, 1 / seen, wall)

    column, row = np.meshgrid(np.arange(width) - middle[0], np.arange(height) - middle[1])
    rays = np.dstack([column, -row, np.full(row.shape, -camera.focal)])
    rays /= np.linalg.norm(rays, axis=2, keepdims=True)
    facing = np.where(person, np.abs((unit_normals(head)[triangle] * rays).sum(-1)), 1)
    hair = np.where(person, head.hair[head.triangles[:, 0]][triangle], 0)

    def blotches(size: float) -> np.ndarray:
        image = ndimage.gaussian_filter(rng.normal(size=depth.shape), size)
        return image / image.std()

    lost = (facing + 0.05 * blotches(2) < 0.25) | (hair + 0.35 * blotches(4) > 1.3)
    if camera.baseline:
        lost |= _shadowed(depth, camera)
        near = ndimage.gaussian_filter(np.where(person, depth, 0), camera.blur)
        share = ndimage.gaussian_filter(person.astype(float), camera.blur)
        depth = np.where(person, near / np.maximum(share, 1e-6), wall)
    else:  # a pixel on an edge mixes near and far, and flies between them
        depth = ndimage.gaussian_filter(depth, camera.blur / 2)
        lost &= rng.random(depth.shape) < 0.7

    growth = (depth / np.mean(camera.distances)) ** (2 if camera.baseline else 0.5)
    depth += blotches(camera.grain) * camera.noise * growth * (1 + hair) / np.sqrt(facing + 0.05)
    if camera.steps:
        scale = camera.focal * camera.baseline * camera.steps
        depth = scale / np.round(scale / depth)
    return np.where(lost, 0, depth)


def _shadowed(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """The pixels that something nearer hides from the projector, which is to the right."""
    from_projector = np.arange(depth.shape[1]) - camera.focal * camera.baseline / depth
    leftmost = np.minimum.accumulate(from_projector[:, ::-1], axis=1)[:, ::-1]
    return from_projector > leftmost + 0.5
