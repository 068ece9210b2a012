"""How the user has chosen to look at the open scan."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.scene import FEATURES


@dataclass(frozen=True, eq=False)
class Look:
    """None of this changes the analysis.

    Attributes
    ----------
    stage : str
        A key of `stages.STEPS`.
    beside : str
        What is shown to its left: "none", "raw", "depth" or "paper".
    sweep_deg : float or None
        On the stages xz, yz and xy, the angle tried instead of the one that the sweep picks.
    colouring, curves
        Keys of `maps.COLOURINGS` and `maps.CURVES`.
    flowers : frozenset
        Whose flowers are overlaid: "same" person's, "other" people's.
    tool, clicks
        What a click does ("", "measure", "nose" or "three"), and the points clicked for it so
        far, in the file's coordinates.
    """

    stage: str = "keypoints"
    beside: str = "raw"
    sweep_deg: float | None = None
    colouring: str = "texture"
    layers: frozenset[str] = FEATURES
    curves: frozenset[str] = frozenset()
    flowers: frozenset[str] = frozenset()
    keypoint: int | None = None
    tool: str = ""
    clicks: tuple[np.ndarray, ...] = ()


class Viewing(QObject):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._preferences, self._sync = state.preferences, state.recomputer.sync
        self.look = Look(
            beside=state.preferences.get("inspect/beside", Look.beside),
            layers=frozenset(state.preferences.get("inspect/layers", " ".join(FEATURES)).split()),
        )
        state.document.opened.connect(self._forget_scan)

    def update(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self._sync(self.changed)

    def toggle(self, field: str, name: str) -> None:
        """Add `name` to one of the look's sets, or take it out."""
        self.update(**{field: getattr(self.look, field) ^ {name}})

    def show_stage(self, stage: str, sweep_deg: float | None = None) -> None:
        self.update(stage=stage, sweep_deg=sweep_deg, keypoint=None)

    def select_keypoint(self, number: int | None) -> None:
        self.update(keypoint=number, stage="keypoints", sweep_deg=None)

    def use_tool(self, tool: str) -> None:
        """Take up a tool, or put it down if it is in hand."""
        self.update(tool="" if tool == self.look.tool else tool, clicks=())

    def remember(self) -> None:
        self._preferences.set("inspect/beside", self.look.beside)
        self._preferences.set("inspect/layers", " ".join(sorted(self.look.layers)))

    def _forget_scan(self) -> None:
        self.look = replace(self.look, sweep_deg=None, keypoint=None, tool="", clicks=())
