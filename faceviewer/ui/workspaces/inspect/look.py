"""How the user has chosen to look at the open scan."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.core.settings import PRESETS
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.viewport.scene import FEATURES
from faceviewer.ui.workspaces.inspect.comparing import IN_USE, Comparing, Side

BESIDE = ("none", "raw", "depth", "compare")


@dataclass(frozen=True, eq=False)
class Look:
    """None of this changes the analysis.

    Attributes
    ----------
    stage : str
        A key of `stages.STEPS`.
    beside : str
        What is shown to its left: one of `BESIDE`, or a preset to compare it with.
    compared : pair of str
        The registrations on the left and the right under "compare": presets, or `IN_USE`.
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
    compared: tuple[str, str] = ("paper", IN_USE)
    sweep_deg: float | None = None
    colouring: str = "texture"
    layers: frozenset[str] = FEATURES
    curves: frozenset[str] = frozenset()
    flowers: frozenset[str] = frozenset()
    keypoint: int | None = None
    tool: str = ""
    clicks: tuple[np.ndarray, ...] = ()

    def __post_init__(self) -> None:
        if self.beside in PRESETS:  # short for that preset beside the registration in use
            object.__setattr__(self, "compared", (self.beside, IN_USE))
            object.__setattr__(self, "beside", "compare")


class Viewing(QObject):
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._preferences, self._sync = state.preferences, state.recomputer.sync
        beside = state.preferences.get("inspect/beside", Look.beside)
        left, _, right = state.preferences.get("inspect/compared", "paper/").partition("/")
        self.look = Look(
            beside=beside if beside in (*BESIDE, *PRESETS) else Look.beside,
            compared=(left, right) if {left, right} <= {*PRESETS, IN_USE} else Look.compared,
            layers=frozenset(state.preferences.get("inspect/layers", " ".join(FEATURES)).split()),
        )
        self.comparing = Comparing(state, self._compared)
        self._document, self._frame = state.document, state.document.frame
        state.document.opened.connect(self._forget_scan)
        state.document.shown_changed.connect(self._forget_clicks)

    @property
    def sides(self) -> tuple[Side, ...]:
        """The two registrations on show; nothing unless the panes compare two."""
        return () if self.look.stage in ("raw", "depth") else self.comparing.sides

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
        tool = "" if tool == self.look.tool else tool
        if tool in ("", "measure") or self._document.may_correct():
            self.update(tool=tool, clicks=())

    def remember(self) -> None:
        self._preferences.set("inspect/beside", self.look.beside)
        self._preferences.set("inspect/compared", "/".join(self.look.compared))
        self._preferences.set("inspect/layers", " ".join(sorted(self.look.layers)))

    def _compared(self) -> tuple[str, str] | None:
        return self.look.compared if self.look.beside == "compare" else None

    def _forget_clicks(self) -> None:
        """Points clicked on one frame mean nothing on another, or on the fused scan."""
        before, self._frame = self._frame, self._document.frame
        if before is not self._frame and self.look.tool:
            self.update(tool="measure" * (self.look.tool == "measure"), clicks=())

    def _forget_scan(self) -> None:
        self.look = replace(self.look, sweep_deg=None, keypoint=None, tool="", clicks=())
