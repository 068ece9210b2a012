"""The colourings, curves and other scans' flowers on offer. Their functions run in a job."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from faceviewer.analysis.residuals import fit_residuals, fit_use
from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import apply
from faceviewer.features import curves
from faceviewer.features.depth import DepthImage
from faceviewer.pipeline.result import ScanResult
from faceviewer.registration.variance import in_crop
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.viewport.layers.fit import RESIDUAL_SCALE, USE_SCALE
from faceviewer.ui.viewport.layers.flower import RING
from faceviewer.ui.viewport.scene import Curves
from faceviewer.ui.widgets.colour_scale import UNKNOWN_RGB, ColourScale
from faceviewer.ui.widgets.theme import (
    CONTOUR,
    OTHER_PERSON,
    SAME_PERSON,
    SERIES_COLOURS,
    SKIN,
    rgb_of,
)
from faceviewer.ui.workspaces.inspect.scan_list import rank_of

COLOURINGS = {
    "texture": "Texture",
    "plain": "Plain",
    "depth": "Depth",
    "curvature": "Curvature",
    "distance_to_average": "Distance to the average face",
    "asymmetry": "Asymmetry",
    "residuals": "Distance to the fitted face",
    "ignored": "What the fit ignored",
}
SCALES = {
    "depth": ColourScale("Depth behind the nose tip", 0, 80, "viridis_r"),
    "curvature": ColourScale("Mean curvature", -0.1, 0.1, "coolwarm", "/mm"),
    "distance_to_average": ColourScale("Outside the average face", -8, 8, "coolwarm"),
    "asymmetry": ColourScale("Outside its mirror image", -4, 4, "coolwarm"),
    "residuals": RESIDUAL_SCALE,
    "ignored": USE_SCALE,
}
CURVES = {
    "profile": ("Profile curves", curves.profile_curves, None),
    "iso_depth": ("Iso-depth curves", curves.iso_depth_curves, range(5, 80, 5)),
    "iso_radius": ("Iso-radius curves", curves.iso_radius_curves, range(10, 100, 10)),
    "iso_geodesic": ("Iso-geodesic curves", curves.iso_geodesic_curves, range(10, 110, 10)),
}
CURVE_COLOURS = dict(zip(CURVES, (SERIES_COLOURS[i] for i in (4, 0, 2, 5)), strict=True))


def surface_colours(analysis: Analysis, colouring: str) -> np.ndarray:
    """Colour each point of the scan by a key of `SCALES`, or by whether it is in the "crop"."""

    from faceviewer.analysis import maps  # loads numba and scipy, which start-up does without

    registration, points = analysis.registration, analysis.scan.points
    assert registration is not None
    if colouring == "crop":
        kept = in_crop(
            (points - registration.nose_tip) * registration.mm_per_unit, analysis.settings
        )
        return np.array([np.multiply(UNKNOWN_RGB, 0.7), rgb_of(SKIN)], np.uint8)[kept.astype(int)]
    points_mm = apply(registration.transform, points)
    if colouring == "depth":
        return SCALES[colouring].rgb(-points_mm[:, 2])
    if measure := {"residuals": fit_residuals, "ignored": fit_use}.get(colouring):
        return SCALES[colouring].rgb(measure(registration, points_mm))
    return SCALES[colouring].rgb(getattr(maps, colouring)(analysis, points_mm))


def traced_curves(depth: DepthImage, names: frozenset[str]) -> tuple[Curves, ...]:
    traced = []
    for name, (title, trace, levels) in CURVES.items():
        if name in names:
            lines = trace(depth, levels) if levels else trace(depth)  # type: ignore[operator]
            legend = f"{title}, every {levels.step} mm" if levels else title
            traced.append(Curves(tuple(lines), CURVE_COLOURS[name], 1.6, legend))
    return tuple(traced)


FLOWERS = {"same": "Flowers of this person", "other": "Flowers of other people"}
MAX_FLOWERS = 6


def overlaid_flowers(
    opened: OpenScan, entries: Sequence[ScanResult], kinds: frozenset[str]
) -> tuple[Curves, ...]:
    """Outline this flower, those of this person's other scans, and one each of other people."""
    subject = next((entry.subject for entry in entries if entry.path == opened.path), None)
    same: dict[Path, np.ndarray] = {}
    other: dict[str, np.ndarray] = {}
    for entry in sorted(entries, key=rank_of, reverse=True):
        summary = entry.summary
        if summary.transform is not None and not entry.failed and entry.path != opened.path:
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
            shown = flowers[:MAX_FLOWERS]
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
