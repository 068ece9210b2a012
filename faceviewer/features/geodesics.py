"""Distances along a surface between every pair of some of its points."""

from __future__ import annotations

import math
from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

# A graph's paths zigzag between its directions. On square cells these 32 add up to 1.3%.
REACH = 3
_MOVES = [
    move
    for move in product(range(-REACH, REACH + 1), repeat=2)
    if move > (0, 0) and math.gcd(*move) == 1
]


def geodesic_matrix(surface_mm: np.ndarray, places: np.ndarray, stride: int = 1) -> np.ndarray:
    """Return the geodesic distance matrix, by Dijkstra's algorithm on a 32-neighbour graph.

    Parameters
    ----------
    surface_mm : ndarray of shape (rows, columns, 3)
        NaN off the surface and where it is cut. Paths go round both.
    places : ndarray of int, of shape (P, 2)
        Rows and columns, which are multiples of `stride`.
    stride : int
        Paths turn only on every `stride`-th row and column, and follow the surface in between.

    Returns
    -------
    ndarray of shape (P, P)
        Millimetres; infinite where no path joins two places.
    """
    rows, columns = surface_mm[::stride, ::stride].shape[:2]
    starts = np.arange(rows * columns)
    lengths = np.concatenate([_edge_lengths(surface_mm, move, stride).ravel() for move in _MOVES])
    ends = np.concatenate([starts + down * columns + across for down, across in _MOVES])
    kept = np.isfinite(lengths)
    # SciPy 1.14's shortest paths take only 32-bit indices.
    edges = tuple(each[kept].astype(np.int32) for each in (np.tile(starts, len(_MOVES)), ends))
    graph = csr_array((lengths[kept], edges), shape=(len(starts),) * 2)
    nodes = places // stride @ (columns, 1)
    return dijkstra(graph + graph.T, indices=nodes)[:, nodes]


def _edge_lengths(surface_mm: np.ndarray, move: tuple[int, ...], stride: int) -> np.ndarray:
    """Measure one move from every node, as a polyline with a corner on each cell that it passes."""
    margin, (rows, columns) = REACH * stride, surface_mm.shape[:2]
    padded = np.pad(surface_mm, [(margin, margin)] * 2 + [(0, 0)], constant_values=np.nan)

    def shifted(row: int, column: int) -> np.ndarray:
        return padded[row : row + rows : stride, column : column + columns : stride]

    longest = max(map(abs, move))
    places = margin + np.outer(np.arange(longest * stride + 1), move) / longest
    polyline = [  # only one of a place's row and column is fractional
        (1 - share) * shifted(*low) + share * shifted(*high)
        for low, high, share in zip(
            places.astype(int), np.ceil(places).astype(int), (places % 1).sum(axis=1), strict=True
        )
    ]
    return np.linalg.norm(np.diff(polyline, axis=0), axis=-1).sum(axis=0)
