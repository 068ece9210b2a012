"""Lines on the skin: the contour, the keypoints' rays and families of curves."""

from __future__ import annotations

import numpy as np

from faceviewer.features.keypoints import Keypoint
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.painting import LegendEntry
from faceviewer.ui.widgets.theme import CONTOUR, REGION_COLOURS


class ContourLayer(Layer):
    name, title, keys = "contour", "Iso-depth contour", "C"
    about = "Where the face lies at the iso depth behind the nose tip"

    def build(self, scene: Scene) -> None:
        if scene.analysis and (contour := scene.analysis.contour):
            self.part(Tier.LINE, 0).show_lines([contour.points_mm], CONTOUR, 2.6)
            self.part(Tier.LINE, 1).show_lines(contour.others, CONTOUR, 1.2, opacity=0.4)


RAY_COLOUR = "#3A3F4A"


class RayLayer(Layer):
    name, title, keys = "rays", "Rays", "R"
    about = "Rays from the nose tip, 45° apart. A keypoint is where one meets the contour"

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return scene.analysis, scene.keypoint

    def build(self, scene: Scene) -> None:
        keypoints = scene.analysis.keypoints if scene.analysis else ()
        self.part(Tier.LINE, 0).show_lines(map(ray_to_keypoint, keypoints), RAY_COLOUR, 1.2)
        for keypoint in keypoints:
            if keypoint.number == scene.keypoint and keypoint.ray:
                colour = REGION_COLOURS[keypoint.number - 1]
                self.part(Tier.LINE, 1).show_lines([keypoint.ray.points_mm], colour, 2.6)


def ray_to_keypoint(keypoint: Keypoint) -> np.ndarray:
    """Return the ray as far as its keypoint, or as far as the face goes if it has none."""
    if keypoint.ray is None:
        return np.empty((0, 3))
    wanted = np.logical_and.accumulate(np.isfinite(keypoint.ray.points_mm[:, 2]))
    if keypoint.position_mm is not None:
        wanted &= keypoint.ray.radii_mm <= np.hypot(*keypoint.position_mm[:2])
    return keypoint.ray.points_mm[wanted]


class CurveLayer(Layer):
    name = "curves"
    optional = False

    def inputs(self, scene: Scene) -> tuple[object, ...]:
        return scene.curves

    def build(self, scene: Scene) -> None:
        for number, curves in enumerate(scene.curves):
            self.part(Tier.LINE, number).show_lines(curves.lines_mm, curves.colour, curves.width)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        return [LegendEntry(each.legend, each.colour) for each in scene.curves if each.legend]
