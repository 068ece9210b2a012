"""The keyboard's stand-in for the mouse pointer."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor, QPainter, QPen

from faceviewer.core.geometry import apply
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.theme import INK

EDGE_PIXELS = 12
ARMS = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))


class Crosshair:
    """Starts on the nose tip, and stays on its patch of skin as the view turns."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._point: np.ndarray | None = None  # in the file's coordinates

    @property
    def pane(self) -> Pane:
        return self._viewport.panes[-1]

    @property
    def position(self) -> QPointF:
        """Where it is on screen, which is never outside its pane."""
        scene, point, area = self.pane.scene, self._point, self.pane.rect
        if point is None and scene and scene.analysis and scene.analysis.registration:
            point = scene.analysis.registration.nose_tip
        if point is None or scene is None:
            return area.center()
        at = self.pane.file_to_screen(point)
        x = np.clip(at.x(), area.left() + EDGE_PIXELS, area.right() - EDGE_PIXELS)
        return QPointF(x, np.clip(at.y(), area.top() + EDGE_PIXELS, area.bottom() - EDGE_PIXELS))

    def reset(self) -> None:
        self._point = None

    def pick(self) -> np.ndarray | None:
        """Return the scan's point under it, in the file's coordinates."""
        return self.pane.pick(self.position)

    def move(self, right_mm: float, up_mm: float) -> None:
        if scene := self.pane.scene:
            goal = self.position + QPointF(right_mm, -up_mm) * self.pane.pixels_per_mm
            under = self.pane.pick(goal)
            # A point cloud's pick snaps to a point, which would undo a short step.
            view_mm, towards = self.pane.from_screen(goal), self.pane.camera.axes[2]
            if under is not None:
                view_mm += towards * ((apply(scene.pose, under) - view_mm) @ towards)
            self._point = apply(np.linalg.inv(scene.pose), view_mm)
            self._viewport.hovered.emit(under)
            self._viewport.overlay.update()

    def paint(self, painter: QPainter) -> None:
        at = self.position
        for pen in (QPen(QColor(INK), 3.6), QPen(QColor("#FFFFFF"), 1.6)):
            painter.setPen(pen)
            for arm in ARMS:
                painter.drawLine(at + arm * 5, at + arm * 14)
