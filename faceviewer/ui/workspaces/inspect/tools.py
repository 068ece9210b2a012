"""What clicks, drags and their keys do on the face."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from faceviewer.core.corrections import Point
from faceviewer.core.geometry import apply
from faceviewer.features.keypoints import Keypoint
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.layers.keypoints import handle_mm, keypoint_at
from faceviewer.ui.viewport.pane import Pane
from faceviewer.ui.viewport.view import Tool, Viewport
from faceviewer.ui.workspaces.inspect.crosshair import Crosshair
from faceviewer.ui.workspaces.inspect.look import Look, Viewing

CLICKS = {"nose": ("nose tip",), "three": ("nose tip", "right eye", "left eye")}
PROMPTS = {
    "measure": ("Click the first point", "Click the second point", "Click to measure again"),
    "nose": ("Click the tip of the nose", "Let go on the tip of the nose"),
    "three": (
        "1 of 3: click the tip of the nose",
        "2 of 3: click the outer corner of their right eye",
        "3 of 3: click the outer corner of their left eye",
    ),
}


def prompt_for(look: Look) -> str:
    return PROMPTS[look.tool][len(look.clicks)] if look.tool else ""


class FaceTool(Tool):
    """Selects and drags keypoints, or collects the clicks of the tool in hand."""

    def __init__(self, state: AppState, viewing: Viewing, viewport: Viewport) -> None:
        self._state, self._document = state, state.document
        self._viewing = viewing
        self.crosshair = Crosshair(viewport)

    @property
    def is_aiming(self) -> bool:
        """Whether a tool waits for a point. It does not while c1 is being dragged."""
        look = self._viewing.look
        return bool(look.tool) and not (look.tool == "nose" and look.clicks)

    def cursor(self, pane: Pane, position: QPointF) -> Qt.CursorShape:
        if self._viewing.look.tool:
            return Qt.CursorShape.CrossCursor
        on_keypoint = self._keypoint_at(pane, position) is not None
        return Qt.CursorShape.PointingHandCursor if on_keypoint else Qt.CursorShape.ArrowCursor

    def grab(self, pane: Pane, position: QPointF) -> bool:
        number = None if self._viewing.look.tool else self._keypoint_at(pane, position)
        if number is not None:
            self._viewing.select_keypoint(number)
        return number is not None

    def drag(self, pane: Pane, position: QPointF) -> None:
        self.move_keypoint(pane.pick(position))

    def drop(self) -> None:
        look = self._viewing.look
        if look.tool == "nose" and look.clicks:
            self._place_nose(look.clicks)
        self._document.end_gesture()

    def click(self, pane: Pane, position: QPointF) -> None:
        if not self._viewing.look.tool:
            self._viewing.update(keypoint=None)
        elif (point := pane.pick(position)) is not None:
            self.add_click(point)

    def focus_mm(self) -> np.ndarray | None:
        pane, keypoint = self.crosshair.pane, self._selected()
        if self.is_aiming:
            return pane.from_screen(self.crosshair.position)
        return apply(pane.from_registered, handle_mm(keypoint)) if keypoint else None

    def paint(self, painter: QPainter) -> None:
        if self.is_aiming:
            self.crosshair.paint(painter)

    def step(self, step_mm: float, right: int, up: int) -> None:
        """Move the crosshair, or else the selected keypoint, as an arrow key asks."""
        keypoint = self._selected()
        if not self._viewing.look.tool and keypoint and keypoint.number == 1:
            self._viewing.use_tool("nose")  # the nose tip restarts the fit, which waits for Enter
        if self.is_aiming:
            self.crosshair.move(right * step_mm, up * step_mm)
        elif keypoint:
            self._shift_keypoint(keypoint, np.array([right, up]) * step_mm)
        else:
            self._state.notify("Select a keypoint with , or . first, or take up a tool: N or M.")

    def place(self) -> None:
        """Take the point under the crosshair, as a click there would."""
        if (point := self.crosshair.pick()) is None:
            self._state.notify("The crosshair is off the scan.")
        else:
            self.add_click(point)

    def move_keypoint(self, point: np.ndarray | None) -> None:
        """Move the selected keypoint to a point in the file's coordinates."""
        number, current = self._viewing.look.keypoint, self._document.shown
        registration = current.analysis.registration if current else None
        if number is None or point is None or registration is None:
            return
        if not self._document.may_correct():
            return
        if number == 1:  # the nose tip restarts the fit, which waits for the drop
            self._viewing.update(tool="nose", clicks=(point,))
        else:
            self._put_keypoint("Move", number, apply(registration.transform, point)[:2])

    def add_click(self, point: np.ndarray) -> None:
        """Take a point, in the file's coordinates, for the tool in hand."""
        look = self._viewing.look
        clicks = (*look.clicks, point)
        if look.tool == "measure":
            self._viewing.update(clicks=clicks if len(clicks) < 3 else (point,))
        elif len(clicks) < len(CLICKS[look.tool]):
            self._viewing.update(clicks=clicks)
        else:
            self._place_nose(clicks)

    def _selected(self) -> Keypoint | None:
        current, number = self._document.shown, self._viewing.look.keypoint
        keypoints = current.analysis.keypoints if current else ()
        return next((keypoint for keypoint in keypoints if keypoint.number == number), None)

    def _shift_keypoint(self, keypoint: Keypoint, by_mm: np.ndarray) -> None:
        assert self._document.shown is not None
        analysis = self._document.shown.analysis
        assert analysis.depth is not None
        mirrors = analysis.settings.repairs("mirrored_keypoints")
        depth = analysis.depth.mirror_completed if mirrors else analysis.depth
        # The analysis may lag behind a held key, so go on from what was last asked for.
        start = dict(self._document.corrections.keypoints).get(keypoint.number)
        if start is None or np.isnan(depth.sample(np.array(start))):
            start = tuple(handle_mm(keypoint)[:2])
        if np.isnan(depth.sample(start + by_mm)):
            self._state.notify(f"c{keypoint.number} would leave the scan.")
        else:
            self._put_keypoint("Nudge", keypoint.number, start + by_mm)

    def _put_keypoint(self, verb: str, number: int, xy_mm: np.ndarray) -> None:
        x, y = xy_mm.astype(float).round(2).tolist()
        placed = dict(self._document.corrections.keypoints) | {number: (x, y)}
        keypoints = tuple(sorted(placed.items()))
        self._document.correct(f"{verb} c{number}", gesture=True, keypoints=keypoints)

    def _place_nose(self, clicks: tuple[np.ndarray, ...]) -> None:
        tip, *eyes = map(_as_point, clicks)
        self._viewing.update(tool="", clicks=())
        # Moving only the tip keeps eye corners given earlier, or the face might be lost again.
        # Keypoints that were placed in the old frame would mean nothing in the new one.
        self._document.correct(
            "Set three points" if eyes else "Set the nose tip",
            nose_tip=tip,
            eye_corners=tuple(eyes) or self._document.corrections.eye_corners,
            keypoints=(),
        )

    def _keypoint_at(self, pane: Pane, position: QPointF) -> int | None:
        current, scene = self._document.shown, pane.scene
        if current and scene and scene.analysis is current.analysis and "keypoints" in scene.layers:
            return keypoint_at(current.analysis.keypoints, pane.registered_to_screen, position)
        return None


def _as_point(position: np.ndarray) -> Point:
    x, y, z = position.tolist()
    return x, y, z
