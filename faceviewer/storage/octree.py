"""A set of integer points as the occupancy bytes of an octree, at about ten bits a point."""

from __future__ import annotations

import numpy as np

_CORNERS = np.array([(n >> 2 & 1, n >> 1 & 1, n & 1) for n in range(8)], np.int32)
MAX_LEVELS = 21  # a Morton code takes three bits a level


def encode(cells: np.ndarray) -> list[np.ndarray]:
    """Return, for each level from the root, a byte a node that tells which children it has.

    `cells` (N, 3) are from 0 to below ``2**MAX_LEVELS``. Their order and repeats are not kept.
    """
    depth = max(int(cells.max(initial=0)).bit_length(), 1)
    x, y, z = np.array(cells.T, np.int64, order="C")
    numbers = np.arange(cells.max(initial=0) + 1)
    spread = np.sum([(numbers >> bit & 1) << 3 * bit for bit in range(depth)], axis=0)
    codes, levels = np.sort(spread[x] << 2 | spread[y] << 1 | spread[z]), []
    for _ in range(depth):
        parents = codes >> 3
        firsts = np.flatnonzero(np.diff(parents, prepend=-1))
        levels.append(np.bitwise_or.reduceat((128 >> (codes & 7)).astype(np.uint8), firsts))
        codes = parents[firsts]
    return levels[::-1]


def decode(occupancy: np.ndarray) -> np.ndarray:
    """Return the cells (N, 3), given the levels end to end. Raises ValueError if cut off."""
    cells = np.zeros((min(len(occupancy), 1), 3), np.int32)
    while len(occupancy):
        if not 0 < len(cells) <= len(occupancy):
            raise ValueError("The stored points are damaged.")
        level, occupancy = np.split(occupancy, [len(cells)])
        children = np.flatnonzero(np.unpackbits(level).view(bool))
        cells = 2 * cells.take(children >> 3, axis=0) + _CORNERS.take(children & 7, axis=0)
    return cells
