"""The colourings and families of curves on offer. Their functions run in a job."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from faceviewer.features import curves
from faceviewer.geometry import apply
from faceviewer.registration.variance import in_crop
from faceviewer.ui.colour_scale import UNKNOWN_RGB, ColourScale
from faceviewer.ui.theme import SERIES_COLOURS, SKIN, rgb_of
from faceviewer.ui.viewport.scene import Curves

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis
    from faceviewer.features.depth import DepthImage

COLOURINGS = {
    "texture": "Texture",
    "plain": "Plain",
    "depth": "Depth",
    "curvature": "Curvature",
    "distance_to_average": "Distance to the average face",
    "asymmetry": "Asymmetry",
}
SCALES = {
    "depth": ColourScale("Depth behind the nose tip", 0, 80, "viridis_r"),
    "curvature": ColourScale("Mean curvature", -0.1, 0.1, "coolwarm", "/mm"),
    "distance_to_average": ColourScale("Outside the average face", -8, 8, "coolwarm"),
    "asymmetry": ColourScale("Outside its mirror image", -4, 4, "coolwarm"),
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
    from faceviewer.features import maps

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
    return SCALES[colouring].rgb(getattr(maps, colouring)(analysis, points_mm))


def traced_curves(depth: DepthImage, names: frozenset[str]) -> tuple[Curves, ...]:
    traced = []
    for name, (title, trace, levels) in CURVES.items():
        if name in names:
            lines = trace(depth, levels) if levels else trace(depth)  # type: ignore[operator]
            legend = f"{title}, every {levels.step} mm" if levels else title
            traced.append(Curves(tuple(lines), CURVE_COLOURS[name], 1.6, legend))
    return tuple(traced)
