"""The browser's second page: the listed scans' errors against known landmarks or poses."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QActionGroup, QHideEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QPushButton, QStackedLayout, QToolButton, QWidget

from faceviewer.datasets.truth import Truth
from faceviewer.evaluation.registration_errors import (
    MEASURES,
    Distribution,
    Frontal,
    RegistrationErrors,
    ScanError,
    error_in_words,
)
from faceviewer.ui.plots.error_histogram import ErrorHistogram
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, EmptyState, Segments, plain_table
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.widgets.words import scans_in_words
from faceviewer.ui.workspaces.inspect.errors_table import COLUMNS, ErrorsModel
from faceviewer.ui.workspaces.inspect.scan_list import ScanList
from faceviewer.ui.workspaces.inspect.scoring import Scoring

NOTHING_KNOWN = (
    "Nothing to compare with",
    "Put a landmark file beside each scan, or choose a manifest with columns of landmarks "
    "or poses.",
)
FRONTAL_TITLES: dict[Frontal, str] = {
    "folder": "The offset that the scans share",
    "person": "Each person's most frontal scan",
    "truth": "The known pose as it is given",
}
FIGURE_WIDTH = 54
DOWN, UP = Qt.SortOrder.DescendingOrder, Qt.SortOrder.AscendingOrder


class Figure(QPushButton):
    """A number under its title, and a button to the scan behind it."""

    def __init__(self, title: str, tip: str, on_click: Callable[[], object]) -> None:
        super().__init__()
        self.value = ElidedLabel(role="strong")
        self.setProperty("role", "card")
        self.setToolTip(tip)
        self.setAccessibleName(title)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFixedHeight(44)
        self.setLayout(column(label(title, "small"), self.value, spacing=0, margins=(9, 4, 4, 4)))
        self.clicked.connect(lambda: on_click())


class ErrorsPanel(QWidget):
    chosen = Signal(Path)

    def __init__(self, state: AppState, scans: ScanList, scoring: Scoring) -> None:
        super().__init__()
        self._state, self._scans, self._scoring = state, scans, scoring
        self._open: Path | None = None
        self._spread: Distribution | None = None
        self._sorted_for: object = None
        self._sort = 1, DOWN
        self._following = False

        self.source = ElidedLabel(role="small")
        self.measures = Segments({name: measure.title for name, measure in MEASURES.items()})
        self.median = Figure("Median", "Open a typical scan", self._open_median)
        self.worst = Figure("Worst", "Open the worst scan", self._open_worst)
        self.failed = Figure("Failed", "Open a failed scan", self._open_failed)
        self.histogram = ErrorHistogram()
        self.histogram.setFixedHeight(124)
        self.model = ErrorsModel(state)
        self.table = plain_table(self.model)
        self.table.setProperty("role", "figures")
        self.table.verticalHeader().setDefaultSectionSize(26)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(FIGURE_WIDTH)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.notes = label(role="small", wrap=True)

        head = column(
            row(self.source, self._options(), spacing=4),
            self.measures,
            row(self.median, self.worst, self.failed, spacing=6),
            spacing=6,
            margins=(10, 0, 8, 0),
        )
        body = column(self.table, margins=(6, 0, 2, 0))
        foot = column(self.notes, margins=(12, 4, 8, 8))
        self.choose = button("Choose a manifest…", scoring.ask_manifest)
        self.again = button("Try again", scoring.truth.retry)
        self.empty = EmptyState("ruler", *NOTHING_KNOWN, frame(column(self.choose, self.again)))
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(frame(column(head, self.histogram, body, foot, spacing=2)))

        self.measures.chosen.connect(lambda measure: self._sort_by(COLUMNS.index(measure), DOWN))
        header.sectionClicked.connect(self._follow_heading)
        self.table.selectionModel().currentRowChanged.connect(self._choose_row)
        self.histogram.chosen.connect(self._choose)
        for changed in (scoring.truth.changed, scoring.errors.changed, state.names_switched):
            changed.connect(self._refresh)

    def mark(self, path: Path | None, scroll: bool = True) -> None:
        """Highlight the open scan, without opening it again."""
        self._open, number = path, self.model.row_of(path)
        index = QModelIndex() if number is None else self.model.index(number, 0)
        self._following = True
        self.table.setAutoScroll(scroll)
        self.table.setCurrentIndex(index)
        self.table.setAutoScroll(True)
        self._following = False
        if self.isVisible():
            name, (title, unit) = self.measures.current, MEASURES[self.measures.current]
            marked = None if number is None else getattr(self.model.rows[number], name)
            self.histogram.set_errors(self._spread, f"{title} error ({unit.strip()})", marked)

    def neighbour(self, by: int) -> Path | None:
        """Return the scan that is `by` rows from the open one, or the first."""
        number, rows = self.model.row_of(self._open), self.model.rows
        place = 0 if number is None else number + by
        return rows[place].result.path if 0 <= place < len(rows) else None

    def showEvent(self, event: QShowEvent) -> None:
        self._scoring.watch(True)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._scoring.watch(False)

    def _options(self) -> QToolButton:
        self.menu, frontals = QMenu(self), QActionGroup(self)
        self.menu.addAction("Choose a manifest…", self._scoring.ask_manifest)
        self.menu.addAction("Read it again", self._scoring.truth.retry)
        self.menu.addSeparator()
        self.menu.addAction("Measure the pose from").setEnabled(False)
        for name, title in FRONTAL_TITLES.items():
            choice = self.menu.addAction(title, partial(self._scoring.set_frontal, name))
            choice.setCheckable(True)
            choice.setChecked(name == self._scoring.frontal)
            frontals.addAction(choice)
        opener = tool_button(action(self, "What to compare with", icon="ellipsis"))
        opener.setMenu(self.menu)
        opener.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return opener

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        truth, errors = self._scoring.truth, self._scoring.errors.value
        self._pages.setCurrentIndex(int(bool(truth.value and truth.value.scans)))
        if truth.value:
            self.source.setText(f"Against {self._name_of(truth.value)}")
        title, text = NOTHING_KNOWN
        if truth.error:
            title, text = "Cannot compare", self._state.of_trouble(truth.error)
        elif truth.is_running:
            title, text = "Looking for landmarks…", ""
        self.again.setVisible(bool(truth.error))
        self.empty.title.setText(title)
        self.empty.text.setText(text.replace("/", "/\N{ZERO WIDTH SPACE}"))  # lets a path wrap

        spreads = {name: errors.distribution(name) for name in MEASURES} if errors else {}
        known = [name for name, spread in spreads.items() if spread.count]
        for name, choice in self.measures.buttons.items():
            choice.setEnabled(name in known or not known)
            self.table.setColumnHidden(COLUMNS.index(name), not choice.isEnabled())
        if known and self.measures.current not in known:
            self.measures.set_current(known[0])
            self._sort = COLUMNS.index(known[0]), DOWN
        self._spread = spreads.get(self.measures.current)
        self._show_figures(errors)
        self._show_rows(errors)

    def _name_of(self, truth: Truth) -> str:
        manifest = truth.manifest and self._state.unless_hidden(truth.manifest.name, "a manifest")
        count = truth.landmark_files
        files = count and f"{count:,} landmark file{'s' * (count != 1)}"
        return " and ".join(part for part in (manifest, files) if part)

    def _show_figures(self, errors: RegistrationErrors | None) -> None:
        spread, unit = self._spread, MEASURES[self.measures.current].unit
        self.median.value.setText(error_in_words(spread.median if spread else None, unit))
        self.median.setEnabled(bool(spread and spread.count))
        self.worst.value.setText(error_in_words(spread.worst if spread else None, unit))
        self.worst.setEnabled(bool(spread and spread.scans))
        self.failed.value.setText(f"{len(spread.failed):,} of {spread.count:,}" if spread else "–")
        self.failed.setEnabled(bool(spread and spread.failed))
        notes = list(errors.notes) if errors else []
        if errors and self.measures.current == "pose_deg":
            notes.insert(0, errors.pose_in_words)
        if waiting := len(self._scans.entries) - len(errors.scans if errors else ()):
            notes.insert(0, f"{scans_in_words(waiting)} not yet scored.")
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))

    def _show_rows(self, errors: RegistrationErrors | None) -> None:
        (number, order), rows = self._sort, list(errors.scans) if errors else []
        inputs = self._scoring.errors.inputs
        sorted_for = inputs and inputs[0], len(rows), self._sort
        if sorted_for == self._sorted_for:  # a scan keeps its row while it is being corrected
            rows.sort(key=lambda scan: self.model.row_of(scan.result.path) or 0)
        elif errors and number:
            rows = errors.ranked(COLUMNS[number], worst_first=order == DOWN)
        elif order == DOWN:
            rows.reverse()
        self._sorted_for, self._following = sorted_for, True
        self.model.set_rows(rows, number, order == DOWN)
        self.mark(self._open, scroll=False)

    def _follow_heading(self, number: int) -> None:
        first, other = (DOWN, UP) if number else (UP, DOWN)
        self._sort_by(number, other if self._sort == (number, first) else first)

    def _sort_by(self, number: int, order: Qt.SortOrder) -> None:
        self._sort, self._sorted_for = (number, order), None
        if number:
            self.measures.set_current(COLUMNS[number])
        self._refresh()
        self.table.scrollToTop()

    def _choose_row(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._choose(self.model.rows[index.row()])

    def _open_median(self) -> None:
        if spread := self._spread:
            self._choose((*spread.failed, *spread.scans)[(spread.count - 1) // 2])

    def _open_worst(self) -> None:
        if self._spread:
            self._choose(self._spread.scans[0])

    def _open_failed(self) -> None:
        if self._spread:
            self._choose(self._spread.failed[0])

    def _choose(self, scan: ScanError) -> None:
        self.chosen.emit(scan.result.path)
