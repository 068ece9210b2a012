"""The bar across the top: menus, workspaces and the commonest commands."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy

from faceviewer.ui.commands import Commands
from faceviewer.ui.icons import set_icon
from faceviewer.ui.registry import WORKSPACES
from faceviewer.ui.widgets import STRETCH, Segments, row, tool_button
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

        grid = QGridLayout(self)
        grid.setContentsMargins(8, 6, 10, 7)
        grid.addWidget(commands.menu_bar, 0, 0, Qt.AlignmentFlag.AlignVCenter)
        grid.addWidget(self.tabs, 0, 1)
        grid.addLayout(row(STRETCH, *map(tool_button, quick), spacing=4), 0, 2)
        grid.setColumnStretch(0, 1)
        grid.setColumnStretch(2, 1)
