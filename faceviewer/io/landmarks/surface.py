"""Whether landmarks lie on their scan. Those that do not are in another frame, unit or file."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from faceviewer.scan import Scan

MAX_OFF_SURFACE_MM = 10.0  # above the spacing of coarse meshes, and the holes at the eyes


def distances_to(scan: Scan, positions: np.ndarray) -> np.ndarray:
    """Return the distance from each of `positions` (K, 3) to the scan's nearest point."""
    from pykdtree.kdtree import KDTree

    return KDTree(np.ascontiguousarray(scan.points, float)).query(positions)[0]


def surface_distances(scan: Scan, landmarks: Mapping[str, np.ndarray]) -> dict[str, float]:
    distances = distances_to(scan, np.array(list(landmarks.values()), float))
    return dict(zip(landmarks, distances.tolist(), strict=True))


def off_surface_warning(distances: Mapping[str, float], mm_per_unit: float, file: str) -> str:
    """Name the landmarks that lie off the surface, given `surface_distances`; empty if none do."""
    off_mm = {
        label: distance * mm_per_unit
        for label, distance in distances.items()
        if distance * mm_per_unit > MAX_OFF_SURFACE_MM
    }
    if not off_mm:
        return ""
    labels = ", ".join(list(off_mm)[:5]) + ", …" * (len(off_mm) > 5)
    return (
        f"Of the {len(distances):,} points of {file}, {len(off_mm):,} "
        f"{'lies' if len(off_mm) == 1 else 'lie'} off the surface, "
        f"by up to {max(off_mm.values()):,.0f} mm ({labels})."
    )
