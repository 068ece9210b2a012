"""The menu that saves a study's plot, report, or everything."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

from PySide6.QtWidgets import QMenu, QWidget

from faceviewer.core.problems import Status
from faceviewer.evaluation.charts import Chart
from faceviewer.evaluation.pages import Page
from faceviewer.evaluation.tables import Table
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.exporting import News, run_export
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job


class ExportMenu(QMenu):
    def __init__(self, state: AppState, parent: QWidget) -> None:
        super().__init__(parent)
        self._state = state
        self._chart: Chart | None = None
        self._table: Table | None = None
        self.plot = self.addAction("This plot as PDF, SVG or PNG…", self._save_plot)
        self.table = self.addAction("This table as CSV…", partial(self._save_table, ".csv"))
        self.latex = self.addAction("This table as LaTeX…", partial(self._save_table, ".tex"))
        self.report = self.addAction("Report as one web page…", self._save_report)
        self.everything = self.addAction("Report, plots, tables and scores…", self._save_everything)
        self.addSeparator()
        self.faces = self.addAction("Show faces in the report")
        self.faces.setCheckable(True)

    def set_page(self, page: Page) -> None:
        self._chart, self._table = page.chart, page.table
        self.plot.setEnabled(page.chart is not None)

    def _save_table(self, ending: str) -> None:
        table, kinds = self._table, dialogs.file_filter("Tables", [ending])
        self._save(f"table{ending}", kinds, lambda path, _: _exports().save_table(table, path))

    def _save_plot(self) -> None:
        chart, kinds = self._chart, dialogs.file_filter("Plots", [".pdf", ".svg", ".png"])
        self._save("plot.pdf", kinds, lambda path, _: _exports().write_plot(chart, path))

    def _save_report(self) -> None:
        study, faces = self._state.study.study, self.faces.isChecked()
        kinds = dialogs.file_filter("Web pages", [".html"])
        self._save(
            "report.html",
            kinds,
            lambda path, job: _exports().write_report(study, path, faces, job.batch()),
        )

    def _save(self, name: str, kinds: str, write: Callable[[Path, Job], None]) -> None:
        if path := dialogs.ask_new_file("Export", name, kinds):
            done = partial(self._state.notify, f"Saved {path}.")
            title = f"Saving {path.name}"
            self._state.jobs.submit(
                f"save {path}", partial(write, path), lambda _: done(), title=title
            )

    def _save_everything(self) -> None:
        def write(job: Job, overwrite: bool) -> News:
            options = {"batch": job.batch(), "faces": faces, "overwrite": overwrite}
            files = _exports().export_study(study, folder, **options)
            return f"Exported {len(files)} files into {folder}.", Status.OK

        study, faces = self._state.study.study, self.faces.isChecked()
        if folder := dialogs.ask_folder("Export the evaluation into"):
            run_export(self._state, folder, write)


def _exports() -> ModuleType:
    from faceviewer.evaluation import (
        export,  # loads matplotlib's figures, which start-up does without
    )

    return export
