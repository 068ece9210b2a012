"""The keypoints: square if set by hand, hollow if inferred, and a red ring if missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QColor, QPainter, qGray

from faceviewer.analysis.stages import Analysis
from faceviewer.features.keypoints import Keypoint
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.layers.lines import ray_to_keypoint
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.painting import LegendEntry, draw_dot, draw_ring, draw_tag
from faceviewer.ui.widgets.theme import INK, REGION_COLOURS, THEMES

ToScreen = Callable[[np.ndarray], QPointF]
GRIP_PIXELS = 10
MIN_NAMED_TIP_SCALE = 2.0  # pixels a millimetre; c1's name would hide a smaller flower's heart


class KeypointLayer(Layer):
    name, title, keys = "keypoints", "Keypoints", "K"
    about = "c1 is the nose tip; c2 to c9 lie on the contour. Drag one to correct it"

    def paint(self, painter: QPainter, scene: Scene) -> None:
        if scene.analysis is None:
            return
        clearance_mm = petal_radius_mm(scene.analysis) if "flower" in scene.layers else 0
        to_screen, scale = self.pane.registered_to_screen, self.pane.pixels_per_mm
        keypoints = scene.analysis.keypoints
        opacities = self.pane.opacities([handle_mm(keypoint) for keypoint in keypoints])
        for keypoint, opacity in zip(keypoints, opacities, strict=True):
            painter.setOpacity(opacity)
            selected = keypoint.number == scene.keypoint
            draw_keypoint(painter, keypoint, to_screen, scale, selected, clearance_mm)

    def legend(self, scene: Scene) -> list[LegendEntry]:
        return keypoint_legend(scene.analysis.keypoints if scene.analysis else ())


def petal_radius_mm(analysis: Analysis) -> float:
    return next((region.radius_mm for region in analysis.regions[1:]), 0)


def keypoint_legend(keypoints: Iterable[Keypoint]) -> list[LegendEntry]:
    names = ", ".join(f"c{keypoint.number}" for keypoint in keypoints if keypoint.inferred)
    return [LegendEntry(f"Inferred: {names}", "#FFFFFF", hollow=True)] if names else []


def handle_mm(keypoint: Keypoint) -> np.ndarray:
    """Return where a keypoint is drawn. A missing one waits at the end of its ray."""
    if keypoint.position_mm is not None:
        return keypoint.position_mm
    ray = ray_to_keypoint(keypoint)
    return ray[-1] if len(ray) else np.zeros(3)


def keypoint_at(
    keypoints: Iterable[Keypoint], to_screen: ToScreen, position: QPointF
) -> int | None:
    gaps = [(QLineF(to_screen(handle_mm(k)), position).length(), k.number) for k in keypoints]
    return min(gaps)[1] if gaps and min(gaps)[0] <= GRIP_PIXELS else None


def draw_keypoint(
    painter: QPainter,
    keypoint: Keypoint,
    to_screen: ToScreen,
    pixels_per_mm: float,
    selected: bool,
    clearance_mm: float = 0,
) -> None:
    """Draw a keypoint, with its label `clearance_mm` further out along its ray."""
    place, name = handle_mm(keypoint), f"c{keypoint.number}"
    at, radius = to_screen(place), float(np.clip(1.5 * pixels_per_mm, 3, 5.5))
    if selected:
        draw_ring(painter, at, "#FFFFFF", radius + 4.5)
    if keypoint.position_mm is None:
        draw_ring(painter, at, THEMES["dark"].failed, 4)
    else:
        draw = draw_ring if keypoint.inferred else draw_dot
        draw(painter, at, REGION_COLOURS[keypoint.number - 1], radius, keypoint.manual)
    if keypoint.ray is None:
        if selected or pixels_per_mm > MIN_NAMED_TIP_SCALE or not clearance_mm:
            draw_name(painter, at - QPointF(0, radius + 9), name, 1, keypoint.inferred)
        return
    if keypoint.position_mm is None:
        clearance_mm = 0  # it has no petal
    angle = np.radians(keypoint.ray.angle_deg)
    outwards = np.array([np.cos(angle), np.sin(angle), 0])
    edge = to_screen(place + outwards * clearance_mm)
    away = (to_screen(place + outwards) - at) / pixels_per_mm
    centre = edge + QPointF(1.25 * away.x(), away.y()) * (11 if clearance_mm else 20)
    if keypoint.position_mm is None:
        draw_tag(painter, centre, f"{name}?", THEMES["dark"].failed, 10)
    else:
        draw_name(painter, centre, name, keypoint.number, keypoint.inferred)


def draw_name(
    painter: QPainter, centre: QPointF, name: str, number: int, inferred: bool, pixels: int = 10
) -> None:
    """Label a keypoint or its region on a pill of their colour, which is hollow if inferred."""
    colour = REGION_COLOURS[number - 1]
    if inferred:
        draw_tag(painter, centre, name, pixels=pixels, rim=colour)
    else:
        is_light = qGray(QColor(colour).rgb()) > 140
        draw_tag(painter, centre, name, INK if is_light else "#FFFFFF", pixels, ground=colour)
