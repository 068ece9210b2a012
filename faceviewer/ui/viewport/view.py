"""The 3-D view, under the clear sheet that carries its labels and takes the mouse."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from PySide6.QtCore import (
    QEasingCurve,
    QEvent,
    QPointF,
    QRect,
    QRectF,
    Qt,
    QTimer,
    QVariantAnimation,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget
from pyvistaqt import QtInteractor

from faceviewer.core.geometry import apply
from faceviewer.ui.viewport.bands import BandRenderer, Shot
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.layers import LAYERS
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.widgets.theme import colours, theme

DEGREES_PER_PIXEL = 0.4
CLICK_PIXELS = 4
HOVER_MS = 30
OPAQUE = Qt.WidgetAttribute.WA_OpaquePaintEvent


class Tool:
    """What the left button does besides turning the view. This one does nothing."""

    def cursor(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        return Qt.CursorShape.ArrowCursor

    def grab(self, pane: Pane, position: QPointF) -> bool:
        """Return True to receive the drag that starts here, instead of the camera."""
        return False

    def drag(self, pane: Pane, position: QPointF) -> None: ...

    def drop(self) -> None: ...

    def click(self, pane: Pane, position: QPointF) -> None: ...

    def focus_mm(self) -> np.ndarray | None:
        """Return the point of the view that the keys zoom about, if not its centre."""
        return None

    def paint(self, painter: QPainter) -> None:
        """Paint over the view on screen, but not in its saved pictures."""


class InteractionOverlay(QWidget):
    def __init__(self, view: Viewport) -> None:
        super().__init__(view)
        self._view = view
        self._pane = view.panes[0]
        self._pressed_at = self._last = QPointF()
        self._grabbed = self._dragging = False
        self._hover = QTimer(self, singleShot=True, interval=HOVER_MS)
        self._hover.timeout.connect(self._report_hover)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.testAttribute(OPAQUE):  # see `cut_out`
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Clear)
                painter.fillRect(self.rect(), Qt.GlobalColor.black)
                painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceOver)
                self._view.paint_overlays(painter)
            else:
                self._view.paint_overlays(painter)
                self._view.tool.paint(painter)

    @contextmanager
    def cut_out(self) -> Iterator[None]:
        """Meanwhile, paint the labels over a clear hole, and spare Qt the 3-D frame under it."""
        self.setAttribute(OPAQUE)
        try:
            yield
        finally:
            self.setAttribute(OPAQUE, False)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed_at = self._last = event.position()
        self._pane = self._view.pane_at(self._last)
        self._dragging = False
        is_left = event.button() == Qt.MouseButton.LeftButton
        self._grabbed = is_left and self._view.tool.grab(self._pane, self._last)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, camera = event.position(), self._view.camera
        if event.buttons() == Qt.MouseButton.NoButton:
            self._last = position
            self.setCursor(self._view.tool.cursor(self._view.pane_at(position), position))
            if not self._hover.isActive():
                self._hover.start()
            return
        self._dragging |= (position - self._pressed_at).manhattanLength() > CLICK_PIXELS
        if not self._dragging:
            return
        if self._grabbed:
            self._view.tool.drag(self._pane, position)
        elif event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers():
            step = (position - self._last) * DEGREES_PER_PIXEL
            self._view.set_camera(camera.turned(step.x(), -step.y()))
        else:
            shift = self._pane.from_screen(self._last) - self._pane.from_screen(position)
            self._view.set_camera(camera.looking_at(camera.centre_mm + shift))
        self._last = position

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._grabbed:
            self._grabbed = False
            self._view.tool.drop()
        elif not self._dragging and event.button() == Qt.MouseButton.LeftButton:
            self._view.tool.click(self._pane, event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        self._dragging = True  # its release is no second click
        point = self._pane.pick(event.position())
        if point is not None and self._pane.scene and not self._grabbed:
            self._view.fly_to(self._view.camera.looking_at(apply(self._pane.scene.pose, point)))

    def wheelEvent(self, event: QWheelEvent) -> None:
        fixed = self._view.pane_at(event.position()).from_screen(event.position())
        self._view.set_camera(self._view.camera.zoomed(event.angleDelta().y(), fixed))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover.stop()
        self._view.hovered.emit(None)

    def _report_hover(self) -> None:
        self._view.hovered.emit(self._view.pane_at(self._last).pick(self._last))


FLIGHT_MS = 380
REST_MS = 160
LONG_REST_MS = 400  # before a full frame that would itself hold the next key up
SOFTWARE = re.compile("renderer string:.*(llvmpipe|softpipe|swiftshader|software|basic)", re.I)


class Viewport(QWidget):
    """Shows up to `panes` scenes. Drag to turn, right-drag to pan, scroll to zoom.

    While things move, frames are drafts: large scans are thinned and, where there is no graphics
    card, edges are not smoothed.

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
        self.plotter.frameSwapped.connect(self._note_frame)
        self._window = self.plotter.GetRenderWindow()
        self._samples = self._window.GetMultiSamples()
        self._has_card: bool | None = None  # known from the first frame on
        self._drafting = self._is_streaming = False
        self._panes = [Pane(renderer, LAYERS) for renderer in self.plotter.renderers]
        self._stale: set[Pane] = set()
        self._band_renderers = {pane: BandRenderer(self._window, pane) for pane in self._panes}
        self.panes = self._panes[:1]
        self.overlay = InteractionOverlay(self)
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
        """Show one scene a pane. It is cheap to call often: only what changed is redone."""
        before, self.panes = self.panes, self._panes[: max(1, len(scenes))]
        padded = [*scenes, *[None] * len(self._panes)]
        changed = [
            pane for pane, scene in zip(self._panes, padded, strict=False) if pane.show(scene)
        ]
        if before != self.panes:
            changed = self.panes
        if not changed:
            self.overlay.update()
        elif self._has_card:
            self._redraw()
        else:
            self._draft(changed)

    def set_streaming(self, is_streaming: bool) -> None:
        """While scenes keep coming, a frame in full detail between them would only hold them up."""
        was_streaming, self._is_streaming = self._is_streaming, is_streaming
        if was_streaming and not is_streaming:
            self._rest.start()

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

    def bands(self, scale: float) -> list[tuple[QRect, Callable[[], QImage]]]:
        """Divide a picture of the view as it is now, with `scale` pixels to each logical one.

        Returns
        -------
        list
            Each band's place, and the function that renders it, at full detail and with no
            labels. The view may move on before that is called.
        """
        shots = {pane: Shot(pane.scene, self.camera, pane.rect, scale) for pane in self.panes}
        return [
            (band.translated(shot.left, 0), partial(self._render_band, pane, shot, band))
            for pane, shot in shots.items()
            for band in shot.bands()
        ]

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
        self._draft(self.panes)  # first, since a resized plotter draws at once
        self.plotter.setGeometry(self.rect())
        self.overlay.setGeometry(self.rect())

    def _render_band(self, pane: Pane, shot: Shot, band: QRect) -> QImage:
        # In software, four pixels cost less than one with four samples.
        samples, oversampling = (self._samples, 1) if self._has_card else (0, 2)
        self._window.SetMultiSamples(samples)
        for each in self._panes:
            each.renderer.SetDraw(each is pane)
        self.plotter.makeCurrent()
        image = self._band_renderers[pane].render(shot, band, oversampling)
        self._set_drafting(self._drafting)
        self._stale.update(self._panes)
        self._aim(self.devicePixelRatioF())
        return image

    def _fly(self, share: float) -> None:
        self._move(self._route[0].towards(self._route[1], share))

    def _move(self, camera: Camera) -> None:
        self.camera = camera
        self._draft(self.panes)
        self.camera_moved.emit()

    def _draft(self, changed: Iterable[Pane]) -> None:
        """Draw the `changed` panes quickly now, and all in full once things are still."""
        is_large = any(pane.scene.surface.is_thinned for pane in self.panes if pane.scene)
        if is_large or not self._has_card:
            self._stale.update(changed if self._drafting else self._panes)
            self._set_drafting(True)
            self._rest.stop()
            self._rest.setDuration(LONG_REST_MS if is_large and not self._has_card else REST_MS)
            self._rest.start()
        self._redraw()

    def _note_frame(self) -> None:
        self._stale.clear()
        if self._has_card is None and self.plotter.isValid():
            self._has_card = not SOFTWARE.search(self._window.ReportCapabilities())

    def _come_to_rest(self) -> None:
        if self._is_streaming:
            return
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._rest.start()
        else:
            self._set_drafting(False)
            self._redraw()

    def _set_drafting(self, drafting: bool) -> None:
        self._drafting = drafting
        is_rough = drafting and not self._has_card
        self._window.SetMultiSamples(0 if is_rough else self._samples)
        for pane in self._panes:
            if pane.moving != drafting:
                pane.moving = drafting
                pane.show(pane.scene)

    def _restyle(self) -> None:
        self._stale.update(self._panes)
        self._redraw()

    def _aim(self, pixel_ratio: float) -> None:
        count, may_skip = len(self.panes), self._drafting and not self._has_card
        for index, pane in enumerate(self._panes):
            # A pane that is not drawn keeps its pixels from the frame before.
            pane.renderer.SetDraw(index < count and (pane in self._stale or not may_skip))
            if index < count:
                width = self.width() / count
                pane.rect = QRectF(index * width, 0, width, self.height())
                pane.renderer.SetViewport(index / count, 0, (index + 1) / count, 1)
                pane.aim(self.camera, pixel_ratio)

    def _redraw(self) -> None:
        self._aim(self.devicePixelRatioF())
        self.plotter.update()
        self.overlay.update()
