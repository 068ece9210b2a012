"""Small lit pictures of faces, from their depth images. Safe to make off the window's thread."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from faceviewer.core.geometry import depth_normals, unit
from faceviewer.features.depth import DepthImage
from faceviewer.ui.widgets.theme import SKIN, rgb_of

KEY_LIGHT = unit(np.array([-0.45, 0.55, 0.7]))
FILL_LIGHT = unit(np.array([0.7, -0.1, 0.7]))
PORTRAIT_MM = QRectF(-72, -92, 144, 180)  # x and -y; four wide by five high


def image_of(rgba: np.ndarray) -> QImage:
    """Copy an array of shape (rows, columns, 4), 0 to 255, into an image."""
    pixels = np.ascontiguousarray(rgba, np.uint8)
    rows, columns, _ = pixels.shape
    return QImage(pixels.data, columns, rows, 4 * columns, QImage.Format.Format_RGBA8888).copy()


def shading(z_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return how brightly each cell of a depth image is lit, 0 to 1; NaN off the face."""
    normals = depth_normals(z_mm.astype(np.float32), pixel_mm)
    light = 0.2 + 0.66 * (normals @ KEY_LIGHT).clip(0) + 0.24 * (normals @ FILL_LIGHT).clip(0)
    return np.where(np.isnan(z_mm), np.nan, light.clip(0, 1))


def relief(z_mm: np.ndarray, pixel_mm: float, rgb: np.ndarray | None = None) -> QImage:
    """Light a depth image, one pixel a cell. `rgb` colours the cells instead of the skin tone."""
    light = shading(z_mm, pixel_mm)[..., None]
    base = rgb_of(SKIN) if rgb is None else rgb
    image = image_of(np.dstack([np.nan_to_num(light) * base, 255 * np.isfinite(light)]))
    return image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def face_thumbnail(depth: DepthImage, height: int = 120, rgb: np.ndarray | None = None) -> QImage:
    """Draw a face on a clear ground, four wide by five high, always at the same scale.

    `rgb`, of shape (rows, columns, 3), colours the cells instead of the skin tone.
    """
    face = relief(depth.z_mm, depth.pixel_mm, rgb)
    scale = height / PORTRAIT_MM.height()
    face = face.scaledToHeight(
        round(face.height() * depth.pixel_mm * scale), Qt.TransformationMode.SmoothTransformation
    )
    picture = QImage(round(0.8 * height), height, QImage.Format.Format_ARGB32_Premultiplied)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        left, top = depth.x_mm[0] - PORTRAIT_MM.left(), -depth.y_mm[0] - PORTRAIT_MM.top()
        painter.drawImage(round(left * scale), round(top * scale), face)
    return picture
