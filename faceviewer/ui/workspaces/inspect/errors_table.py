"""The table of each scan's errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor

from faceviewer.evaluation.registration_errors import MEASURES, ScanError, error_in_words
from faceviewer.io.reading import stem_of
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.makers import plain_tip
from faceviewer.ui.widgets.painting import LEFT, RIGHT
from faceviewer.ui.widgets.theme import colours
from faceviewer.ui.workspaces.inspect.scan_list import Index

Role = Qt.ItemDataRole
COLUMNS = ("", *MEASURES)  # the first is the scan's name
HEADINGS = ("\nScan", "Tip\nmm", "Mean\nmm", "Pose\ndeg")
TIPS = (
    "Click a heading to sort by it, and again to reverse the order",
    "Distance from our nose tip to the known one, in mm",
    "Mean distance from our landmarks to the known ones, in mm",
    "Angle between our pose and the known one, in degrees",
)


class ErrorsModel(QAbstractTableModel):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        self.rows: list[ScanError] = []
        self._headings = list(HEADINGS)
        self._numbers: dict[Path, int] = {}

    def set_rows(self, rows: list[ScanError], sorted_by: int, is_falling: bool) -> None:
        self.beginResetModel()
        self._headings = list(HEADINGS)
        self._headings[sorted_by] += " ↓" if is_falling else " ↑"
        self.rows, self._numbers = rows, {scan.result.path: n for n, scan in enumerate(rows)}
        self.endResetModel()

    def row_of(self, path: Path | None) -> int | None:
        return self._numbers.get(path) if path else None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        if role == Role.TextAlignmentRole:
            return RIGHT if section else LEFT
        texts: dict[int, Sequence[str]] = {Role.DisplayRole: self._headings, Role.ToolTipRole: TIPS}
        return texts[role][section] if role in texts else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        scan, measure = self.rows[index.row()], COLUMNS[index.column()]
        error = getattr(scan, measure) if measure else None
        if role == Role.DisplayRole:
            return error_in_words(error) if measure else self._name_of(scan)
        if role == Role.TextAlignmentRole:
            return RIGHT if measure else LEFT
        if role == Role.ForegroundRole and measure and error in (None, math.inf):
            return QColor(colours().failed if error else colours().faint)
        return plain_tip(self._describe(scan)) if role == Role.ToolTipRole else None

    def _name_of(self, scan: ScanError) -> str:
        path, subject = scan.result.path, scan.result.subject
        name = stem_of(path) if subject in stem_of(path) else f"{subject} / {stem_of(path)}"
        return self._state.name_of(path, name) + " (manual)" * scan.result.corrected

    def _describe(self, scan: ScanError) -> str:
        result = scan.result
        lines = [
            self._state.name_of(result.path, str(result.path)),
            "Corrected by hand" * result.corrected,
            self._state.of_trouble(result.reason or scan.note),
            *(f"{name.replace('_', ' ')}: {mm:.1f} mm" for name, mm in scan.each_mm.items()),
        ]
        return "\n".join(filter(None, lines))
