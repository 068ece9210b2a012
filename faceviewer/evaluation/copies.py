"""Find the scans that are one capture under several names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.batch.likeness import Likeness, are_alike
from faceviewer.gallery.members import Entry
from faceviewer.geometry import apply, superimpose

ASKED, LISTED, CHECKED = 8, 24, 60  # of a patch's innermost points
NEIGHBOURS, PROPOSALS = 8, 4
SAME_SHAPE, SAME_PLACE = 0.02, 0.015  # in units of the points' spacing, to allow for rounding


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

    for index, original in chain(_whole_copies(by_size.values()), _cropped_copies(entries)):
        if captures[index] != captures[original]:
            captures[captures == captures[index]] = captures[original]
    return captures


def _whole_copies(groups: Iterable[list[tuple[int, Likeness]]]) -> Iterator[tuple[int, int]]:
    for group in groups:
        table = np.array([likeness for _, likeness in group])
        for place, (index, likeness) in enumerate(group[1:], 1):
            yield index, group[are_alike(likeness, table[: place + 1]).argmax()][0]


def _cropped_copies(entries: Sequence[Entry]) -> Iterator[tuple[int, int]]:
    """Find the pairs that have the very same points about the nose tip, moved or not.

    Points with like distances to their neighbours propose a pair, which is then laid together.
    """
    patches = {
        index: entry.template["patch_mm"]
        for index, entry in {e.key: (i, e) for i, e in reversed(list(enumerate(entries)))}.values()
        if entry.template and len(entry.template["patch_mm"]) > CHECKED
    }
    if len(patches) < 2:
        return
    owners = list(patches)
    reaches = np.array([_neighbour_distances(patch) for patch in patches.values()])
    shapes = reaches / reaches.mean(axis=2, keepdims=True)
    tree = KDTree(shapes.reshape(-1, NEIGHBOURS))
    gaps, found = tree.query(shapes[:, :ASKED].reshape(-1, NEIGHBOURS), PROPOSALS, 0, SAME_SHAPE)
    gaps, found = gaps.reshape(len(owners), -1), found.reshape(len(owners), -1)

    def about(place: int, point: int) -> np.ndarray:
        patch = patches[owners[place]]
        return (patch - patch[point]) / reaches[place, point].mean()

    for place, owner in enumerate(owners):
        asked = np.flatnonzero(np.isfinite(gaps[place]) & (found[place] // LISTED != place))
        others, points = np.divmod(found[place, asked].astype(int), LISTED)
        for other in np.flatnonzero(np.bincount(others) >= ASKED // 2).tolist():
            best = np.where(others == other, gaps[place, asked], np.inf).argmin()
            ours = about(place, asked[best] // PROPOSALS)[:CHECKED]
            if _coincide(ours, about(other, points[best])):
                yield owner, owners[other]


def _neighbour_distances(patch: np.ndarray) -> np.ndarray:
    """Return the innermost points' distances (LISTED, NEIGHBOURS) to their nearest others."""
    return KDTree(np.array(patch)).query(np.array(patch[:LISTED]), NEIGHBOURS + 1)[0][:, 1:]


def _coincide(points: np.ndarray, others: np.ndarray) -> bool:
    """Tell whether, after a small turn, nearly each of `points` is one of `others`."""
    tree = KDTree(np.array(others, float))
    for _ in range(4):
        points = apply(superimpose(points, others[tree.query(np.array(points, float))[1]]), points)
    return bool(np.quantile(tree.query(points)[0], 0.95) < SAME_PLACE)
