"""Line icons (from Lucide) in the colours of the theme."""

from __future__ import annotations

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QAbstractButton, QWidget

from faceviewer.core.folders import RESOURCES
from faceviewer.core.problems import Status
from faceviewer.ui.widgets.theme import colours

STATUS_ICONS = {
    Status.OK: "circle-check",
    Status.WARNING: "triangle-alert",
    Status.FAILED: "circle-x",
}


@cache
def drawing(name: str, colour: str) -> QSvgRenderer:
    """Return `resources/icons/<name>.svg`, to render at any size."""
    source = (RESOURCES / "icons" / f"{name}.svg").read_bytes()
    return QSvgRenderer(source.replace(b"currentColor", colour.encode()))


@cache
def icon(name: str, colour: str) -> QIcon:
    result = QIcon()
    for size in (16, 24, 32, 48):  # a 16-pixel icon at each common scale factor
        for mode, opacity in ((QIcon.Mode.Normal, 1), (QIcon.Mode.Disabled, 0.35)):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                painter.setOpacity(opacity)
                drawing(name, colour).render(painter)
            result.addPixmap(pixmap, mode)
    return result


def set_icon(target: QAbstractButton | QAction, name: str, tone: str = "muted") -> None:
    """Give `target` an icon that follows the theme. `tone` is a field of `Colours`."""
    target.setProperty("icon_name", f"{name} {tone}")
    target.setIcon(icon(name, getattr(colours(), tone)))


def recolour_icons(window: QWidget) -> None:
    targets: list[QAbstractButton | QAction] = [*window.findChildren(QAbstractButton)]
    targets += window.findChildren(QAction)
    for target in targets:
        if name := target.property("icon_name"):
            set_icon(target, *name.split())
