"""Find the scans that are one capture under several names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from faceviewer.gallery.members import Entry

# Rounding to text moves a scan's spread by less; two captures of one face differ by far more.
SAME_SPREAD = 3e-6


def captures_of(entries: Sequence[Entry]) -> np.ndarray:
    """Number the entries so that copies of one capture, and no others, share a number.

    Copies have the same points, or as many points with the same spread along their principal axes,
    which also holds for a copy that was moved, turned, or rounded by another format.
    """
    firsts: dict[object, int] = {}
    alike: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for index, entry in enumerate(entries):
        name, summary = entry.key or index, entry.summary
        if name in firsts:
            continue
        firsts[name] = index
        if summary is not None and summary.spread_mm is not None:
            alike[summary.point_count].append((index, summary.spread_mm))

    originals = np.arange(len(entries))
    for group in alike.values():
        indices, spreads = np.array([i for i, _ in group]), np.array([s for _, s in group])
        for place, spread in enumerate(spreads):
            same = (np.abs(spreads[: place + 1] - spread) <= SAME_SPREAD * spread).all(axis=1)
            originals[indices[place]] = originals[indices[same.argmax()]]
    return originals[[firsts[entry.key or index] for index, entry in enumerate(entries)]]
