"""Scans of people who do not exist, sampled from the face model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

from faceviewer.core.geometry import turn, unit
from faceviewer.core.scan import Scan
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import FINE_GRID, GRID, ROUNDNESS, Grid, lattice_triangles

MESH = Grid(165, 145)
IDENTITY_SD = 0.7  # the model is wider than a real population, so that it fits anyone
SCANNER_OFFSET_MM = (0.0, 0.0, -900.0)
BELOW_NOSE_MM = -20.0
MAX_STRETCH = 1.9  # skin stretched further spans an open mouth, where a scanner sees nothing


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
    min_facing: float = 0.12,
) -> Scan:
    """Return what a scanner on +z sees of one person, in millimetres.

    Parameters
    ----------
    person, sitting : int
        Seeds of the identity, and of its small day-to-day changes.
    holes : iterable of (x, y, radius)
        In the registered frame. In the scan, the nose tip is within 2 mm of `SCANNER_OFFSET_MM`.
    min_facing : float
        Skin is seen if its normal's z exceeds this. A rig with several cameras sees below zero.
    """
    session = np.random.default_rng([7, person, sitting + 1])
    face, gaping = sample_face(person, session, expression, smile)
    points = face @ turn(yaw_deg, pitch_deg, roll_deg).T + SCANNER_OFFSET_MM
    triangles = _triangles()
    a, b, c = points[triangles].transpose(1, 0, 2)
    shown = unit(np.cross(b - a, c - a))[:, 2] > min_facing
    shown &= ~gaping[triangles].all(axis=1)
    for x, y, radius in holes:
        shown &= (np.linalg.norm(face[:, :2] - (x, y), axis=1) > radius)[triangles].all(axis=1)
    points[:, 2] += session.normal(0, noise_mm, len(points))
    spiked = session.integers(len(points), size=spikes)
    points[spiked, 2] += session.uniform(12, 40, spikes)
    used, triangles = np.unique(triangles[shown], return_inverse=True)
    return Scan(points[used], triangles.reshape(-1, 3).astype(np.int32))


def sample_face(
    person: int, session: Generator, expression: str = "neutral", smile: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return a face (V, 3) on `MESH`, about its nose tip, and where its mouth gapes (V,)."""
    model = load_model()
    personal = np.random.default_rng([7, person])
    identity = IDENTITY_SD * personal.normal(size=model.identities)
    covariance_factor = 0.7 * np.linalg.cholesky(model.neutral_covariance)
    movement = covariance_factor @ session.normal(size=len(covariance_factor))
    movement += model.expressions[expression] + smile * model.expressions["smile"]
    coefficients = np.concatenate([identity, movement])
    moves = model.shape(coefficients) - model.mean_mm
    moves += _ripples(model.mean_mm, personal, 0.2) + _ripples(model.mean_mm, session, 0.06)
    face = _resampler(FINE_GRID, 0.75) @ model.fine_mean_mm + _resampler(GRID, 0.7) @ moves
    closed = face - _resampler(GRID, 0.7) @ (model.basis_mm[..., model.identities :] @ movement)
    below = np.minimum(np.arange(len(face)) + MESH.columns, len(face) - 1)
    closed_mm = np.linalg.norm(closed - closed[below], axis=1)
    stretch = np.abs(face - face[below])[:, 1] / (closed_mm + 1e-9)
    gaping = (stretch > MAX_STRETCH) & (closed[:, 1] < BELOW_NOSE_MM)
    return face - model.landmarks(coefficients)[0], gaping


def _ripples(points: np.ndarray, rng: Generator, size_mm: float) -> np.ndarray:
    """Detail that the model cannot express, as every real face has."""
    phases = points @ rng.normal(0, 0.1, (3, 24)) + rng.uniform(0, 2 * np.pi, 24)
    return np.cos(phases) @ rng.normal(0, size_mm / np.sqrt(12), (24, 3))


@cache
def _triangles() -> np.ndarray:
    return lattice_triangles(np.arange(MESH.rows * MESH.columns).reshape(MESH.rows, -1))


@cache
def _resampler(grid: Grid, blur: float) -> Any:
    """Return a sparse matrix that carries values on `grid` to `MESH`, whose rim is rounded."""
    from scipy import sparse  # here, to spare start-up a quarter of a second

    across, up = (image.ravel() for image in MESH.lattice)
    outwards = np.maximum(np.abs(across), np.abs(up))
    rounded = (np.abs(across) ** ROUNDNESS + np.abs(up) ** ROUNDNESS) ** (1 / ROUNDNESS) + 1e-9
    shrink = 0.97 * (1 + outwards**2 * (outwards / rounded - 1))
    rows = (1 - up * shrink)[:, None, None] * (grid.rows - 1) / 2
    columns = (1 + across * shrink)[:, None, None] * (grid.columns - 1) / 2
    steps = np.arange(-2, 4)
    near_rows, near_columns = rows.astype(int) + steps[:, None], columns.astype(int) + steps
    weights = np.exp(-((near_rows - rows) ** 2 + (near_columns - columns) ** 2) / (2 * blur**2))
    vertices = np.pad(grid.nearest, 3, mode="edge")[near_rows + 3, near_columns + 3]
    weights /= weights.sum(axis=(1, 2), keepdims=True)
    starts = np.arange(len(across) + 1) * len(steps) ** 2
    return sparse.csr_array(
        (weights.ravel(), vertices.ravel(), starts), (len(across), grid.inside.sum())
    )
