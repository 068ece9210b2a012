"""Scans of a chosen size, of people who are in neither the demo nor the tests."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

import numpy as np
from scipy.interpolate import LinearNDInterpolator

from faceviewer.core.scan import Scan
from faceviewer.io.ply import write_ply
from faceviewer.model.grid import lattice_triangles
from faceviewer.model.synthetic import synthetic_scan

FIRST_PERSON = 9000
FACE_SHARE = 0.8  # of its bounding box
DIFFERENT_FACES = 20


def range_image(person: int, points: int) -> Scan:
    """Sample a turned face on a square grid, as a scanner with about `points` returns would."""
    face = synthetic_scan(FIRST_PERSON + person, yaw_deg=12, pitch_deg=5).points
    (left, bottom, _), (right, top, _) = face.min(axis=0), face.max(axis=0)
    step = np.sqrt(FACE_SHARE * (right - left) * (top - bottom) / points)
    x, y = np.meshgrid(np.arange(left, right, step), np.arange(top, bottom, -step))
    z = LinearNDInterpolator(face[:, :2], face[:, 2])(x, y)
    z += np.random.default_rng(person).normal(0, 0.02, z.shape)
    seen = np.isfinite(z)
    index = np.where(seen, np.cumsum(seen).reshape(seen.shape) - 1, -1)
    return Scan(np.dstack([x, y, z])[seen], lattice_triangles(index).astype(np.int32))


def scans_of_size(data: Path, points: int, count: int) -> Path:
    """Return a folder of `count` different faces."""
    folder = data / "window" / f"{count} of {points} points"
    for person in range(count):
        if not (path := folder / f"{person:03d}.ply").exists():
            write_ply(path, range_image(person, points))
    return folder


def crowd(data: Path, count: int) -> Path:
    """Return a folder of `count` small scans, ten a person. They are links to a few faces."""
    faces = sorted(scans_of_size(data, 10_000, DIFFERENT_FACES).iterdir())
    folder = data / "window" / f"crowd of {count}"
    for number in range(count):
        path = folder / f"person {number // 10:04d}" / f"scan {number % 10}.ply"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            link = os.link if os.name == "posix" else shutil.copyfile  # NTFS allows few links
            link(faces[number % len(faces)], path)
    return folder
