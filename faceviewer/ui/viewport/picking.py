"""Finds the point of a scan under the cursor."""

from __future__ import annotations

import numpy as np

from faceviewer.ui.viewport.surface import Mesh

SLACK = 1e-9  # so that no line of sight slips between two triangles


def pick(mesh: Mesh, origin: np.ndarray, axes: np.ndarray) -> np.ndarray | None:
    """Return the nearest point of `mesh` on the line of sight through `origin`.

    The rows of `axes` are unit vectors: right, up, and towards the viewer.
    """
    offsets = axes[:2] @ mesh.points.T - (axes[:2] @ origin)[:, None]
    distances = np.hypot(*offsets)
    if not len(mesh.triangles):
        return _front_point(mesh, distances, axes[2])
    for reach in (8, 80):  # only a rare large triangle needs the slower, wider search
        near = mesh.triangles[(distances < reach * mesh.spacing)[mesh.triangles[:, 0]]]
        x, y = offsets[0, near], offsets[1, near]
        weights = np.roll(x, 1, 1) * np.roll(y, 2, 1) - np.roll(x, 2, 1) * np.roll(y, 1, 1)
        totals = weights.sum(axis=1, keepdims=True)
        edge_on = np.abs(totals) < SLACK * mesh.spacing**2
        shares = weights / np.where(edge_on, np.nan, totals)
        if (inside := (shares >= -SLACK).all(axis=1)).any():
            hits = np.einsum("tc,tcx->tx", shares[inside], mesh.points[near[inside]])
            return hits[np.argmax(hits @ axes[2])]
    return None


def _front_point(mesh: Mesh, distances: np.ndarray, towards: np.ndarray) -> np.ndarray | None:
    near = np.flatnonzero(distances < 1.5 * mesh.spacing)
    if not len(near):
        return None
    heights = mesh.points[near] @ towards
    front = near[heights > heights.max() - 4 * mesh.spacing]
    return mesh.points[front[np.argmin(distances[front])]]
