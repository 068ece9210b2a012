"""A finished study: its plots and tables, and the probes behind any of their numbers."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QSplitter, QTabWidget, QWidget

from faceviewer.core.folders import is_synthetic
from faceviewer.evaluation.operating_point import FATES, decimals_for
from faceviewer.evaluation.pages import Page
from faceviewer.evaluation.study import Study
from faceviewer.evaluation.tables import Row
from faceviewer.ui.plots.chart import ChartPlot
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, Segments
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row, scrolling
from faceviewer.ui.widgets.makers import button, label, set_tone
from faceviewer.ui.workspaces.evaluate.export_menu import ExportMenu
from faceviewer.ui.workspaces.evaluate.probe_view import ProbeView
from faceviewer.ui.workspaces.evaluate.table_views import ProbesModel, ResultsModel, two_line_table
from faceviewer.ui.workspaces.evaluate.threshold_field import ThresholdField

VIEWS = {
    "cmc": "CMC",
    "roc": "ROC",
    "det": "DET",
    "distances": "Distances",
    "open_set": "Open set",
    "paired": "Paired",
    "sweep": "Sweep",
    "factors": "Factors",
    "database": "Database",
}
ON_REQUEST = ("paired", "sweep")  # views that are hidden, not greyed, while they have no page
MISSED_ROW = list(FATES).index("missed")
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
        self.choice.setFixedWidth(180)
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
        self.tabs.setMinimumHeight(258)
        self.threshold = ThresholdField()
        self.tabs.setCornerWidget(self.threshold)
        self.about = label(role="small", wrap=True)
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
            self.about,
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
        self.plot.threshold_dragged.connect(self._move_threshold)
        self.threshold.edited.connect(self._move_threshold)
        state.study.threshold_moved.connect(self._follow_threshold)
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

    @property
    def _page(self) -> Page:
        return self._state.study.pages[self.views.current][self.choice.currentText()]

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
        self.probes.set_probes(Row(()))
        self._switch_names()

    def mark_outdated(self, why: str) -> None:
        self.outdated.setText(why and f"Out of date: {why}. Run it again.")
        self.outdated.setVisible(bool(why))

    def show_study(self, study: Study) -> None:
        pages = self._state.study.pages
        first, notes = study.matchers[0], study.notes
        self.title.setText(f"{len(first.probes):,} probes against {len(first.people):,} people")
        self.synthetic.setVisible(not study.source and is_synthetic(first.probes[0].path))
        self._switch_names()
        self.tabs.setTabText(2, f"Notes ({len(notes)})")
        self.tabs.setCurrentIndex(0)
        for view, choice in self.views.buttons.items():
            choice.setEnabled(bool(pages[view]))
            choice.setHidden(view in ON_REQUEST and not pages[view])
        self.views.buttons["distances"].setText("Distances" if first.sign > 0 else "Similarities")
        if pages["sweep"] or not pages[self.views.current]:
            self.views.set_current("sweep" if pages["sweep"] else "cmc")
        self._list(Row((), first, first.figures.rows))
        self._show_view()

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
        page = self._page
        self.figure.setVisible(page.chart is not None)
        if page.chart is not None:
            self.plot.set_chart(page.chart)
        self.about.setText(page.table.note)
        self.about.setVisible(bool(page.table.note))
        self._show_table(
            page, MISSED_ROW if page.point else 0 if self.views.current == "paired" else None
        )

    def _show_table(self, page: Page, chosen_row: int | None) -> None:
        self.menu.set_page(page)
        self.results.set_table(page.table)
        self.threshold.setVisible(page.point is not None)
        if page.point:
            self.threshold.show_point(page.point)
        if chosen_row is not None:
            self.table.selectRow(chosen_row)
        self.tabs.setCurrentWidget(self.table)
        self._fit_columns()

    def _move_threshold(self, threshold: float) -> None:
        if point := self._page.point:
            run = point.evaluation
            self._state.study.move_threshold(run.label, round(threshold, decimals_for(run)))

    def _follow_threshold(self) -> None:
        page, chosen = self._page, self.table.currentIndex()
        if page.chart and page.point:
            self.plot.follow_threshold(page.chart)
            self._show_table(page, chosen.row() if chosen.isValid() else MISSED_ROW)

    def _fit_columns(self) -> None:
        """Give each column what it needs, and share out the rest."""
        header, count = self.table.horizontalHeader(), self.results.columnCount()
        self.table.resizeColumnsToContents()
        room = self.width() - LIST_WIDTH - 74
        spare = max(0, room - header.length()) // max(count, 1)
        for section in range(count):
            header.resizeSection(section, header.sectionSize(section) + spare)

    def _pick(self, series: str, x: float, y: float) -> None:
        chart, study = self.plot.shown, self.study
        assert chart is not None and chart.pick is not None and study is not None
        runs = {run.label: run for run in study.all_evaluations}
        run = runs.get(series) or runs.get(self.choice.currentText()) or study.matchers[0]
        picked = chart.pick(run, x, y)
        self.table.clearSelection()
        self._list(Row((), picked.evaluation or run, picked.probes, caption=picked.caption))
        self.plot.mark(picked.x)

    def _list_row(self, index: QModelIndex) -> None:
        table = self.results.table
        if table is not None and index.isValid() and table.rows[index.row()].evaluation:
            self._list(table.rows[index.row()])
            self.plot.mark(None)

    def _list(self, line: Row) -> None:
        run, count = line.evaluation, len(line.probes)
        assert run is not None
        ordered = line if line.seen_as else replace(line, probes=run.worst_first(line.probes))
        self.probes.set_probes(ordered)
        self.list.scrollToTop()
        self.caption.setText(line.caption)
        if line.compares:
            self.count.setText(f"{count:,}, each under the one that erred" if count else "Nowhere.")
        elif count:
            self.count.setText(f"{count:,} under {run.label}" + ", worst first" * (count > 1))
        else:
            self.count.setText(
                f"None under {run.label}. Click a row of the table to list its probes."
            )
        self.probe_view.show_outcome(None)
        self.inspect.setEnabled(False)

    def _show_probe(self, index: QModelIndex) -> None:
        if index.isValid() and self.probes.evaluation is not None:
            run, found = self.probes.seen(index.row())
            self.probe_view.show_outcome(found, run, self.probes.names_of)
            self.tabs.setCurrentWidget(self.probe_view)
            self.inspect.setEnabled(run.source is None)

    def _inspect(self) -> None:
        """Open the probe as the listed run saw it, which may take other settings."""
        run, found = self.probes.seen(self.list.currentIndex().row())
        if run.source is None:
            document = self._state.document
            if run.settings != document.settings:
                document.change_settings(run.settings, "Use the evaluation's settings")
                self._state.notify(f"The settings are now those of {run.label}. Ctrl+Z undoes it.")
            document.open(found.probe.path)
            self._state.show_workspace("inspect")
