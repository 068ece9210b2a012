"""The viewport widget: panes side by side, under one camera."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEasingCurve, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import QApplication, QWidget
from pyvistaqt import QtInteractor
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray

from faceviewer.ui.theme import colours, theme
from faceviewer.ui.thumbnails import image_of
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.glass import Glass, Tool
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.scene import Scene

FLIGHT_MS = 380
REST_MS = 160


class Viewport(QWidget):
    """Shows up to `panes` scenes. Drag to turn, right-drag to pan, scroll to zoom.

    The main window closes every viewport inside it. Close any other with `release`.
    """

    camera_moved = Signal()
    hovered = Signal(object)  # the scan's point under the cursor, in the file's coordinates

    def __init__(self, panes: int = 1) -> None:
        super().__init__()
        self.camera = Camera()
        self.tool = Tool()
        self.plotter = QtInteractor(
            self, shape=(1, panes), border=False, lighting="none", auto_update=False
        )
        self.plotter.setAcceptDrops(False)
        self.plotter.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._panes = [Pane(renderer) for renderer in self.plotter.renderers]
        self.panes = self._panes[:1]
        self.glass = Glass(self)
        self._flight = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=FLIGHT_MS)
        self._flight.setEasingCurve(QEasingCurve.Type.InOutCubic)
        self._flight.valueChanged.connect(self._fly)
        self._route = (self.camera, self.camera)
        # An animation rather than a timer, so that `is_drawn` waits for the full detail.
        self._rest = QVariantAnimation(self, startValue=0, endValue=1, duration=REST_MS)
        self._rest.finished.connect(self._come_to_rest)
        self.setMinimumSize(160, 160)
        theme().changed.connect(self._restyle)

    def show_scenes(self, scenes: Sequence[Scene | None]) -> None:
        """Show one scene a pane. It is cheap to call often: layers redo only what changed."""
        self.panes = self._panes[: max(1, len(scenes))]
        for index, pane in enumerate(self._panes):
            pane.moving = True
            pane.show(scenes[index] if index < len(scenes) else None)
        self._stir()

    def set_camera(self, camera: Camera) -> None:
        self._flight.stop()
        self._move(camera)

    def fly_to(self, camera: Camera) -> None:
        self._flight.stop()
        if not self.isVisible():
            self.set_camera(camera)
        elif camera != self.camera:
            self._route = (self.camera, camera)
            self._flight.start()

    def pane_at(self, position: QPointF) -> Pane:
        return next(
            (pane for pane in self.panes if position.x() < pane.rect.right()), self.panes[-1]
        )

    def picture(self, scale: float = 1.0) -> QImage:
        """Render the view with `scale` pixels to each logical one, at full detail."""
        window, pixels = self.plotter.render_window, vtkUnsignedCharArray()
        width, height = round(self.width() * scale), round(self.height() * scale)
        self._set_moving(False)
        self.plotter.makeCurrent()
        size = window.GetSize()
        window.GetState().Reset()
        window.SetSize(width, height)
        self._aim(scale)
        window.Render()
        window.GetPixelData(0, 0, width - 1, height - 1, 1, pixels, 0)
        window.SetSize(size)
        self._redraw()
        rgb = vtk_to_numpy(pixels).reshape(height, width, 3)[::-1]
        image = image_of(np.dstack([rgb, np.full((height, width), 255, np.uint8)]))
        image.setDevicePixelRatio(scale)
        with QPainter(image) as painter:
            self.paint_overlays(painter)
        return image

    def paint_overlays(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for pane in self.panes:
            pane.paint(painter)
            if pane.rect.left():
                divider = QRectF(round(pane.rect.left()), 0, 1, self.height())
                painter.fillRect(divider, QColor(colours().border))

    def release(self) -> None:
        self._flight.stop()
        self._rest.stop()
        self.plotter.close()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plotter.setGeometry(self.rect())
        self.glass.setGeometry(self.rect())
        self._stir()

    def _fly(self, share: float) -> None:
        self._move(self._route[0].towards(self._route[1], share))

    def _move(self, camera: Camera) -> None:
        self.camera = camera
        self._stir()
        self.camera_moved.emit()

    def _stir(self) -> None:
        """Redraw now with large scans thinned, and in full once things are still."""
        scenes = [pane.scene for pane in self.panes if pane.scene]
        if any(scene.surface.moving is not scene.surface.still for scene in scenes):
            self._set_moving(True)
            self._rest.stop()
            self._rest.start()
        self._redraw()

    def _come_to_rest(self) -> None:
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._rest.start()
        else:
            self._set_moving(False)
            self._redraw()

    def _set_moving(self, moving: bool) -> None:
        for pane in self.panes:
            if pane.moving != moving:
                pane.moving = moving
                pane.show(pane.scene)

    def _restyle(self) -> None:
        for pane in self.panes:
            pane.show(pane.scene)
        self._redraw()

    def _aim(self, pixel_ratio: float) -> None:
        count = len(self.panes)
        for index, pane in enumerate(self._panes):
            pane.renderer.SetDraw(index < count)
            if index < count:
                width = self.width() / count
                pane.rect = QRectF(index * width, 0, width, self.height())
                pane.renderer.SetViewport(index / count, 0, (index + 1) / count, 1)
                pane.aim(self.camera, pixel_ratio)

    def _redraw(self) -> None:
        self._aim(self.devicePixelRatioF())
        self.plotter.update()
        self.glass.update()
