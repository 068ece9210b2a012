"""High-resolution pictures of any part of the window."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QRect
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.io.atomic import replacing
from faceviewer.io.protection import check_outputs
from faceviewer.ui.plots.base import Plot
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.theme import colours

LONG_SIDE_PIXELS = 3840


class Picture:
    """`widget` as it is now, with `scale` pixels to each logical one; by default, at 4K.

    Its 3-D views are the slow part. They are holes in the `image` until each of the `steps` has
    been called, on the window's thread.
    """

    def __init__(self, widget: QWidget, scale: float | None = None) -> None:
        scale = scale or LONG_SIDE_PIXELS / max(widget.width(), widget.height())
        self._image = QImage(widget.size() * scale, QImage.Format.Format_ARGB32_Premultiplied)
        self._image.setDevicePixelRatio(scale)
        self._image.fill(QColor(colours().panel))
        views = [view for view in widget.findChildren(Viewport) if view.isVisible()]
        views += [widget] if isinstance(widget, Viewport) else []
        plots = [plot for plot in (widget, *widget.findChildren(Plot)) if isinstance(plot, Plot)]
        with ExitStack() as stack:
            for plot in plots:
                plot.scale_pens(scale)
                stack.callback(plot.scale_pens, plot.devicePixelRatioF())
            for view in views:
                stack.enter_context(view.overlay.cut_out())
            with QPainter(self._image) as painter:
                QWidget.render(widget, painter, QPoint())  # a plot has another method of this name
        self._image.setDevicePixelRatio(1)
        self._scale = scale
        self.steps: list[Callable[[], None]] = []
        for view in views:
            corner = view.mapTo(widget, QPoint()) * scale
            for place, render in view.bands(scale):
                self.steps.append(partial(self._fill, place.translated(corner), render))
            self.steps.append(partial(self._seal, QRect(corner, view.size() * scale)))

    @property
    def image(self) -> QImage:
        self._image.reinterpretAsFormat(QImage.Format.Format_RGB32)
        self._image.setDevicePixelRatio(self._scale)
        return self._image

    def _fill(self, place: QRect, render: Callable[[], QImage]) -> None:
        band = render()
        with QPainter(self._image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOver)
            painter.drawImage(place.topLeft(), band)

    def _seal(self, hole: QRect) -> None:
        """Rounding may leave the hole a pixel larger than its bands."""
        with QPainter(self._image) as painter:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_DestinationOver)
            painter.setPen(QPen(QColor(colours().canvas), 4))
            painter.drawRect(hole)


def picture_of(widget: QWidget, scale: float | None = None) -> QImage:
    """Take a `Picture` at once."""
    picture = Picture(widget, scale)
    for step in picture.steps:
        step()
    return picture.image


def save_picture(image: QImage, path: Path) -> None:
    check_outputs([path], overwrite=True)
    with replacing(path) as temporary:
        if not image.save(str(temporary)):
            raise FaceviewerError(f"{path} could not be saved. End its name in .png or .jpg.")
