"""Renders a pane for a picture, in bands, so that the window can take input between them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QTransform
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkUnsignedCharArray
from vtkmodules.vtkRenderingOpenGL2 import vtkOpenGLRenderWindow

from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.theme import colours

BAND_PIXELS = 650_000  # about as many as a view has on screen, so a band takes as long as a frame


class Shot(NamedTuple):
    """What a pane showed when its picture was asked for. `rect` is in logical pixels."""

    scene: Scene | None
    camera: Camera
    rect: QRectF
    scale: float

    @property
    def left(self) -> int:
        return round(self.rect.left() * self.scale)

    @property
    def size(self) -> QSize:
        right, bottom = (round(x * self.scale) for x in (self.rect.right(), self.rect.bottom()))
        return QSize(right - self.left, bottom)

    def bands(self) -> Iterator[QRect]:
        width, height = self.size.width(), self.size.height()
        rows = max(BAND_PIXELS // max(width, 1), 1)
        for top in range(0, height, rows):
            yield QRect(0, top, width, min(rows, height - top))


class _Rendered(NamedTuple):
    backdrop: object  # all that its pixels depend on, but for the layers over the scan
    revision: int
    overlaid: QRect
    image: QImage


class BandRenderer:
    """It keeps its last band and redoes only what has changed, which speeds an animation up."""

    def __init__(self, window: vtkOpenGLRenderWindow, pane: Pane) -> None:
        self._window, self._pane = window, pane
        self._last: _Rendered | None = None

    def render(self, shot: Shot, band: QRect, oversampling: int) -> QImage:
        """Return a band at full detail. The pane keeps its scene, but must be aimed again."""
        pane, last = self._pane, self._last
        scene, was_moving = pane.scene, pane.moving
        pane.moving, pane.rect = False, shot.rect
        pane.show(shot.scene)
        pane.aim(shot.camera, shot.scale, oversampling)
        depths = pane.renderer.GetActiveCamera().GetClippingRange()
        backdrop = pane.scan_revision, depths, colours(), shot[1:], band
        to_picture = QTransform().translate(-shot.left, 0).scale(shot.scale, shot.scale)
        overlaid = to_picture.mapRect(pane.overlaid_rect()).toAlignedRect()
        if last is None or last.backdrop != backdrop:
            image = self._render(band, shot.size, oversampling)
        else:
            image, changed = QImage(last.image), (last.overlaid | overlaid) & band
            if last.revision != pane.revision and not changed.isEmpty():
                patch = self._render(changed, shot.size, oversampling)
                with QPainter(image) as painter:
                    painter.drawImage(changed.topLeft() - band.topLeft(), patch)
        self._last = _Rendered(backdrop, pane.revision, overlaid, image)
        pane.moving = was_moving
        pane.show(scene)
        return image

    def _render(self, area: QRect, picture: QSize, oversampling: int) -> QImage:
        window, renderer = self._window, self._pane.renderer
        margin = math.ceil(self._pane.dot_pixels / 2 / oversampling)  # a dot is clipped whole
        wider = area.adjusted(-margin, -margin, margin, margin)
        eye = renderer.GetActiveCamera()
        eye.SetParallelScale(eye.GetParallelScale() * wider.height() / picture.height())
        eye.SetWindowCenter(
            (2 * wider.left() + wider.width() - picture.width()) / wider.width(),
            (picture.height() - 2 * wider.top() - wider.height()) / wider.height(),
        )
        renderer.SetViewport(0, 0, 1, 1)
        size, pixels = window.GetSize(), vtkUnsignedCharArray()
        columns, rows, edge = (oversampling * n for n in (area.width(), area.height(), margin))
        window.GetState().Reset()
        window.SwapBuffersOff()  # which keeps it off the screen
        window.SetSize(columns + 2 * edge, rows + 2 * edge)
        window.Render()
        window.GetRGBACharPixelData(edge, edge, edge + columns - 1, edge + rows - 1, 0, pixels, 0)
        window.SetSize(*size)
        window.SwapBuffersOn()
        eye.SetWindowCenter(0, 0)
        rgba = vtk_to_numpy(pixels)
        rgba[:, 3] = 255
        image = QImage(rgba.data, columns, rows, QImage.Format.Format_RGBX8888)
        smooth = Qt.AspectRatioMode.IgnoreAspectRatio, Qt.TransformationMode.SmoothTransformation
        return image.scaled(area.size(), *smooth).transformed(QTransform.fromScale(1, -1))
