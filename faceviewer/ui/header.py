"""The bar across the top: menus, workspaces and the commonest commands."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy

from faceviewer.ui.commands import Commands
from faceviewer.ui.icons import set_icon
from faceviewer.ui.registry import WORKSPACES
from faceviewer.ui.widgets import STRETCH, Segments, frame, row, tool_button
from faceviewer.ui.workbench import Workbench


class Header(QFrame):
    def __init__(self, bench: Workbench, commands: Commands) -> None:
        super().__init__()
        self.setProperty("role", "bar")
        self.tabs = Segments({name: f" {page.title} " for name, page in WORKSPACES.items()})
        for number, (name, page) in enumerate(WORKSPACES.items(), 1):
            set_icon(self.tabs.buttons[name], page.icon)
            self.tabs.buttons[name].setToolTip(f"{page.title}  (Ctrl+{number})")
        self.tabs.chosen.connect(bench.show_workspace)
        commands.menu_bar.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        quick = (commands.undo, commands.redo, commands.picture, commands.switch_theme)

        self._switches: dict[str, QFrame] = {}
        self._right = row(STRETCH, 14, *map(tool_button, quick), spacing=4)

        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 10, 7)
        grid.addWidget(commands.menu_bar, 0, 0, Qt.AlignmentFlag.AlignVCenter)
        grid.addWidget(self.tabs, 0, 1)
        grid.addLayout(self._right, 0, 2)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(2, 1)

    def show_workspace(self, name: str, switches: Sequence[QAction]) -> None:
        """Mark a workspace's tab, and show the `switches` that fold its panels away."""
        self.tabs.set_current(name)
        if name not in self._switches:
            self._switches[name] = frame(row(*map(tool_button, switches), spacing=2))
            self._right.insertWidget(1, self._switches[name])
        for owner, group in self._switches.items():
            group.setVisible(owner == name)
