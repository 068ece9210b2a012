"""The keypoints c1 to c9. A square one was set by hand; a ring marks one that is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF, QPointF
from PySide6.QtGui import QPainter

from faceviewer.ui.painting import draw_dot, draw_ring, draw_tag
from faceviewer.ui.theme import REGION_COLOURS, THEMES
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.layers.rays import ray_to_keypoint
from faceviewer.ui.viewport.scene import Scene

if TYPE_CHECKING:
    from faceviewer.features.keypoints import Keypoint

ToScreen = Callable[[np.ndarray], QPointF]
GRIP_PIXELS = 10


class KeypointLayer(Layer):
    name, title, keys = "keypoints", "Keypoints", "K"
    about = "c1 is the nose tip; c2 to c9 lie on the contour. Drag one to correct it"

    def paint(self, painter: QPainter, scene: Scene) -> None:
        for keypoint in scene.analysis.keypoints if scene.analysis else ():
            painter.setOpacity(0.22 if self.pane.is_hidden(handle_mm(keypoint)) else 1)
            selected = keypoint.number == scene.keypoint
            draw_keypoint(painter, keypoint, self.pane.registered_to_screen, selected)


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
    painter: QPainter, keypoint: Keypoint, to_screen: ToScreen, selected: bool
) -> None:
    at, name = to_screen(handle_mm(keypoint)), f"c{keypoint.number}"
    angle = np.radians(keypoint.ray.angle_deg if keypoint.ray else 90)
    outwards = QPointF(np.cos(angle), -0.8 * np.sin(angle))
    if selected:
        draw_ring(painter, at, "#FFFFFF", 9)
    if keypoint.position_mm is None:
        draw_ring(painter, at, THEMES["dark"].failed, 5)
        draw_tag(painter, at + QPointF(0, -19), f"{name} missing", THEMES["dark"].failed)
    else:
        draw_dot(painter, at, REGION_COLOURS[keypoint.number - 1], square=keypoint.manual)
        draw_tag(painter, at + outwards * (24 if selected else 20), name)
