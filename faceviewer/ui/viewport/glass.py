"""The clear sheet over the 3-D view. It carries the labels and takes the mouse."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from faceviewer.geometry import apply

if TYPE_CHECKING:
    from faceviewer.ui.viewport.pane import Pane
    from faceviewer.ui.viewport.view import Viewport

DEGREES_PER_PIXEL = 0.4
CLICK_PIXELS = 4
HOVER_MS = 30


class Tool:
    """What the left button does besides turning the view. This one does nothing."""

    def cursor(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.ArrowCursor

    def grab(self, pane: Pane, position: QPointF) -> bool:
        """Return True to receive the drag that starts here, instead of the camera."""
        return False

    def drag(self, pane: Pane, position: QPointF) -> None: ...

    def drop(self) -> None: ...

    def click(self, pane: Pane, position: QPointF) -> None: ...


class Glass(QWidget):
    def __init__(self, view: Viewport) -> None:
        super().__init__(view)
        self.backdrop: QImage | None = None  # stands in for the view while a picture is taken
        self._view = view
        self._pane = view.panes[0]
        self._pressed_at = self._last = QPointF()
        self._grabbed = self._dragging = False
        self._hover = QTimer(self, singleShot=True, interval=HOVER_MS)
        self._hover.timeout.connect(self._report_hover)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.backdrop is None:
                self._view.paint_overlays(painter)
            else:
                painter.drawImage(self.rect(), self.backdrop)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last = event.position()
        self._pane = self._view.pane_at(self._last)
        self._dragging = False
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._grabbed = is_left and self._view.tool.grab(self._pane, self._last)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, camera = event.position(), self._view.camera
        if event.buttons() == Qt.MouseButton.NoButton:
            self._last = position
            self.setCursor(self._view.tool.cursor(self._view.pane_at(position), position))
            if not self._hover.isActive():
                self._hover.start()
            return
        self._dragging |= (position - self._pressed_at).manhattanLength() > CLICK_PIXELS
        if not self._dragging:
            return
        if self._grabbed:
            self._view.tool.drag(self._pane, position)
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            step = (position - self._last) * DEGREES_PER_PIXEL
            yaw, pitch = camera.yaw_deg - step.x(), camera.pitch_deg + step.y()
            self._view.set_camera(replace(camera, yaw_deg=yaw, pitch_deg=pitch))
        else:
            shift = self._pane.from_screen(self._last) - self._pane.from_screen(position)
            self._view.set_camera(camera.looking_at(camera.centre_mm + shift))
        self._last = position

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            self._grabbed = False
            self._view.tool.drop()
        elif not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            self._view.tool.click(self._pane, event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self._dragging = True  # its release is no second click
        point = self._pane.pick(event.position())
        if point is not None and self._pane.scene and not self._grabbed:
            self._view.fly_to(self._view.camera.looking_at(apply(self._pane.scene.pose, point)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        fixed = self._view.pane_at(event.position()).from_screen(event.position())
        self._view.set_camera(self._view.camera.zoomed(event.angleDelta().y(), fixed))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover.stop()
        self._view.hovered.emit(None)

    def _report_hover(self) -> None:
        self._view.hovered.emit(self._view.pane_at(self._last).pick(self._last))
