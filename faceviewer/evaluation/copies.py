"""Find the scans that are one capture under several names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from faceviewer.batch.likeness import Likeness, are_alike
from faceviewer.gallery.members import Entry


def captures_of(entries: Sequence[Entry]) -> np.ndarray:
    """Number the entries so that copies of one capture, and no others, share a number."""
    captures = np.arange(len(entries))
    firsts: dict[str, int] = {}
    by_size: dict[int, list[tuple[int, Likeness]]] = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.key:
            captures[index] = firsts.setdefault(entry.key, index)
        for likeness in entry.likenesses:
            by_size[likeness.parts].append((index, likeness))

    for group in by_size.values():
        table = np.array([likeness for _, likeness in group])
        for place, (index, likeness) in enumerate(group[1:], 1):
            original, _ = group[are_alike(likeness, table[: place + 1]).argmax()]
            if captures[index] != captures[original]:
                captures[captures == captures[index]] = captures[original]
    return captures
