"""A clip's pose and confidence over time. Drag along it to choose a frame."""

from __future__ import annotations

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from faceviewer.ui.state.clip_track import ClipTrack, Use
from faceviewer.ui.widgets.painting import LEFT, RIGHT, draw_text
from faceviewer.ui.widgets.theme import COVERED, PLANE_COLOURS, colours, faded
from faceviewer.ui.widgets.words import figure

ANGLE_COLOURS = dict(zip(("Yaw", "Pitch", "Roll"), PLANE_COLOURS.values(), strict=True))
USE_WORDS = {
    Use.FUSED: "Fused",
    Use.LEFT_OUT: "Left out",
    Use.LOST: "No face",
    Use.OTHER_PERSON: "Maybe someone else",
}
HEIGHT, GUTTER, MARK_HEIGHT = 66, 38, 6
REACH_STEP_DEG = 15


def use_colour(use: Use) -> str:
    return (colours().faint, colours().warning, colours().failed, COVERED)[use]


class TimelinePlot(QWidget):
    """The curves are drawn once, at two points a pixel, so moving the cursor costs the same for
    any length of clip.
    """

    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._track: ClipTrack | None = None
        self._number: int | None = None
        self._drawn: tuple[object, QPixmap] | None = None
        self.setFixedHeight(HEIGHT)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")

    def show_track(self, track: ClipTrack | None, number: int | None) -> None:
        self._track, self._number = track, number
        self.update()

    def place_of(self, number: int) -> QPointF:
        """Return the middle of a frame in the widget."""
        return QPointF(self._across(np.array(number + 0.5)).item(), self.height() / 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (track := self._track) is None:
            return
        with QPainter(self) as painter:
            ratio = painter.deviceTransform().m11()
            basis = track, self.size(), ratio, colours()
            if self._drawn is None or self._drawn[0] != basis:
                self._drawn = basis, self._backdrop(track, ratio)
            painter.drawPixmap(0, 0, self._drawn[1])
            if self.hasFocus():
                painter.setPen(faded(colours().accent, 0.5))
                painter.drawRect(self._area().adjusted(0, 0, -1, 0))
            if self._number is not None:
                x = self.place_of(self._number).x()
                painter.fillRect(QRectF(x - 1, 0, 2, self.height()), QColor(colours().text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._track and event.buttons() & Qt.MouseButton.LeftButton:
            share = (event.position().x() - GUTTER) / self._area().width()
            self.sought.emit(int(share * len(self._track.frames)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        at, last = self._number, len(self._track.frames) - 1 if self._track else 0
        goals: dict[int, int] = {
            Qt.Key.Key_Left: 0 if at is None else at - 1,
            Qt.Key.Key_Right: 0 if at is None else at + 1,
            Qt.Key.Key_Home: 0,
            Qt.Key.Key_End: last,
        }
        if event.key() in goals:
            self.sought.emit(goals[event.key()])
        else:
            super().keyPressEvent(event)

    def _area(self) -> QRectF:
        return QRectF(GUTTER, 0, max(self.width() - 2 * GUTTER, 1), HEIGHT - MARK_HEIGHT - 3)

    def _across(self, numbers: np.ndarray) -> np.ndarray:
        count = len(self._track.frames) if self._track else 1
        return GUTTER + numbers / count * self._area().width()

    def _backdrop(self, track: ClipTrack, ratio: float) -> QPixmap:
        c, area, count = colours(), self._area(), len(track.frames)
        starts = np.unique(np.linspace(0, count, int(area.width()), endpoint=False).astype(int))
        edges = self._across(np.append(starts, count))
        middles = (edges[:-1] + edges[1:]) / 2
        farthest_deg = np.nan_to_num(np.abs(track.angles_deg)).max()
        reach_deg = REACH_STEP_DEG * (1 + farthest_deg // REACH_STEP_DEG)
        picture = QPixmap(self.size() * ratio)
        picture.setDevicePixelRatio(ratio)
        picture.fill(QColor(c.panel))
        with QPainter(picture) as painter:
            painter.fillRect(area, QColor(c.canvas))
            lowest = np.minimum.reduceat(track.confidences, starts) * area.height()
            uses = np.maximum.reduceat(track.uses, starts)
            pixels = np.rint(edges)
            for left, width, high, use in zip(pixels, np.diff(pixels), lowest, uses, strict=False):
                painter.fillRect(
                    QRectF(left, area.bottom() - high, width, high), faded(c.muted, 0.2)
                )
                mark = QRectF(left, HEIGHT - MARK_HEIGHT, width, MARK_HEIGHT)
                painter.fillRect(mark, QColor(use_colour(use)))
            painter.fillRect(
                QRectF(GUTTER, area.center().y(), area.width(), 1), faded(c.muted, 0.3)
            )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for angles_deg, colour in zip(track.angles_deg.T, ANGLE_COLOURS.values(), strict=True):
                ends = [extreme.reduceat(angles_deg, starts) for extreme in (np.fmin, np.fmax)]
                y = area.center().y() - np.ravel(ends, "F") / reach_deg * area.height() / 2
                # A wider pen is many times slower on a dense zigzag.
                painter.setPen(QPen(QColor(colour), 1.6 if count == len(starts) else 1 / ratio))
                painter.drawPath(arrayToQPath(middles.repeat(2), y, connect="finite"))
            for top, angle_deg, share in (
                (0, reach_deg, "100%"),
                (area.bottom() - 13, -reach_deg, "0"),
            ):
                angle = f"{figure(angle_deg, '+g')}°"
                draw_text(painter, QRectF(0, top, GUTTER - 4, 13), angle, c.muted, 10, RIGHT)
                box = QRectF(area.right() + 4, top, GUTTER - 4, 13)
                draw_text(painter, box, share, c.muted, 10, LEFT)
        return picture
