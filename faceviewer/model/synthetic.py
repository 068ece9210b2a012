"""Scans of people who do not exist, sampled from the face model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.random import Generator
from scipy import ndimage, sparse

from faceviewer.geometry import turn, unit
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import FINE_GRID, GRID, ROUNDNESS, Grid, lattice_triangles
from faceviewer.scan import Scan

MESH = Grid(165, 145)
IDENTITY_SPREAD = 0.7  # the model is wider than a real population, so that it fits anyone
SCANNER_OFFSET_MM = (0.0, 0.0, -900.0)
BELOW_NOSE_MM = -20.0
MOST_STRETCH = 1.9  # skin stretched further spans an open mouth, where a scanner sees nothing


def synthetic_scan(
    person: int,
    sitting: int = 0,
    *,
    yaw_deg: float = 0.0,
    pitch_deg: float = 0.0,
    roll_deg: float = 0.0,
    expression: str = "neutral",
    smile: float = 0.0,
    noise_mm: float = 0.015,
    holes: Iterable[tuple[float, float, float]] = (),
    spikes: int = 0,
    least_facing: float = 0.12,
) -> Scan:
    """Return what a scanner on +z sees of one person, in millimetres.

    `person` fixes the face, and `sitting` its small day-to-day changes. `holes` are (x, y, radius)
    in the registered frame. The nose tip is within 2 mm of `SCANNER_OFFSET_MM`. Skin is seen if its
    normal's z exceeds `least_facing`; a rig with several cameras sees below zero.
    """
    model = load_model()
    own, today = np.random.default_rng([7, person]), np.random.default_rng([7, person, sitting + 1])
    identity = IDENTITY_SPREAD * own.normal(size=model.identities)
    movement = (
        0.7
        * np.linalg.cholesky(model.calm_covariance)
        @ today.normal(size=len(model.calm_covariance))
    )
    movement += model.expressions[expression] + smile * model.expressions["smile"]
    coefficients = np.concatenate([identity, movement])
    moves = model.shape(coefficients) - model.mean_mm
    moves += _ripples(model.mean_mm, own, 0.2) + _ripples(model.mean_mm, today, 0.06)
    face = _resampler(FINE_GRID, 0.75) @ model.fine_mean_mm + _resampler(GRID, 0.7) @ moves
    closed = face - _resampler(GRID, 0.7) @ (model.basis_mm[..., model.identities :] @ movement)
    below = np.minimum(np.arange(len(face)) + MESH.columns, len(face) - 1)
    stretch = np.abs(face - face[below])[:, 1] / (
        np.linalg.norm(closed - closed[below], axis=1) + 1e-9
    )
    gaping = (stretch > MOST_STRETCH) & (closed[:, 1] < BELOW_NOSE_MM)
    face -= model.landmarks(coefficients)[0]

    points = face @ turn(yaw_deg, pitch_deg, roll_deg).T + SCANNER_OFFSET_MM
    triangles = _triangles()
    a, b, c = points[triangles].transpose(1, 0, 2)
    shown = unit(np.cross(b - a, c - a))[:, 2] > least_facing
    shown &= ~gaping[triangles].all(axis=1)
    for x, y, radius in holes:
        shown &= (np.linalg.norm(face[:, :2] - (x, y), axis=1) > radius)[triangles].all(axis=1)
    points[:, 2] += today.normal(0, noise_mm, len(points))
    spiked = today.integers(len(points), size=spikes)
    points[spiked, 2] += today.uniform(12, 40, spikes)
    used, triangles = np.unique(triangles[shown], return_inverse=True)
    return Scan(points[used], triangles.reshape(-1, 3).astype(np.int32))


def _ripples(points: np.ndarray, rng: Generator, size_mm: float) -> np.ndarray:
    """Detail that the model cannot express, as every real face has."""
    phases = points @ rng.normal(0, 0.1, (3, 24)) + rng.uniform(0, 2 * np.pi, 24)
    return np.cos(phases) @ rng.normal(0, size_mm / np.sqrt(12), (24, 3))


@cache
def _triangles() -> np.ndarray:
    return lattice_triangles(np.arange(MESH.rows * MESH.columns).reshape(MESH.rows, -1))


@cache
def _resampler(grid: Grid, blur: float) -> sparse.csr_array:
    """Weights that carry values on `grid` smoothly to the whole of `MESH`, whose rim is rounded."""
    across, up = (image.ravel() for image in MESH.lattice)
    outwards = np.maximum(np.abs(across), np.abs(up))
    rounded = (np.abs(across) ** ROUNDNESS + np.abs(up) ** ROUNDNESS) ** (1 / ROUNDNESS) + 1e-9
    shrink = 0.97 * (1 + outwards**2 * (outwards / rounded - 1))
    rows = (1 - up * shrink)[:, None, None] * (grid.rows - 1) / 2
    columns = (1 + across * shrink)[:, None, None] * (grid.columns - 1) / 2
    steps = np.arange(-2, 4)
    near_rows, near_columns = rows.astype(int) + steps[:, None], columns.astype(int) + steps
    weights = np.exp(-((near_rows - rows) ** 2 + (near_columns - columns) ** 2) / (2 * blur**2))
    closest = tuple(ndimage.distance_transform_edt(~grid.inside, return_indices=True)[1])
    vertices = np.pad(grid.index[closest], 3, mode="edge")[near_rows + 3, near_columns + 3]
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    starts = np.arange(len(across) + 1) * len(steps) ** 2
    return sparse.csr_array(
        (weights.ravel(), vertices.ravel(), starts), (len(across), grid.inside.sum())
    )
