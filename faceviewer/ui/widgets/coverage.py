"""A picture of how much of a face a camera has seen."""

from __future__ import annotations

from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from faceviewer.model.face_model import load_model
from faceviewer.model.grid import FINE_GRID
from faceviewer.ui.widgets.theme import colours, rgb_of
from faceviewer.ui.widgets.thumbnails import KEY_LIGHT, image_of

SHAPE = QSizeF(4, 5)
PICTURE_PIXELS = 128, 160


class CoverageMap(QWidget):
    """The average face, spread so that its sides show, and coloured where it has been seen."""

    def __init__(self) -> None:
        super().__init__()
        self.covered: np.ndarray | None = None
        self.setMinimumSize(80, 100)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("What has been seen of the face")

    def sizeHint(self) -> QSize:
        return QSize(*PICTURE_PIXELS)

    def show_covered(self, covered: np.ndarray | None) -> None:
        """Take a `Moment`'s `covered`: from 0 to 1 for each vertex of `FINE_GRID`."""
        self.covered = covered
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        vertices, light = _layout()
        seen = 0.0 if self.covered is None else self.covered[vertices][..., None]
        unseen_rgb, seen_rgb = np.array(rgb_of(colours().faint)), np.array(rgb_of(colours().ok))
        rgb = (light * (unseen_rgb + seen * (seen_rgb - unseen_rgb))).clip(0, 255)
        size = SHAPE.scaled(QSizeF(self.size()), Qt.AspectRatioMode.KeepAspectRatio)
        box = QRectF(0, 0, size.width(), size.height())
        box.moveCenter(QRectF(self.rect()).center())
        outline = QPainterPath()
        outline.addRoundedRect(box, 92, 92, Qt.SizeMode.RelativeSize)
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setClipPath(outline)
            painter.drawImage(box, image_of(np.dstack([rgb, np.full(vertices.shape, 255)])))


@cache
def _layout() -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's vertex, and how brightly it is lit."""
    columns, rows = PICTURE_PIXELS
    # The lattice is densest about the nose; these undo most of that.
    across = np.interp(np.linspace(-1, 1, columns), _STEPS * (0.6 + 0.4 * _STEPS**2), _STEPS)
    down = np.interp(np.linspace(-1, 1, rows), _STEPS * (0.8 + 0.2 * _STEPS**2), _STEPS)
    column = np.rint((0.94 * across + 1) / 2 * (FINE_GRID.columns - 1)).astype(int)
    row = np.rint((0.94 * down + 1) / 2 * (FINE_GRID.rows - 1)).astype(int)
    vertices = FINE_GRID.index[row[:, None], column]
    light = 0.5 + 0.65 * (FINE_GRID.normals(load_model().fine_mean_mm) @ KEY_LIGHT).clip(0)
    return vertices, light[vertices][..., None]


_STEPS = np.linspace(-1, 1, 41)
