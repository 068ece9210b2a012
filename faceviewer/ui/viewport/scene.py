"""What one pane shows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.analysis.landmarks import LandmarkPair
from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import apply, rigid
from faceviewer.ui.viewport.surface import Surface
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.painting import LegendEntry
from faceviewer.ui.widgets.theme import rgb_of

PIVOT_MM = np.array([0.0, 0.0, -45.0])  # the middle of a face, rather than its nose
FEATURES = frozenset({"flower", "contour", "rays", "keypoints"})


@dataclass(frozen=True, eq=False)
class Curves:
    """Lines of shape (N, 3) in the registered frame, in one colour."""

    lines_mm: tuple[np.ndarray, ...]
    colour: str
    width: float = 1.5
    legend: str = ""


@dataclass(frozen=True)
class Categories(ColourScale):
    """Colours whole numbers from zero by their `entries`, and is shown as a legend."""

    entries: tuple[LegendEntry, ...] = ()

    def rgb(self, values: np.ndarray) -> np.ndarray:
        return np.array([rgb_of(entry.colour) for entry in self.entries], np.uint8)[values]


@dataclass(frozen=True, eq=False)
class Scene:
    """A scan, how it is turned and coloured, and the layers over it.

    Attributes
    ----------
    pose : ndarray of shape (4, 4)
        From the file's coordinates to the view's millimetres; see `raw_pose` and
        `registered_pose`. The layers turn with the scan.
    layers : frozenset
        Names from `layers.LAYERS`.
    rgb : ndarray of shape (N, 3) or None
        An 8-bit colour for each point of the scan, explained by `scale`. Without it the scan
        has its own colours if `textured`, and else a skin tone.
    keypoint : int or None
        The selected keypoint.
    marks : tuple
        Pairs of a text and a point in the file's coordinates. A `ruler` joins two such points.
    with_room : bool
        Whether to draw what lies far before or behind a registered face, such as a wall.
    shift : ndarray of shape (4, 4) or None
        If the surface is of a later frame than the analysis: from its coordinates to the file's.
    """

    surface: Surface
    pose: np.ndarray
    analysis: Analysis | None = None
    layers: frozenset[str] = frozenset()
    caption: str = ""
    rgb: np.ndarray | None = None
    scale: ColourScale | None = None
    textured: bool = True
    curves: tuple[Curves, ...] = ()
    references: tuple[LandmarkPair, ...] = ()
    keypoint: int | None = None
    marks: tuple[tuple[str, np.ndarray], ...] = ()
    ruler: tuple[np.ndarray, ...] = ()
    with_room: bool = False
    shift: np.ndarray | None = None

    @property
    def surface_pose(self) -> np.ndarray:
        return self.pose if self.shift is None else self.pose @ self.shift


def raw_pose(
    surface: Surface, analysis: Analysis | None, rotation: np.ndarray | None = None
) -> np.ndarray:
    """Keep the file's axes, or turn them by `rotation`, about the middle of the face."""
    if analysis is None or analysis.registration is None:
        return surface.framing
    rotation = np.eye(3) if rotation is None else rotation
    unnudged = (analysis.after_registration or analysis).registration or analysis.registration
    pivot = apply(np.linalg.inv(unnudged.transform), PIVOT_MM)
    pose = rigid(rotation * analysis.registration.mm_per_unit, pivot)
    pose[:3, 3] += PIVOT_MM
    return pose


def registered_pose(surface: Surface, analysis: Analysis | None) -> np.ndarray:
    if analysis is None or analysis.registration is None:
        return surface.framing
    return analysis.registration.transform
