"""The two registrations that are compared, and their analyses as they arrive."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Signal

from faceviewer.analysis.comparison import (
    RegistrationComparison,
    compare_registrations,
    preset_of,
    rival_of,
)
from faceviewer.analysis.stages import Analysis
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.widgets.words import shortened

IN_USE = ""  # stands for whichever registration the settings hold


def registration_title(settings: Settings) -> str:
    if settings.has_outside_registration:
        return shortened(settings.registration, 24)
    return (preset_of(settings) or "custom variance").capitalize()


@dataclass(frozen=True, eq=False)
class Side:
    """One pane's analysis, by a preset's `name` or `IN_USE`. `lack` says why it has none."""

    name: str
    title: str
    analysis: Analysis | None
    lack: str = ""

    @property
    def registered(self) -> Analysis | None:
        return self.analysis if self.analysis and self.analysis.registration else None

    @property
    def excuse(self) -> str:
        """Why it is not `registered`."""
        return self.lack or "no face found"


class Comparing(QObject):
    """The registration in use is the open analysis, corrections included. The others have none.

    Parameters
    ----------
    chosen : callable
        Returns the names for the left and the right pane, or None while nothing is compared.
    """

    changed = Signal()

    def __init__(self, state: AppState, chosen: Callable[[], tuple[str, str] | None]) -> None:
        super().__init__(state)
        self._document, self._chosen = state.document, chosen
        self._others = {p: Derived(state.recomputer, partial(self._plan, p)) for p in PRESETS}
        for other in self._others.values():
            other.changed.connect(self.changed)
            state.document.draw_with_frames(other)

    @property
    def sides(self) -> tuple[Side, ...]:
        """Left and right; nothing while there is no comparison."""
        return tuple(map(self._side, self._names()))

    @property
    def difference(self) -> RegistrationComparison | None:
        """None until both sides have a pose."""
        both = [side.registered for side in self.sides if side.registered]
        return RegistrationComparison(*both) if len(both) == 2 else None

    def _names(self) -> tuple[str, ...]:
        opened, chosen = self._document.shown, self._chosen()
        if not (chosen and opened and opened.analysis.registration):
            return ()
        in_use = preset_of(opened.analysis.settings)
        left, right = (name or in_use for name in chosen)
        if left == right:
            left = rival_of(right)
        return tuple(name if name and name != in_use else IN_USE for name in (left, right))

    def _side(self, name: str) -> Side:
        assert self._document.shown is not None
        if name == IN_USE:
            analysis = self._document.shown.analysis
            return Side(name, registration_title(analysis.settings), analysis)
        other = self._others[name]
        lack = "" if other.value else "failed" if other.error else "working…"
        return Side(name, name.capitalize(), other.value, lack)

    def _plan(self, preset: str) -> Plan[Analysis]:
        opened = self._document.shown
        if opened is None or preset not in self._names():
            return None
        inputs = opened.surface, opened.analysis.settings.registered_as(preset)
        return inputs, lambda _: compare_registrations(opened.analysis, preset).other
