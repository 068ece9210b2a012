"""The workspaces. Only the one that a launch opens is loaded before the window shows."""

from __future__ import annotations

from importlib import import_module
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from faceviewer.ui.state.app_state import AppState


class WorkspaceTab(NamedTuple):
    title: str
    icon: str
    manual_page: str

    def load(self) -> type:
        """Return the widget's class, such as `workspaces.inspect.workspace.InspectWorkspace`."""
        module = import_module(f"faceviewer.ui.workspaces.{self.title.lower()}.workspace")
        return getattr(module, f"{self.title}Workspace")

    def build(self, state: AppState) -> QWidget:
        return self.load()(state)


WORKSPACES = {
    "inspect": WorkspaceTab("Inspect", "scan-face", "inspect.md"),
    "recognise": WorkspaceTab("Recognise", "users", "present.md"),
    "evaluate": WorkspaceTab("Evaluate", "chart-line", "evaluation.md"),
    "present": WorkspaceTab("Present", "presentation", "present.md"),
}
