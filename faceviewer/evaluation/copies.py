"""Find the scans that are one capture under several names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from pykdtree.kdtree import KDTree

from faceviewer.core.geometry import apply, superimpose
from faceviewer.core.signatures import MomentSignature, same_capture
from faceviewer.pipeline.result import ScanResult

QUERIED, INDEXED, VERIFIED = 8, 24, 60  # of a patch's innermost points
NEIGHBOURS, PROPOSALS = 8, 16
MAX_MISMATCH, MAX_RESIDUAL = 0.02, 0.015  # in point spacings, to allow for rounding
MAX_SHIFT_GAP = 0.2  # likewise, to allow for a slightly different pose


def captures_of(entries: Sequence[ScanResult]) -> np.ndarray:
    """Number the entries so that copies of one capture, and no others, share a number."""
    captures = np.arange(len(entries))
    firsts: dict[str, int] = {}
    by_size: dict[int, list[tuple[int, MomentSignature]]] = defaultdict(list)
    for index, entry in enumerate(entries):
        if entry.key:
            captures[index] = firsts.setdefault(entry.key, index)
        for signature in entry.signatures:
            by_size[signature.size].append((index, signature))

    for index, original in chain(_whole_copies(by_size.values()), _cropped_copies(entries)):
        if captures[index] != captures[original]:
            captures[captures == captures[index]] = captures[original]
    return captures


def _whole_copies(groups: Iterable[list[tuple[int, MomentSignature]]]) -> Iterator[tuple[int, int]]:
    for group in groups:
        table = np.array([signature for _, signature in group])
        for place, (index, signature) in enumerate(group[1:], 1):
            yield index, group[same_capture(signature, table[: place + 1]).argmax()][0]


def _cropped_copies(entries: Sequence[ScanResult]) -> Iterator[tuple[int, int]]:
    """Find the pairs that have the very same points about the nose tip, moved or not.

    A point's descriptor is its distances to its nearest neighbours. Matching descriptors propose
    a pair, and ICP verifies it.
    """
    patches = {
        index: entry.template["patch_mm"]
        for index, entry in {e.key: (i, e) for i, e in reversed(list(enumerate(entries)))}.values()
        if entry.template and len(entry.template["patch_mm"]) > VERIFIED
    }
    if len(patches) < 2:
        return
    owners = list(patches)
    spacings = np.array([_neighbour_distances(patch) for patch in patches.values()])
    descriptors = spacings / spacings.mean(axis=2, keepdims=True)
    tree = KDTree(descriptors.reshape(-1, NEIGHBOURS))
    queries = descriptors[:, :QUERIED].reshape(-1, NEIGHBOURS)
    distances, found = tree.query(queries, PROPOSALS, 0, MAX_MISMATCH)
    distances, found = distances.reshape(len(owners), -1), found.reshape(len(owners), -1)

    for place, owner in enumerate(owners):
        matched = np.flatnonzero(np.isfinite(distances[place]) & (found[place] // INDEXED != place))
        others, points = np.divmod(found[place, matched].astype(int), INDEXED)
        for other in np.flatnonzero(np.bincount(others) >= QUERIED // 2).tolist():
            ours, theirs = matched[others == other] // PROPOSALS, points[others == other]
            first, second = patches[owner], patches[owners[other]]
            units = spacings[place, ours].mean(axis=1), spacings[other, theirs].mean(axis=1)
            # On a scanner's lattice other points look alike too, but only true matches shift alike.
            shifts = second[theirs] / units[1].mean() - first[ours] / units[0].mean()
            agreeing = np.linalg.norm(shifts[:, None] - shifts, axis=2) < MAX_SHIFT_GAP
            best = np.argmax(agreeing.sum(axis=1) - distances[place, matched[others == other]])
            first = (first[:VERIFIED] - first[ours[best]]) / units[0][best]
            if _coincide(first, (second - second[theirs[best]]) / units[1][best]):
                yield owner, owners[other]


def _neighbour_distances(patch: np.ndarray) -> np.ndarray:
    """Return the innermost points' distances (INDEXED, NEIGHBOURS) to their nearest others."""
    return KDTree(np.array(patch)).query(np.array(patch[:INDEXED]), NEIGHBOURS + 1)[0][:, 1:]


def _coincide(points: np.ndarray, others: np.ndarray) -> bool:
    """Tell whether, after point-to-point ICP, nearly each of `points` is one of `others`."""
    tree = KDTree(np.array(others, float))
    for _ in range(4):
        points = apply(superimpose(points, others[tree.query(np.array(points, float))[1]]), points)
    return bool(np.quantile(tree.query(points)[0], 0.95) < MAX_RESIDUAL)
