"""The workspaces and the side panels of Inspect. Each is imported and built when first shown."""

from __future__ import annotations

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from faceviewer.ui.workbench import Workbench


@dataclass(frozen=True)
class Page:
    """`source` names a widget class, as "module:Class", that takes the `Workbench`."""

    title: str
    icon: str
    source: str

    def build(self, bench: Workbench) -> QWidget:
        return resolve_name(f"faceviewer.ui.{self.source}")(bench)


WORKSPACES = {
    "inspect": Page("Inspect", "scan-face", "inspect.workspace:InspectWorkspace"),
    "recognise": Page("Recognise", "users", "recognise.workspace:RecogniseWorkspace"),
    "evaluate": Page("Evaluate", "chart-line", "evaluate.workspace:EvaluateWorkspace"),
    "present": Page("Present", "presentation", "present.workspace:PresentWorkspace"),
}

SIDE_PANELS = {"match": Page("Match", "users", "recognise.match_panel:MatchPanel")}
