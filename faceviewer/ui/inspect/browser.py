"""The list of scans on the left of Inspect."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QListView, QStackedLayout

from faceviewer.problems import Cause, Status
from faceviewer.ui.commands import ask_scan_folder
from faceviewer.ui.inspect.scan_list import SEVERITY, ScanList
from faceviewer.ui.inspect.scan_row import ScanRow
from faceviewer.ui.inspect.state import InspectState
from faceviewer.ui.recognise.words import scans_in_words
from faceviewer.ui.widgets import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    action,
    button,
    column,
    frame,
    row,
    tool_button,
)
from faceviewer.ui.workbench import Workbench


class Browser(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._bench, self.scans = bench, bench.shared(ScanList)
        self._wanted = bench.document.current.path if bench.document.current else None
        self._following = self._backwards = False
        self._stand_in: Path | None = None  # shown unasked, until the worst scan is known
        self.title, self.count = ElidedLabel(role="strong"), ElidedLabel(role="small")
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.causes = QComboBox()
        self.causes.setToolTip("Show only the scans with this problem")
        self.causes.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.causes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.order = action(
            self,
            "Worst first",
            self._arrange,
            icon="arrow-down-wide-narrow",
            checked=True,
            tip="Worst first, by status and confidence; off for order of name",
        )
        self.resume = button("Analyse the rest", self._resume)
        self.list = QListView(uniformItemSizes=True)
        self.list.setMouseTracking(True)
        self.list.setModel(self.scans)
        self.list.setItemDelegate(ScanRow(bench))
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.verticalScrollBar().setSingleStep(20)

        ask = partial(ask_scan_folder, bench)
        opener = tool_button(action(self, "Open folder…", ask, icon="folder-open"))
        head = column(
            row(column(self.title, self.count, spacing=0), STRETCH, opener, margins=(4, 0, 0, 2)),
            self.search,
            row(self.causes, tool_button(self.order), spacing=4),
            self.resume,
            spacing=6,
            margins=(10, 5, 8, 6),
        )
        self.nearby = button("List this scan's folder", self._list_nearby)
        self.empty = EmptyState(
            "folder-open",
            "Check a folder",
            "Its scans are listed here, with the worst first.",
            frame(column(self.nearby, button("Open a folder…", ask))),
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(frame(column(head, self.list, spacing=0)))
        self.setMinimumWidth(210)

        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.list.setFocus)
        self.causes.activated.connect(self._filter)
        self.list.selectionModel().currentChanged.connect(self._open)
        self.scans.modelReset.connect(self._mark_current)
        self.scans.listed.connect(self._show_listing)
        self.scans.revised.connect(self._count)
        self.scans.finished.connect(self._show_worst)
        bench.document.opened.connect(self._follow_document)
        bench.document.history.indexChanged.connect(self._leave_be)
        bench.shared(InspectState).changed.connect(self._leave_be)
        bench.names_switched.connect(self.search.clear)
        bench.names_switched.connect(self._name_listing)

    def step(self, by: int) -> None:
        if self.scans.rows:
            number = min(max(self.list.currentIndex().row() + by, 0), len(self.scans.rows) - 1)
            self.list.setCurrentIndex(self.scans.index(number))

    def _open(self, index: QModelIndex, previous: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._stand_in = None
            self._backwards = index.row() < previous.row()
            self._wanted = self.scans.rows[index.row()].path
            self._bench.document.open(self._wanted)

    def _follow_document(self) -> None:
        assert self._bench.document.current is not None
        self._wanted = self._bench.document.current.path
        self._mark_current()
        if (number := self.scans.row_of(self._wanted)) is not None:
            self.list.scrollTo(self.scans.index(number))
            following = number + (-1 if self._backwards else 1)
            if 0 <= following < len(self.scans.rows):
                self._bench.document.preload(self.scans.rows[following].path)

    def _mark_current(self) -> None:
        """Highlight the open scan's row, without opening it again or scrolling."""
        number = self.scans.row_of(self._wanted) if self._wanted else None
        self._following = True
        self.list.setAutoScroll(False)
        self.list.setCurrentIndex(QModelIndex() if number is None else self.scans.index(number))
        self.list.setAutoScroll(True)
        self._following = False

    def _show_listing(self) -> None:
        bench, entries = self._bench, self.scans.entries
        first = bench.browsed[0]
        if not entries:
            bench.report_error(f"There are no scans in {first}. Choose a folder that has some.")
        self._pages.setCurrentIndex(int(bool(entries)))
        self._name_listing()
        self.search.clear()
        self.list.scrollToTop()
        current = bench.document.current
        is_listed = current is not None and current.path in self.scans
        if entries and not is_listed and bench.wants_listed_scan:
            self.list.setCurrentIndex(self.scans.index(0))
            self._stand_in = self._wanted

    def _name_listing(self) -> None:
        for first in self._bench.browsed[:1]:
            title = first.name if first.is_dir() and not self._bench.names_hidden else "Scans"
            self.title.setText("Synthetic demo" if self._bench.is_synthetic(first) else title)
        self.list.viewport().update()

    def _list_nearby(self) -> None:
        if current := self._bench.document.current:
            self._bench.open_paths([current.path.parent])

    def _leave_be(self) -> None:
        self._stand_in = None

    def _show_worst(self) -> None:
        """Go to the top of the sorted list, unless the user has set to work meanwhile."""
        if self._stand_in is not None and self._stand_in == self._wanted:
            readable = (
                n for n, e in enumerate(self.scans.rows) if Cause.UNREADABLE not in e.causes
            )
            self.list.setCurrentIndex(self.scans.index(next(readable, 0)))
            self._backwards = False

    def _resume(self) -> None:
        self.scans.analyse()
        self.resume.hide()

    def _filter(self) -> None:
        self._arrange()
        self.list.scrollToTop()

    def _arrange(self) -> None:
        self.scans.search, self.scans.cause = self.search.text(), self.causes.currentData() or ""
        self.scans.worst_first = self.order.isChecked()
        self.scans.arrange()
        self._count()

    def _count(self) -> None:
        scans = self.scans
        total, shown = len(scans.entries), len(scans.rows)
        troubled = sum(entry.rank < 2 * SEVERITY[Status.OK] for entry in scans.entries)
        listed = scans_in_words(total) if shown == total else f"{shown:,} of {total:,}"
        self.count.setText(listed + (f" · {troubled:,} to check" if troubled else ""))
        waiting = any(entry.summary is None for entry in scans.entries)
        self.resume.setVisible(waiting and not self._bench.jobs.is_running("browse"))
        if not self.causes.view().isVisible():
            self.causes.clear()
            self.causes.addItem("All scans", "")
            for cause, count in scans.cause_counts().most_common():
                self.causes.addItem(f"{cause.value} ({count:,})", cause.value)
            self.causes.setCurrentIndex(max(0, self.causes.findData(scans.cause)))
            self.causes.view().setMinimumWidth(self.causes.view().sizeHintForColumn(0) + 30)
