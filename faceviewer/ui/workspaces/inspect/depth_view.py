"""The depth image in 2-D, with what was measured, filled in or removed."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import apply
from faceviewer.features.depth import Cell, DepthImage
from faceviewer.ui.viewport.camera import CLOSE_UP_MM, Camera
from faceviewer.ui.viewport.layers.captions import draw_scale
from faceviewer.ui.viewport.layers.flower import draw_flower, name_regions
from faceviewer.ui.viewport.layers.keypoints import (
    draw_keypoint,
    keypoint_at,
    keypoint_legend,
    petal_radius_mm,
)
from faceviewer.ui.viewport.layers.lines import ray_to_keypoint
from faceviewer.ui.viewport.view import CLICK_PIXELS, Viewport
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.painting import LegendEntry, draw_caption, draw_legend, draw_ring
from faceviewer.ui.widgets.theme import CONTOUR, COVERED, HOLE, SPIKE, colours, faded, rgb_of
from faceviewer.ui.widgets.thumbnails import image_of, shading
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.tools import FaceTool

GREYS = ColourScale("Depth", 0, 100, "gray_r")
MARKED_CELLS = {
    Cell.FILLED: LegendEntry("Hole, filled in", HOLE),
    Cell.SPIKE: LegendEntry("Spike removed", SPIKE),
    Cell.COVERED: LegendEntry("Hair or hand removed", COVERED),
}


class DepthView(QWidget):
    """Shares its zoom, selection, cursor and keypoint dragging with the 3-D view."""

    hovered = Signal(object)  # the point under the cursor, in the file's coordinates

    def __init__(self, viewing: Viewing, tool: FaceTool, viewport: Viewport) -> None:
        super().__init__()
        self.home = Camera()  # the 3-D view's camera for the whole head
        self._viewport = viewport
        viewport.camera_moved.connect(self._follow_camera)
        self._placed = QTransform()
        self._viewing, self._tool = viewing, tool
        self._analysis: Analysis | None = None
        self._drawn: tuple[DepthImage, QImage] | None = None
        self._cursor_mm: np.ndarray | None = None
        self._grabbed_at: QPointF | None = None
        self.setMouseTracking(True)
        self.setMinimumWidth(160)

    def show_analysis(self, analysis: Analysis | None) -> None:
        self._analysis = analysis
        self.update()

    def show_cursor(self, point_mm: np.ndarray | None) -> None:
        self._cursor_mm = point_mm
        self.update()

    def to_screen(self, point_mm: np.ndarray) -> QPointF:
        return self._placement().map(QPointF(*point_mm[:2]))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._placed = self._placement()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours().canvas))
            painter.fillRect(self.width() - 1, 0, 1, self.height(), QColor(colours().border))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._analysis and self._analysis.depth:
                self._paint_image(painter, self._analysis.depth)
                if self._viewing.look.stage == "keypoints":
                    self._paint_features(painter, self._analysis)
                self._paint_legend(painter, self._analysis, self._analysis.depth)
                if self._cursor_mm is not None:
                    draw_ring(painter, self.to_screen(self._cursor_mm), "#FFFFFF", 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if self._viewing.look.tool:
            if (point := self._point_at(event.position())) is not None:
                self._tool.add_click(point)
        elif (number := self._keypoint_at(event.position())) is not None:
            self._grabbed_at = event.position()
            self._viewing.select_keypoint(number)
        else:
            self._viewing.update(keypoint=None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position = event.position()
        if self._grabbed_at is None:
            on_keypoint = self._keypoint_at(position) is not None
            self.setCursor(
                Qt.CursorShape.PointingHandCursor if on_keypoint else Qt.CursorShape.CrossCursor
            )
            self.hovered.emit(self._point_at(position))
        elif (position - self._grabbed_at).manhattanLength() > CLICK_PIXELS:
            self._grabbed_at = QPointF(-100, -100)  # from now on every step counts
            self._tool.move_keypoint(self._point_at(position))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._grabbed_at = None
        self._tool.drop()

    def wheelEvent(self, event: QWheelEvent) -> None:
        before = self._viewport.camera
        fixed = np.append(self._to_mm(event.position()), before.z_mm)
        after = before.zoomed(event.angleDelta().y(), fixed)
        shown, drifted = _cropped(before, self.home), _cropped(after, self.home)
        wanted_mm = fixed + (shown.centre_mm - fixed) * drifted.reach_mm / shown.reach_mm
        self._viewport.set_camera(after.looking_at(after.centre_mm + wanted_mm - drifted.centre_mm))

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def _follow_camera(self) -> None:
        if self._placement() != self._placed:  # turning the 3-D view changes nothing here
            self.update()

    def _placement(self) -> QTransform:
        camera = _cropped(self._viewport.camera, self.home)
        scale = camera.pixels_per_mm(self.width(), self.height())
        x, y = self.width() / 2 - scale * camera.x_mm, self.height() / 2 + scale * camera.y_mm
        return QTransform(scale, 0, 0, -scale, x, y)

    def _to_mm(self, position: QPointF) -> np.ndarray:
        place = self._placement().inverted()[0].map(position)
        return np.array([place.x(), place.y()])

    def _point_at(self, position: QPointF) -> np.ndarray | None:
        analysis = self._analysis
        if analysis is None or analysis.depth is None or analysis.registration is None:
            return None
        point_mm = analysis.depth.drape(self._to_mm(position))
        to_file = np.linalg.inv(analysis.registration.transform)
        return apply(to_file, point_mm) if np.isfinite(point_mm).all() else None

    def _keypoint_at(self, position: QPointF) -> int | None:
        look = self._viewing.look
        if self._analysis is None or look.stage != "keypoints" or "keypoints" not in look.layers:
            return None
        return keypoint_at(self._analysis.keypoints, self.to_screen, position)

    def _paint_image(self, painter: QPainter, depth: DepthImage) -> None:
        if self._drawn is None or self._drawn[0] is not depth:
            self._drawn = depth, _coloured(depth)
        corner = np.array([depth.x_mm[0], depth.y_mm[0]]) + np.array([-0.5, 0.5]) * depth.pixel_mm
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(self.to_screen(corner), self.to_screen(-corner)), self._drawn[1])

    def _paint_legend(self, painter: QPainter, analysis: Analysis, depth: DepthImage) -> None:
        area, look = QRectF(self.rect()), self._viewing.look
        entries = [entry for cell, entry in MARKED_CELLS.items() if (depth.cells == cell).any()]
        if look.stage == "keypoints" and "keypoints" in look.layers:
            entries += keypoint_legend(analysis.keypoints)
        draw_caption(painter, area, "Depth image")
        draw_legend(painter, area, entries)
        draw_scale(painter, QRectF(14, area.bottom() - 56, 96, 44), GREYS)

    def _paint_features(self, painter: QPainter, analysis: Analysis) -> None:
        look = self._viewing.look

        def draw_line(points_mm: np.ndarray, pen: QPen) -> None:
            painter.setPen(pen)
            line = QPolygonF([QPointF(x, y) for x, y in points_mm[:, :2].tolist()])
            painter.drawPolyline(self._placement().map(line))

        if "flower" in look.layers:
            painter.save()
            painter.setTransform(self._placement(), True)
            draw_flower(painter, analysis, look.keypoint, fill=0.22)  # holes must show through
            painter.restore()
        if "rays" in look.layers:
            for keypoint in analysis.keypoints:
                if len(ray := ray_to_keypoint(keypoint)):  # straight, as seen from the front
                    draw_line(ray[[0, -1]], QPen(faded("#000000", 0.5), 1))
        if "contour" in look.layers and analysis.contour:
            for pen in (QPen(faded("#000000", 0.6), 3.6), QPen(QColor(CONTOUR), 1.8)):
                draw_line(analysis.contour.points_mm, pen)
        scale, clearance_mm = self._placement().m11(), 0.0
        if "flower" in look.layers:
            name_regions(painter, analysis, self.to_screen, scale, "keypoints" not in look.layers)
            clearance_mm = petal_radius_mm(analysis)
        for keypoint in analysis.keypoints if "keypoints" in look.layers else ():
            selected = keypoint.number == look.keypoint
            draw_keypoint(painter, keypoint, self.to_screen, scale, selected, clearance_mm)


def _coloured(depth: DepthImage) -> QImage:
    """Grey for depth, with a little relief, so that the marked cells stand out."""
    light = np.nan_to_num(shading(depth.z_mm, depth.pixel_mm), nan=0.3)[..., None]
    rgb = GREYS.rgb(-depth.z_mm) * (0.5 + 0.42 * light)
    shown = np.isfinite(depth.z_mm)
    for cell, entry in MARKED_CELLS.items():
        rgb[depth.cells == cell] = rgb_of(entry.colour)
        shown |= depth.cells == cell
    return image_of(np.dstack([rgb, 255 * shown]))


@lru_cache(maxsize=2)  # each point that is drawn asks
def _cropped(camera: Camera, home: Camera) -> Camera:
    """Fill the pane with the image while the 3-D view shows the head. Close up, they agree."""
    share = np.interp(camera.reach_mm, (CLOSE_UP_MM, home.reach_mm), (0, 1))
    reach_mm = camera.reach_mm * (Camera.reach_mm / home.reach_mm) ** share
    return camera.looking_at(camera.centre_mm - share * home.centre_mm * (1, 1, 0), reach_mm)
