"""How each point of a scan stands to the fitted face: its residual, and whether the fit used it."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.core.geometry import unit
from faceviewer.model.grid import GRID
from faceviewer.registration.result import Registration

MAX_RESIDUAL_MM = 60.0  # takes in a hand before the face, and leaves out the room
NEIGHBOURS = 4
MAX_OVERHANG_MM = 1.5  # beyond the model's rim
# A point this much further out than what the fit met, or three times the noise, is another surface.
LAYER_MM = 2.5
MIN_COVER_MM = 2.0  # an ignored point nearer than this is more likely a crease than hair
CHUNK = 100_000  # bounds the memory that a scan of millions of points takes


class Use(IntEnum):
    USED = 0
    COVER = 1  # ignored, and in front of the fitted face: hair or a hand
    MISFIT = 2  # ignored, and on or behind it
    BEYOND = 3  # the model does not reach there


def fit_residuals(registration: Registration, points_mm: np.ndarray) -> np.ndarray:
    """Measure how far each point lies outside the fitted face, along its normal.

    Parameters
    ----------
    points_mm : ndarray of shape (N, 3)
        In the registered frame.

    Returns
    -------
    ndarray of shape (N,)
        Millimetres, negative inside the face. NaN beyond the model's rim, further than
        `MAX_RESIDUAL_MM` from it, or everywhere if no model was fitted.
    """
    return _compare(registration, points_mm)[0]


def fit_use(registration: Registration, points_mm: np.ndarray) -> np.ndarray:
    """Tell what the model's fit made of each point.

    The fit weighs the model's vertices, not the scan's points. A point counts as used if a vertex
    beside it kept its weight, and found the scan at about this point's distance.

    Parameters
    ----------
    points_mm : ndarray of shape (N, 3)
        In the registered frame.

    Returns
    -------
    ndarray of shape (N,)
        Values of `Use`.
    """
    residuals_mm, used = _compare(registration, points_mm)
    cases = [np.isnan(residuals_mm), used, residuals_mm > MIN_COVER_MM]
    return np.select(cases, [Use.BEYOND, Use.USED, Use.COVER], Use.MISFIT)


def _compare(registration: Registration, points_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    residuals_mm, used = np.full(len(points_mm), np.nan), np.zeros(len(points_mm), bool)
    if (fit := registration.fit) is None:
        return residuals_mm, used
    shape = np.ascontiguousarray(registration.from_model(fit.shape_mm), np.float32)
    normals, tree = GRID.normals(shape), KDTree(shape)
    on_rim = (GRID.neighbours == np.arange(len(shape))).any(axis=0)
    layer_mm = max(LAYER_MM, 3 * fit.sensor.noise_mm)
    low, high = shape.min(axis=0) - MAX_RESIDUAL_MM, shape.max(axis=0) + MAX_RESIDUAL_MM
    around = np.flatnonzero(((points_mm > low) & (points_mm < high)).all(axis=1))
    for start in range(0, len(around), CHUNK):
        rows = around[start : start + CHUNK]
        points = points_mm[rows].astype(np.float32)
        gaps, nearest = tree.query(points, NEIGHBOURS)
        weights = 1 / (gaps**2 + 0.1)
        weights /= weights.sum(axis=1, keepdims=True)
        offsets, own = points[:, None] - shape[nearest], normals[nearest]
        # Halfway between a vertex's normal and the point's, the skin's curvature cancels out.
        halfway = unit(own + np.einsum("nk,nki->ni", weights, own)[:, None])
        signed = np.einsum("nk,nki,nki->n", weights, offsets, halfway)
        aside_mm2 = gaps[:, 0] ** 2 - np.einsum("ni,ni->n", offsets[:, 0], own[:, 0]) ** 2
        overhangs = on_rim[nearest[:, 0]] & (aside_mm2 > MAX_OVERHANG_MM**2)
        residuals_mm[rows] = np.where(overhangs | (gaps[:, 0] > MAX_RESIDUAL_MM), np.nan, signed)
        used[rows] = (np.abs(fit.offsets_mm[nearest] - signed[:, None]) < layer_mm).any(axis=1)
    return residuals_mm, used
