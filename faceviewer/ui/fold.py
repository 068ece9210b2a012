"""A panel that the user can fold away."""

from __future__ import annotations

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from faceviewer.ui.preferences import Preferences
from faceviewer.ui.widgets import action


class Fold(QObject):
    """Shows `panel`, on the given `side` of `owner`, while it is wanted and not folded."""

    def __init__(
        self, owner: QWidget, panel: QWidget, name: str, side: str, keys: str, memory: Preferences
    ) -> None:
        super().__init__(owner)
        self._panel, self._memory, self._key = panel, memory, f"folded/{name}"
        folded = memory.get(self._key, False)
        self.switch = action(
            owner, f"Fold the {name}", self._follow_switch, keys, f"panel-{side}", checked=folded
        )

    def set_wanted(self, wanted: bool) -> None:
        """Say whether the panel has anything to show."""
        self.switch.setEnabled(wanted)
        self._panel.setVisible(wanted and not self.switch.isChecked())

    def _follow_switch(self) -> None:
        self._memory.set(self._key, self.switch.isChecked())
        self.set_wanted(True)
