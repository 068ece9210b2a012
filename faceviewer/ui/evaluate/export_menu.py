"""The menu that saves a study's plot, report, or everything."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QMenu, QWidget

from faceviewer.problems import Status
from faceviewer.ui import dialogs
from faceviewer.ui.exporting import News, run_export
from faceviewer.ui.jobs import Job
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.evaluation.charts import Chart
    from faceviewer.evaluation.study import Study


class ExportMenu(QMenu):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self._bench = bench
        self._study: Study | None = None
        self._chart: Chart | None = None
        self.plot = self.addAction("This plot as PDF, SVG or PNG…", self._save_plot)
        self.report = self.addAction("Report as one web page…", self._save_report)
        self.everything = self.addAction("Report, plots, tables and scores…", self._save_everything)
        self.addSeparator()
        self.faces = self.addAction("Show faces in the report")
        self.faces.setCheckable(True)

    def set_subject(self, study: Study, chart: Chart | None) -> None:
        self._study, self._chart = study, chart
        self.plot.setEnabled(chart is not None)

    def _save_plot(self) -> None:
        def write(path: Path, job: Job) -> None:
            from faceviewer.evaluation.export import write_plot

            assert chart is not None
            write_plot(chart, path)

        chart = self._chart
        self._save("plot.pdf", dialogs.file_filter("Plots", [".pdf", ".svg", ".png"]), write)

    def _save_report(self) -> None:
        def write(path: Path, job: Job) -> None:
            from faceviewer.evaluation.export import write_report

            assert study is not None
            write_report(study, path, faces, job.batch())

        study, faces = self._study, self.faces.isChecked()
        self._save("report.html", dialogs.file_filter("Web pages", [".html"]), write)

    def _save(self, name: str, kinds: str, write: Callable[[Path, Job], None]) -> None:
        def work(job: Job) -> str:
            assert path is not None
            write(path, job)
            return f"Saved {path}."

        if path := dialogs.ask_new_file("Export", name, kinds):
            self._bench.jobs.submit(
                f"save {path}", work, self._bench.notify, title=f"Saving {path.name}"
            )

    def _save_everything(self) -> None:
        def write(job: Job, overwrite: bool) -> News:
            from faceviewer.evaluation.export import export_study

            assert study is not None and folder is not None
            files = export_study(study, folder, batch=job.batch(), faces=faces, overwrite=overwrite)
            return f"Exported {len(files)} files into {folder}.", Status.OK

        study, faces = self._study, self.faces.isChecked()
        if folder := dialogs.ask_folder("Export the evaluation into"):
            run_export(self._bench, folder, write)
