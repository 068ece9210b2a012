"""The flowers of other listed scans, laid over the open one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.problems import Status
from faceviewer.ui.theme import CONTOUR, OTHER_PERSON, SAME_PERSON
from faceviewer.ui.viewport.layers.flower import RING
from faceviewer.ui.viewport.scene import Curves

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis
    from faceviewer.ui.inspect.scan_list import Entry
    from faceviewer.ui.loading import OpenScan

FLOWERS = {"same": "Flowers of this person", "other": "Flowers of other people"}
MOST_FLOWERS = 6


def overlaid_flowers(
    opened: OpenScan, entries: Sequence[Entry], kinds: frozenset[str]
) -> tuple[Curves, ...]:
    """Outline this flower, those of this person's other scans, and one each of other people."""
    subject = next((entry.subject for entry in entries if entry.path == opened.path), None)
    same: dict[Path, np.ndarray] = {}
    other: dict[str, np.ndarray] = {}
    for entry in sorted(entries, key=lambda entry: entry.rank, reverse=True):
        summary = entry.summary
        if summary and summary.status is not Status.FAILED and entry.path != opened.path:
            if entry.subject == subject:
                same[entry.path] = summary.keypoints_mm
            else:
                other.setdefault(entry.subject, summary.keypoints_mm)

    groups = {
        "other": (list(other.values()), OTHER_PERSON, 1.3, "Other people"),
        "same": (list(same.values()), SAME_PERSON, 2.6, "This person's other scans"),
    }
    overlays = []
    for kind, (flowers, colour, width, title) in groups.items():
        if kind in kinds:
            shown = flowers[:MOST_FLOWERS]
            count = f"{len(shown)} of {len(flowers):,}" if flowers else "none in the browser"
            lines = tuple(line for flower in shown for line in _outlines(opened.analysis, flower))
            overlays.append(Curves(lines, colour, width, f"{title}: {count}"))
    if overlays:
        own = np.array([region.centre_mm for region in opened.analysis.regions])
        overlays.append(Curves(_outlines(opened.analysis, own), CONTOUR, 1.6, "This scan"))
    return tuple(overlays)


def _outlines(analysis: Analysis, keypoints_mm: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return a flower's rim, and a loop through its keypoints. Whole petals would be a tangle."""
    assert analysis.depth is not None
    centres = keypoints_mm[1:, :2]
    petals = centres[:, None] + RING * analysis.settings.petal_radius_mm
    gaps = np.linalg.norm(petals[:, :, None] - centres, axis=3)
    covered = (gaps < analysis.settings.petal_radius_mm - 0.05).any(axis=2)
    inwards = (RING @ centres.T).T < 0
    petals[covered | inwards] = np.nan
    loop = np.linspace(centres, np.roll(centres, -1, axis=0), 8, axis=1)
    return *analysis.depth.drape(petals), analysis.depth.drape(loop.reshape(-1, 2))
