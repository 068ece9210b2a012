"""The keypoints and landmarks in figures, beside those of a landmark file."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from faceviewer.core.geometry import apply
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import column, row
from faceviewer.ui.widgets.makers import button, label
from faceviewer.ui.widgets.painting import RIGHT
from faceviewer.ui.widgets.words import figure
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.references import References
from faceviewer.ui.workspaces.inspect.stages import how_inferred

COLUMNS = ("mm", "x", "y", "z", "Error")


class PointsPanel(QWidget):
    def __init__(self, state: AppState, viewing: Viewing, references: References) -> None:
        super().__init__()
        self._document, self._viewing = state.document, viewing
        self._state, self._references = state, references
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setProperty("role", "figures")
        self.table.setHeaderLabels(COLUMNS)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setMinimumSectionSize(30)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for number in range(1, len(COLUMNS)):
            self.table.headerItem().setTextAlignment(number, RIGHT)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.itemClicked.connect(self._select)
        self.summary = label(role="small", wrap=True)
        self.save = button(
            "Save these…", self._references.ask_save, tip="As .csv, .pp or .mrk.json"
        )
        compare = button(
            "Compare a file…",
            self._references.ask_file,
            tip="Draw a landmark file's points beside these",
        )
        foot = column(self.summary, row(compare, self.save), margins=(8, 0, 8, 4))
        self.setLayout(column(self.table, foot, margins=6))
        self._references.changed.connect(self._refresh)
        state.names_switched.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _select(self, item: QTreeWidgetItem) -> None:
        opened, number = self._document.shown, self.table.indexOfTopLevelItem(item) + 1
        if opened and number <= len(opened.analysis.keypoints):
            self._viewing.select_keypoint(number)
        else:
            self._viewing.update(keypoint=None, layers=self._viewing.look.layers | {"landmarks"})

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        self.table.clear()
        opened, pairs = self._document.shown, self._references.pairs
        registration = opened.analysis.registration if opened else None
        errors = {p.ours: p.error_mm for p in pairs if p.ours and p.error_mm is not None}
        if opened and registration:
            for keypoint in opened.analysis.keypoints:
                name = f"c{keypoint.number}"
                notes = {
                    "missing": keypoint.position_mm is None,
                    "manual": keypoint.manual,
                    "inferred": keypoint.inferred,
                }
                note = ", ".join(word for word, is_so in notes.items() if is_so)
                why = how_inferred(opened.analysis, keypoint)
                self._add(name, note, why, keypoint.position_mm, errors.get(name))
            for name, landmark in registration.landmarks.items():
                place = apply(registration.transform, landmark.position)
                note, why = (
                    ("", "") if landmark.measured else ("inferred", "placed by the face model")
                )
                self._add(name, note, why, place, errors.get(name))
        self.table.setColumnHidden(COLUMNS.index("Error"), not errors)
        self.save.setEnabled(registration is not None)
        self.summary.setText(self._summarise(list(errors.values())))

    def _add(
        self, name: str, note: str, why: str, place_mm: np.ndarray | None, error_mm: float | None
    ) -> None:
        figures = [*([None] * 3 if place_mm is None else place_mm), error_mm]
        texts = ["" if v is None else figure(v) for v in figures]
        title = name.replace("_", " ") + (f" ({note})" if note else "")
        item = QTreeWidgetItem(self.table, [title, *texts])
        item.setToolTip(0, f"{title}: {why}" if why else title)
        for number in range(1, len(COLUMNS)):
            item.setTextAlignment(number, RIGHT)

    def _summarise(self, errors_mm: Sequence[float]) -> str:
        path, count = self._references.path, len(self._references.pairs)
        hidden, trouble = self._state.names_hidden, self._references.trouble
        if trouble:
            return "The landmark file is unreadable, or is not this scan's." if hidden else trouble
        if not self.table.topLevelItemCount():
            return "There are no points until a face is found."
        if path is None:
            return "Registered, with the nose tip at zero. Inferred points lie on no measured skin."
        name = "Landmark file" if hidden else path.name
        if not errors_mm:
            return f"{name}: none of its points could be paired with these."
        paired = f"{len(errors_mm)} of its {count} points"
        return f"{name}: mean error {np.mean(errors_mm):.1f} mm over {paired}."
