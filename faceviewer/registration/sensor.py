"""Estimate, from one fitted face, how much the sensor that scanned it can tell.

The model's residuals are taken as a Gaussian field, whose size and correlation length follow from
its variogram: the second differences over one and two steps of the grid. A misfit of the model is
smooth, and hardly shows in those.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from faceviewer.core.geometry import turn, unit
from faceviewer.model.grid import GRID
from faceviewer.registration.result import Sensor

GRAINS_MM = np.array([0.8, 1.1, 1.4, 1.7, 2.0, 2.4, 2.8, 3.3, 4.0])
MAX_STEP_MM = 7.0  # where the grid is coarser, skin differs from vertex to vertex as noise does
GRAZING_COSINE = 0.25
MIN_DIFFERENCES = 40
MEAN_LOG_CHI2 = -1.27  # of one degree of freedom
UNKNOWN_SENSOR = Sensor(0.0, float(GRAINS_MM[0]), 0.0, 0.0, (0.0, 0.0, 1.0))


@cache
def _triples() -> np.ndarray:
    """Return rows of vertices (3, T), evenly spaced along the grid."""
    index, rows = np.pad(GRID.index, 2, constant_values=-1), []
    for step in (1, 2):
        for axis in (0, 1):
            rows.append([np.roll(index, shift, axis).ravel() for shift in (-step, 0, step)])
    triples = np.hstack(rows)
    return triples[:, (triples >= 0).all(axis=0)]


def estimate_sensor(
    shape_mm: np.ndarray,
    offsets_mm: np.ndarray,
    seen: np.ndarray,
    bare: np.ndarray,
    spacing_mm: float,
) -> Sensor:
    """Fit a Gaussian variogram to the residuals of a fit.

    A second difference over steps of h has the variance ``s**2 * (6 - 8 * p + 2 * p**4)``, with
    ``p = exp(-(h / (2 * grain))**2)``. For each of `GRAINS_MM`, log s is regressed on the slant.

    Parameters
    ----------
    shape_mm, offsets_mm : ndarray of shapes (V, 3) and (V,)
        The fitted face, and the scan's residuals over it.
    seen, bare : ndarray of bool, of shape (V,)
        The vertices that the scan shows, and those that hair seldom covers.
    """
    normals = GRID.normals(shape_mm)
    direction = _direction(normals, seen)
    axes = np.ascontiguousarray(shape_mm.T)
    edges_mm = _lengths(axes.take(GRID.neighbours, axis=1) - axes[:, None])
    usable = seen & bare & (edges_mm.max(axis=0) < MAX_STEP_MM)
    before, middle, after = _triples().compress(usable.take(_triples()).all(axis=0), axis=1)
    if len(middle) < MIN_DIFFERENCES:
        return replace(UNKNOWN_SENSOR, direction=tuple(direction.tolist()))

    steps_mm = _lengths(axes.take(after, axis=1) - axes.take(before, axis=1)).clip(2) / 2
    differences = offsets_mm.take(before) - 2 * offsets_mm.take(middle) + offsets_mm.take(after)
    p = np.exp(np.maximum(steps_mm**2 * (-0.25 / GRAINS_MM[:, None] ** 2).astype(np.float32), -12))
    logs = np.log((differences**2 + 1e-7) / (6 - 8 * p + 2 * (p * p) ** 2))
    slant = Sensor.slant_of(normals, direction).take(middle)
    design = np.array([np.ones_like(slant), slant])
    regressions = np.linalg.solve(design @ design.T + np.diag([0, 10]), design @ logs.T)
    best = int((logs - regressions.T.astype(np.float32) @ design).var(axis=1).argmin())
    grain_mm = float(GRAINS_MM[best])
    return Sensor(
        noise_mm=float(np.exp((regressions[0, best] - MEAN_LOG_CHI2) / 2)),
        grain_mm=grain_mm,
        blur_mm=max(grain_mm, spacing_mm / 2),
        slant_gain=float(regressions[1, best] / 2),
        direction=tuple(direction.tolist()),
    )


def _lengths(axes: np.ndarray) -> np.ndarray:
    return np.sqrt((axes * axes).sum(axis=0))


@cache
def _directions() -> np.ndarray:
    angles = [(yaw, pitch) for yaw in range(-96, 97, 12) for pitch in range(-48, 49, 12)]
    return np.array([turn(*each)[:, 2] for each in angles], np.float32)


def _direction(normals: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Return the direction from which a scanner would see what was seen, and miss the rest."""
    some = GRID.every(2)
    visible = np.clip((_directions() @ normals[some].T - GRAZING_COSINE) / 0.2, -1, 1)
    agreement = visible @ np.where(seen[some], 1, -1).astype(np.float32)
    return unit(np.exp((agreement - agreement.max()) / 10) @ _directions())
