"""The workspace's tables: results, and the probes behind a result."""

from __future__ import annotations

from typing import Any

import numpy as np
from PySide6.QtCore import (
    QAbstractItemModel,
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from faceviewer.evaluation.outcomes import ProbeOutcome
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.tables import Row, SeenAs, Table, on_two_lines
from faceviewer.pipeline.result import ScanResult
from faceviewer.ui.widgets.controls import plain_table
from faceviewer.ui.widgets.makers import plain_tip
from faceviewer.ui.widgets.painting import LEFT, RIGHT, draw_text
from faceviewer.ui.widgets.theme import colours, font

Index = QModelIndex | QPersistentModelIndex
DataRole = Qt.ItemDataRole
LINES = DataRole.UserRole  # a cell's text, the smaller text under it, and the tone of the first
TWO_LINE_ROW = 42
MAX_CELL = 220


def two_line_table(model: QAbstractItemModel) -> QTableView:
    """A table whose model gives each cell as `LINES`."""
    view = plain_table(model)
    view.setItemDelegate(_TwoLines(view))
    view.verticalHeader().setDefaultSectionSize(TWO_LINE_ROW)
    view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    return view


class ResultsModel(QAbstractTableModel):
    """A `Table`, with each figure over its interval."""

    table: Table | None = None

    def set_table(self, table: Table) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows) if self.table else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.header) if self.table else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if self.table is None or orientation != Qt.Orientation.Horizontal:
            return None
        title = self.table.header[section]
        if role == DataRole.DisplayRole:
            return "\n".join(on_two_lines(title))
        if role == DataRole.TextAlignmentRole:
            return self._alignment(section)
        return plain_tip(self.table.about(section)) if role == DataRole.ToolTipRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        assert self.table is not None
        row, column = self.table.rows[index.row()], index.column()
        if role == LINES:
            return (
                row.text(column),
                row.interval(column),
                "muted" if column in row.too_few else "text",
            )
        if role == DataRole.AccessibleTextRole:
            return row.text(column)
        if role == DataRole.TextAlignmentRole:
            return self._alignment(column)
        if role == DataRole.ToolTipRole:
            interval = row.interval(column) and f"\n95% interval: {row.interval(column)}%"
            weak = "\nToo few trials for this figure." * (column in row.too_few)
            return plain_tip(row.text(column) + interval + weak)
        return None

    def _alignment(self, column: int) -> Qt.AlignmentFlag:
        return LEFT if self.table and self.table.is_text(column) else RIGHT


class ProbesModel(QAbstractTableModel):
    """Some probes of an evaluation, each worked out only when it is on show."""

    evaluation: Evaluation | None = None
    probes = np.empty(0, int)
    _seen_as: SeenAs | None = None
    _names_hidden = _compares = False

    def set_names_hidden(self, hidden: bool) -> None:
        self.beginResetModel()
        self._names_hidden = hidden
        self.endResetModel()

    def names_of(self, entry: ScanResult) -> tuple[str, str]:
        """Return what to call a scan's person and its file. A hidden file has no name."""
        if not self._names_hidden or self.evaluation is None:
            return entry.subject, entry.name
        people = self.evaluation.people
        is_enrolled = entry.subject in people
        return f"Person {people.index(entry.subject) + 1}" if is_enrolled else "Someone", ""

    def set_probes(self, row: Row) -> None:
        self.beginResetModel()
        self.evaluation, self.probes, self._seen_as = row.evaluation, row.probes, row.seen_as
        self._compares = row.compares
        self.endResetModel()

    def seen(self, row: int) -> tuple[Evaluation, ProbeOutcome]:
        """Return a probe's outcome, and the evaluation that it had it in."""
        assert self.evaluation is not None
        run, index = self.evaluation, int(self.probes[row])
        return self._seen_as(index) if self._seen_as else (run, run.outcome(index))

    def outcome(self, row: int) -> ProbeOutcome:
        return self.seen(row)[1]

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.probes)

    def columnCount(self, parent: Index | None = None) -> int:
        return 2

    def data(self, index: Index, role: int = 0) -> Any:
        if role == DataRole.TextAlignmentRole:
            return RIGHT if index.column() else LEFT
        if role not in (LINES, DataRole.AccessibleTextRole, DataRole.ToolTipRole):
            return None
        run, found = self.seen(index.row())
        if role == DataRole.ToolTipRole:
            return None if self._names_hidden else plain_tip(found.probe.label)
        lines = (*self.names_of(found.probe), "text")
        if index.column():
            lines = _verdict(found, bool(run.matches or self._seen_as))
            if self._compares:
                tone = "warning" if lines[2] == "ok" else lines[2]
                lines = (lines[1].capitalize() or lines[0], run.label, tone)
        return lines if role == LINES else lines[0]


def _verdict(found: ProbeOutcome, names_anyone: bool) -> tuple[str, str, str]:
    verdict = found.verdict.capitalize()
    if found.match is not None and found.match != found.probe.subject:
        return verdict, "wrong name", "failed"
    if found.probe.failed:
        return verdict, "", "failed"
    if found.member and found.rank != 1:
        return verdict, "", "warning"
    is_unnamed = names_anyone and found.member and found.match is None
    return verdict, "not named" * is_unnamed, "ok" if found.member else "muted"


class _TwoLines(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        first, second, tone = index.data(LINES)
        align = Qt.AlignmentFlag(index.data(DataRole.TextAlignmentRole))
        box = QRectF(option.rect).adjusted(6, 4, -6, -4)
        painter.save()
        if second:
            draw_text(painter, box.adjusted(0, 18, 0, 0), second, colours().muted, 11, align)
            box.setHeight(19)
        draw_text(painter, box, first, getattr(colours(), tone), 13, align)
        painter.restore()

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        first, second, _ = index.data(LINES)
        widths = (
            QFontMetrics(font(n)).horizontalAdvance(t) for n, t in ((13, first), (11, second))
        )
        return QSize(min(max(widths) + 16, MAX_CELL), TWO_LINE_ROW)
