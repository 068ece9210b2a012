"""The flowers of other listed scans, laid over the open one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceviewer.problems import Status
from faceviewer.ui.theme import OTHER_PERSON, SAME_PERSON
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
    """Outline the petals of this person's other scans, and of one scan each of other people."""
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
        "other": (list(other.values()), OTHER_PERSON, "Other people"),
        "same": (list(same.values()), SAME_PERSON, "This person's other scans"),
    }
    overlays = []
    for kind, (flowers, colour, title) in groups.items():
        if kind in kinds:
            shown = flowers[:MOST_FLOWERS]
            count = f"{len(shown)} of {len(flowers):,}" if flowers else "none in the browser"
            lines = tuple(line for flower in shown for line in _petals(opened.analysis, flower))
            overlays.append(Curves(lines, colour, 1.4, f"{title}: {count}"))
    return tuple(overlays)


def _petals(analysis: Analysis, keypoints_mm: np.ndarray) -> np.ndarray:
    assert analysis.depth is not None
    circle = RING[::2] * analysis.settings.petal_radius_mm
    return analysis.depth.drape(keypoints_mm[1:, None, :2] + circle)
