"""Commands on the arrow keys, and those that move the camera."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QAction, QKeySequence, QShortcutEvent
from PySide6.QtWidgets import QWidget

from faceviewer.ui.viewport.view import Viewport
from faceviewer.ui.widgets.makers import action

ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}
TURN_DEG = 10.0
PAN_SHARE = 0.1  # of the camera's reach
ZOOM_WHEEL_DELTA = 160


class ArrowCommand(QAction):
    """One command for all four arrows with `held` down. `move` gets steps to the right and up."""

    def __init__(
        self, owner: QWidget, text: str, held: str, move: Callable[[int, int], None]
    ) -> None:
        super().__init__(f"{text} (any arrow)", owner)
        self._move = move
        self.setShortcuts([QKeySequence(f"{held}+{arrow}") for arrow in ARROWS])
        owner.addAction(self)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QShortcutEvent):
            self._move(*ARROWS[event.key().toString().rpartition("+")[2]])
            return True
        return super().event(event)


def add_camera_keys(owner: QWidget, view: Viewport) -> None:
    """Let the keys do what a drag and the wheel do, while `owner` is on show."""

    def turn(right: int, up: int) -> None:
        view.set_camera(view.camera.turned(right * TURN_DEG, up * TURN_DEG))

    def pan(right: int, up: int) -> None:
        camera = view.camera
        shift_mm = np.array([right, up, 0]) @ camera.axes * PAN_SHARE * camera.reach_mm
        view.set_camera(camera.looking_at(camera.centre_mm - shift_mm))

    def zoom(steps: int) -> None:
        fixed_mm = view.tool.focus_mm()
        fixed_mm = view.camera.centre_mm if fixed_mm is None else fixed_mm
        view.set_camera(view.camera.zoomed(steps * ZOOM_WHEEL_DELTA, fixed_mm))

    ArrowCommand(owner, "Turn the view", "Shift", turn)
    ArrowCommand(owner, "Move the view", "Alt", pan)
    action(owner, "Zoom in", partial(zoom, 1), "+ =")
    action(owner, "Zoom out", partial(zoom, -1), "-")
