"""High-resolution pictures of any part of the window."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.io.atomic import replacing
from faceviewer.io.protection import check_outputs
from faceviewer.ui.plots.base import Plot
from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.theme import colours

LONG_SIDE_PIXELS = 3840


def picture_of(widget: QWidget, scale: float | None = None) -> QImage:
    """Draw `widget` afresh with `scale` pixels to each logical one; by default, at 4K."""
    scale = scale or LONG_SIDE_PIXELS / max(widget.width(), widget.height())
    if isinstance(widget, Viewport):
        return widget.picture(scale)
    image = QImage(widget.size() * scale, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(scale)
    image.fill(QColor(colours().panel))
    views = [view for view in widget.findChildren(Viewport) if view.isVisible()]
    plots = [plot for plot in (widget, *widget.findChildren(Plot)) if isinstance(plot, Plot)]
    for plot in plots:
        plot.scale_pens(scale)
    for view in views:
        view.overlay.backdrop = view.picture(scale)
    with QPainter(image) as painter:
        QWidget.render(widget, painter, QPoint())  # a plot has another method of this name
    for view in views:
        view.overlay.backdrop = None
    for plot in plots:
        plot.scale_pens(plot.devicePixelRatioF())
    return image


def save_picture(image: QImage, path: Path) -> None:
    check_outputs([path], overwrite=True)
    with replacing(path) as temporary:
        if not image.save(str(temporary)):
            raise FaceviewerError(f"{path} could not be saved. End its name in .png or .jpg.")
