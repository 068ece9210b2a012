"""A dialog that shows whose scan each file is, and lets the user correct it before use."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QComboBox, QDialog, QHeaderView, QLineEdit, QTableView, QWidget

from faceviewer.core.errors import FaceviewerError
from faceviewer.datasets.labels import Grouping, LabelledScan
from faceviewer.datasets.manifest import write_manifest
from faceviewer.ui.panels import dialogs
from faceviewer.ui.widgets.controls import plain_table
from faceviewer.ui.widgets.layout import STRETCH, column, row
from faceviewer.ui.widgets.makers import button, label, plain_tip, set_tone
from faceviewer.ui.widgets.words import people_in_words, scans_in_words

Index = QModelIndex | QPersistentModelIndex
FILE, SUBJECT, ROLE, CONDITION = range(4)
ROLES = ("gallery", "probe", "training")


def grouping_in_words(grouping: Grouping) -> str:
    scans, people = len(grouping.scans), len({scan.subject for scan in grouping.scans})
    return f"{scans_in_words(scans)} of {people_in_words(people)}, named by {grouping.scheme}."


class GroupingReview(QDialog):
    """Once accepted, `grouping` holds the corrections. With `roles`, those can be set too."""

    def __init__(self, grouping: Grouping, parent: QWidget | None, roles: bool = False) -> None:
        super().__init__(parent)
        self._given = grouping
        self.setWindowTitle("Review the grouping")
        self.model = _Scans(list(grouping.scans), self)
        self.table: QTableView = plain_table(self.model)
        self.table.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        self.table.setColumnHidden(ROLE, not roles)
        self.table.setColumnHidden(CONDITION, not any(scan.conditions for scan in grouping.scans))
        self.table.horizontalHeader().setDefaultSectionSize(150)
        self.table.horizontalHeader().setSectionResizeMode(FILE, QHeaderView.ResizeMode.Stretch)
        self.summary = label(role="muted", wrap=True)
        self.search = QLineEdit(
            placeholderText="Filter by file or subject", clearButtonEnabled=True
        )
        self.name = QLineEdit(placeholderText="Subject of the selected scans")
        self.role = QComboBox(placeholderText="Set role")
        self.role.addItems(ROLES)
        self.role.setCurrentIndex(-1)
        self.assign = button("Set subject", self._assign)
        self.leave_out = button("Leave out", self._leave_out, tip="The files stay where they are")
        save = button("Save as manifest…", self._save, tip="A CSV file, to use again or to share")
        self.done_button = button("Use this grouping", self.accept, primary=True)
        cancel = button("Cancel", self.reject)
        for choice in (self.assign, self.leave_out, save, self.done_button, cancel):
            choice.setAutoDefault(False)
        self.setLayout(
            column(
                row(label("Whose scan is each file?", "title"), STRETCH, self.search),
                self.summary,
                self.table,
                row(self.name, self.assign, self.role, self.leave_out),
                row(save, STRETCH, cancel, self.done_button),
                spacing=10,
                margins=18,
            )
        )
        self.role.setVisible(roles)
        self.search.setMinimumWidth(240)
        self.resize(800, 600)

        self.search.textChanged.connect(self.model.set_filter)
        self.name.returnPressed.connect(self._assign)
        self.role.textActivated.connect(self._set_role)
        self.table.selectionModel().selectionChanged.connect(self._refresh)
        self.model.dataChanged.connect(self._refresh)
        self.model.modelReset.connect(self._refresh)
        self._refresh()

    @property
    def grouping(self) -> Grouping:
        scans = tuple(self.model.scans)
        if scans == self._given.scans:
            return self._given
        return replace(self._given, scans=scans, scheme="your review")

    def _selected(self) -> list[int]:
        spans = self.table.selectionModel().selection().toList()
        return [place for span in spans for place in range(span.top(), span.bottom() + 1)]

    def _assign(self) -> None:
        if name := self.name.text().strip():
            self.model.change(self._selected(), subject=name)
            self.name.clear()
        else:
            self.name.setFocus()

    def _set_role(self, role: str) -> None:
        self.model.change(self._selected(), role=role)
        self.role.setCurrentIndex(-1)

    def _leave_out(self) -> None:
        self.model.leave_out(self._selected())

    def _save(self) -> None:

        kinds = dialogs.file_filter("Manifest", [".csv"])
        if path := dialogs.ask_new_file("Save the grouping", "manifest.csv", kinds):
            try:
                write_manifest(path, self.grouping, overwrite=True)
            except FaceviewerError as error:
                self.summary.setText(str(error))
                set_tone(self.summary, "failed")
            else:
                self.summary.setText(f"Saved {path}.")
                set_tone(self.summary, "ok")

    def _refresh(self) -> None:
        hint = "Double-click a subject to change it, or select several rows."
        self.summary.setText(" ".join([grouping_in_words(self.grouping), *self._given.notes, hint]))
        set_tone(self.summary, "")
        for control in (self.name, self.assign, self.role, self.leave_out):
            control.setEnabled(self.table.selectionModel().hasSelection())
        self.done_button.setEnabled(bool(self.model.scans))


class _Scans(QAbstractTableModel):
    """Rows are the scans that pass the filter."""

    def __init__(self, scans: list[LabelledScan], parent: QWidget) -> None:
        super().__init__(parent)
        self.scans = scans
        self._shown = list(range(len(scans)))
        self._filter = ""
        shared = os.path.commonprefix([str(scan.path) for scan in scans])
        self._shared_length = shared.rfind(os.sep) + 1

    def set_filter(self, text: str) -> None:
        self.beginResetModel()
        self._filter = text.strip().casefold()
        self._shown = [
            place
            for place, scan in enumerate(self.scans)
            if self._filter in f"{self._name(scan)}\n{scan.subject}".casefold()
        ]
        self.endResetModel()

    def change(self, rows: list[int], **values: Any) -> None:
        for place in (self._shown[shown] for shown in rows):
            self.scans[place] = replace(self.scans[place], **values)
        self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, CONDITION))

    def leave_out(self, rows: list[int]) -> None:
        gone = {self._shown[shown] for shown in rows}
        self.scans = [scan for place, scan in enumerate(self.scans) if place not in gone]
        self.set_filter(self._filter)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self._shown)

    def columnCount(self, parent: Index | None = None) -> int:
        return CONDITION + 1

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return ("File", "Subject", "Role", "Condition")[section % 4]
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if index.column() == SUBJECT else flags

    def data(self, index: Index, role: int = 0) -> Any:
        scan = self.scans[self._shown[index.row()]]
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            condition = scan.conditions.get("condition") or scan.conditions.get("expression")
            return (self._name(scan), scan.subject, scan.role, condition)[index.column()]
        return plain_tip(str(scan.path)) if role == Qt.ItemDataRole.ToolTipRole else None

    def setData(self, index: Index, value: Any, role: int = 0) -> bool:
        if name := str(value).strip():
            self.change([index.row()], subject=name)
        return bool(name)

    def _name(self, scan: LabelledScan) -> str:
        return str(scan.path)[self._shared_length :]
