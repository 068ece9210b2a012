"""A finished study: its plots and tables, and the probes behind any of their numbers."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QSplitter, QTabWidget, QWidget

from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import Study
from faceviewer.ui.plots.chart import ChartPlot
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.roster import is_synthetic
from faceviewer.ui.widgets.controls import ElidedLabel, Segments
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.workspaces.evaluate.export_menu import ExportMenu
from faceviewer.ui.workspaces.evaluate.probe_view import ProbeView
from faceviewer.ui.workspaces.evaluate.table_views import ProbesModel, ResultsModel, two_line_table

VIEWS = {
    "cmc": "CMC",
    "roc": "ROC",
    "det": "DET",
    "distances": "Distances",
    "open_set": "Open set",
    "factors": "Factors",
    "database": "Database",
}
LIST_WIDTH = 256
HIDDEN_NOTE = "Show names (Ctrl+H) to read this note."


class ResultsView(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self.title = ElidedLabel(role="title")
        self.synthetic = label("Synthetic", "chip")
        self.outdated = label(wrap=True)
        set_tone(self.outdated, "warning")
        self.outdated.hide()
        self.export = button("Export", icon="download")
        self.menu = ExportMenu(state, self.export)
        self.export.setMenu(self.menu)
        self.views = Segments(VIEWS)
        self.choice = QComboBox()
        self.choice.setAccessibleName("Plot")
        self.choice.setFixedWidth(220)
        self.plot = ChartPlot()
        self.results = ResultsModel(self)
        self.table = two_line_table(self.results)
        self.probe_view = ProbeView(state.jobs)
        self.notes = label(wrap=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.table, "Table")
        self.tabs.addTab(self.probe_view, "Side by side")
        self.tabs.addTab(scrolling(column(self.notes, STRETCH, margins=(6, 12, 6, 0))), "Notes")
        self.tabs.setMinimumHeight(250)
        halves = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=1)
        self.figure = frame(column(self.plot.key, self.plot, spacing=0, margins=(0, 2, 0, 4)))
        halves.addWidget(self.figure)
        halves.addWidget(self.tabs)
        halves.setSizes([5600, 4400])
        heading = row(self.title, self.synthetic, STRETCH, self.export)
        centre = column(
            heading,
            self.outdated,
            row(self.views, STRETCH, self.choice),
            halves,
            margins=(14, 10, 14, 10),
        )
        centre.setStretchFactor(halves, 1)

        self.caption, self.count = label(role="strong", wrap=True), label(role="small", wrap=True)
        self.probes = ProbesModel(self)
        self.list = two_line_table(self.probes)
        self.list.horizontalHeader().hide()
        self.list.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.list.setColumnWidth(1, 100)
        self.inspect = button("Open in Inspect", self._inspect, "scan-face")
        words = column(self.caption, self.count, spacing=2, margins=(6, 6, 6, 0))
        side = frame(column(words, self.list, self.inspect, margins=8), "card")
        side.setFixedWidth(LIST_WIDTH)
        self.setLayout(row(frame(centre, "card"), side, spacing=10, margins=10))

        self.views.chosen.connect(self._show_view)
        self.choice.activated.connect(self._show_page)
        self.plot.clicked_at.connect(self._pick)
        self.table.clicked.connect(self._list_row)
        self.table.selectionModel().currentRowChanged.connect(self._list_row)
        self.list.clicked.connect(self._show_probe)
        self.list.doubleClicked.connect(self._inspect)
        self.list.selectionModel().currentRowChanged.connect(self._show_probe)
        state.names_switched.connect(self._switch_names)
        self._switch_names()

    @property
    def study(self) -> Study | None:
        return self._state.study.study

    def _switch_names(self) -> None:
        self.probes.set_names_hidden(self._state.names_hidden)
        self.probe_view.show_outcome(None)
        self.inspect.setEnabled(False)
        if study := self.study:
            # The notes on the files, and on why a matcher could not run, quote names and paths.
            safe = {note for run in study.matchers for note in run.notes}
            hidden = self._state.names_hidden
            notes = (
                HIDDEN_NOTE if hidden and not note.endswith(tuple(safe)) else note
                for note in study.notes
            )
            self.notes.setText("\n".join(f"•  {note}" for note in notes))

    def forget(self) -> None:
        self.probes.set_probes(None, np.empty(0, int))
        self._switch_names()

    def mark_outdated(self, why: str) -> None:
        self.outdated.setText(why and f"Out of date: {why}. Run it again.")
        self.outdated.setVisible(bool(why))

    def show_study(self, study: Study) -> None:
        pages = self._state.study.pages
        first, notes = study.matchers[0], study.notes
        self.title.setText(f"{len(first.probes):,} probes against {len(first.people):,} people")
        self.synthetic.setVisible(is_synthetic(study.experiment.probes[0].path))
        self._switch_names()
        self.tabs.setTabText(2, f"Notes ({len(notes)})")
        self.tabs.setCurrentIndex(0)
        for view, choice in self.views.buttons.items():
            choice.setEnabled(bool(pages[view]))
        if not pages[self.views.current]:
            self.views.set_current("cmc")
        self._show_view()
        self._list(first, "All probes", first.figures.rows)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_columns()

    def _show_view(self) -> None:
        kept, titles = self.choice.currentText(), list(self._state.study.pages[self.views.current])
        self.choice.clear()
        self.choice.addItems(titles)
        self.choice.setCurrentIndex(titles.index(kept) if kept in titles else 0)
        self.choice.setVisible(len(titles) > 1)
        self._show_page()

    def _show_page(self) -> None:
        page = self._state.study.pages[self.views.current][self.choice.currentText()]
        self.figure.setVisible(page.chart is not None)
        if page.chart is not None:
            self.plot.set_chart(page.chart)
        self.menu.set_chart(page.chart)
        self.results.set_table(page.table)
        self.tabs.setCurrentWidget(self.table)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Give each column what it needs, and share out the rest."""
        header, count = self.table.horizontalHeader(), self.results.columnCount()
        self.table.resizeColumnsToContents()
        room = self.width() - LIST_WIDTH - 74
        spare = max(0, room - header.length()) // max(count, 1)
        for section in range(count):
            header.resizeSection(section, header.sectionSize(section) + spare)

    def _pick(self, series: str, x: float, y: float) -> None:
        chart, table = self.plot.shown, self.results.table
        assert chart is not None and chart.pick is not None and table is not None
        runs = {row.evaluation.label: row.evaluation for row in table.rows if row.evaluation}
        run = runs.get(series) or runs.get(self.choice.currentText()) or next(iter(runs.values()))
        picked = chart.pick(run, x, y)
        self.table.clearSelection()
        self._list(run, picked.caption, picked.probes)
        self.plot.mark(picked.x)

    def _list_row(self, index: QModelIndex) -> None:
        table = self.results.table
        if table is not None and index.isValid() and (line := table.rows[index.row()]).evaluation:
            self._list(line.evaluation, line.caption, line.probes)
            self.plot.mark(None)

    def _list(self, run: Evaluation, caption: str, probes: np.ndarray) -> None:
        self.probes.set_probes(run, run.worst_first(probes))
        self.list.scrollToTop()
        self.caption.setText(caption)
        listed = f"{len(probes):,} under {run.label}" + ", worst first" * (len(probes) > 1)
        none = f"None under {run.label}. Click a row of the table to list its probes."
        self.count.setText(listed if len(probes) else none)
        self.probe_view.show_outcome(None)
        self.inspect.setEnabled(False)

    def _show_probe(self, index: QModelIndex) -> None:
        if index.isValid() and (run := self.probes.evaluation) is not None:
            found = self.probes.outcome(index.row())
            self.probe_view.show_outcome(found, run.settings, self.probes.names_of)
            self.tabs.setCurrentWidget(self.probe_view)
            self.inspect.setEnabled(True)

    def _inspect(self) -> None:
        """Open the probe as the listed run saw it, which may take other settings."""
        probe = self.probes.outcome(self.list.currentIndex().row()).probe
        document, run = self._state.document, self.probes.evaluation
        if run:
            if run.settings != document.settings:
                document.change_settings(run.settings, "Use the evaluation's settings")
                self._state.notify(f"The settings are now those of {run.label}. Ctrl+Z undoes it.")
            document.open(probe.path)
            self._state.show_workspace("inspect")
