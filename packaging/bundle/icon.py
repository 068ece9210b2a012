"""The app's icon as a picture, from which PyInstaller makes each platform's kind."""

from importlib.resources import files
from pathlib import Path

from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

SIDE = 512


def render_icon(path: Path) -> Path:
    image = QImage(SIDE, SIDE, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(files("faceviewer") / "resources" / "app.svg")).render(painter)
    if not image.save(str(path)):
        raise OSError(f"{path} cannot be written")
    return path
