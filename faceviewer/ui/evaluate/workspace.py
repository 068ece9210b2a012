"""Set up an evaluation, run it, and explore the results."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from faceviewer.batch.progress import Progress
from faceviewer.problems import Status
from faceviewer.settings import Settings
from faceviewer.ui import dialogs
from faceviewer.ui.evaluate.results_view import ResultsView
from faceviewer.ui.evaluate.setup_panel import SetupPanel
from faceviewer.ui.gallery_watch import GalleryWatch
from faceviewer.ui.jobs import Job
from faceviewer.ui.widgets import EmptyState, action, button, column, frame, label, row
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.evaluation.study import Study
    from faceviewer.ui.evaluate.pages import Page

LANE = "evaluate"
PANEL_WIDTH = 284
DEMO_MATCHERS = ("fused", "pca", "ssd")


class EvaluateWorkspace(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self._offer_due = True
        self._run_when_ready = False
        self._ran_with: list[Settings] = []
        self._outdated_by = ""
        self._watch = GalleryWatch(bench, f"{LANE}: watch")
        self.setup = SetupPanel(bench)
        self.results = ResultsView(bench)
        self.empty = EmptyState(
            "chart-line",
            "Measure recognition",
            "Drop a database's folder here, or name a gallery and its probes, then run.\n"
            "You get the CMC, ROC and DET curves, results by pose and expression, and a report.",
            button("Choose a database…", self._ask_database, "folder-open"),
            button("Try it on the demo", bench.open_demo, "play"),
        )
        self.waiting = EmptyState(
            "chart-line", "Evaluating…", "Finished scans are kept, so a cancelled run resumes."
        )
        self.pages = QStackedWidget()
        for page in (self.empty, self.waiting, self.results):
            self.pages.addWidget(page)

        self.task = label(role="small", wrap=True)
        self.bar = QProgressBar(textVisible=False)
        self.run_button = button("Run", self.run, "play", "Run the evaluation  (Ctrl+R)", True)
        self.cancel_button = button("Cancel", self._cancel, tip="What is done so far stays cached")
        action(self, "Run the evaluation", self.run, "Ctrl+R")
        footer = column(
            self.task, self.bar, self.run_button, self.cancel_button, margins=(14, 0, 14, 12)
        )
        panel = frame(column(self.setup, footer, spacing=0), "panel")
        panel.setFixedWidth(PANEL_WIDTH)
        self.setLayout(row(panel, self.pages, spacing=0))
        self.setAcceptDrops(True)

        self.setup.changed.connect(self._set_up)
        bench.gallery_requested.connect(self._note_gallery)
        bench.document.settings_changed.connect(self._refresh)
        bench.document.corrections_saved.connect(self._note_correction)
        self._watch.changed.connect(self._note_change)
        self._refresh()

    def pictures(self) -> dict[str, QWidget]:
        return {"Workspace": self} | ({"Plot": self.results.figure} if self.results.study else {})

    def run(self) -> None:
        experiment, names = self.setup.experiment, self.setup.variant_names
        if experiment is None or not names:
            return
        self._bench.document.save()  # so that the latest corrections count
        settings, corrections = self._bench.document.settings, self.setup.corrections.isChecked()
        options = {
            "parts": self.setup.parts.isChecked(),
            "baseline": self.setup.baseline.isChecked(),
        }

        def work(job: Job) -> tuple[Study, dict[str, dict[str, Page]]]:
            from faceviewer.evaluation.study import run_study, variants_of
            from faceviewer.ui.evaluate.pages import pages_of

            def report(progress: Progress) -> None:
                job.post(self._show_progress, progress)

            batch = replace(job.batch(), progress=report, corrections=corrections)
            study = run_study(experiment, variants_of(names, settings), batch, **options)
            return study, pages_of(study)

        self._bench.jobs.submit(
            LANE,
            work,
            partial(self._accept, settings),
            title="Evaluating",
            on_error=self._fail,
            on_cancel=self._refresh,
        )
        self.task.setText("Starting…")
        self.bar.setValue(0)
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self._take_offer()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile() and Path(urls[0].toLocalFile()).is_dir():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.setup.open_database(Path(event.mimeData().urls()[0].toLocalFile()))

    def _ask_database(self) -> None:
        if folder := dialogs.ask_folder("Choose a database"):
            self.setup.open_database(folder)

    def _note_gallery(self) -> None:
        self._offer_due = True
        if self.isVisible():
            self._take_offer()

    def _take_offer(self) -> None:
        """Start from the window's gallery, unless the user chose another. The demo runs itself."""
        gallery, probes = self._bench.gallery_source, self._bench.probe_source
        is_due, self._offer_due = self._offer_due, False
        if not is_due or gallery is None:
            return
        chosen = self.setup.probes.path or self.setup.database.path
        is_demo = probes is not None and self._bench.is_synthetic(probes)
        if (
            chosen is None
            or self._bench.is_synthetic(chosen)
            or (is_demo and not self.results.study)
        ):
            self.setup.offer(gallery, probes)
            for name in DEMO_MATCHERS if is_demo else ():
                self.setup.variants[name].setChecked(True)
            self._run_when_ready = is_demo
            self._set_up()

    def _set_up(self) -> None:
        if self._run_when_ready and self.setup.experiment is not None:
            self._run_when_ready = False
            self.run()
        self._refresh()

    def _cancel(self) -> None:
        self._bench.jobs.cancel(LANE)

    def _show_progress(self, progress: Progress) -> None:
        self.task.setText(str(progress))
        self.bar.setMaximum(progress.total)
        self.bar.setValue(progress.done)

    def _note_correction(self, path: Path) -> None:
        study = self.results.study
        if study and any(path == scan.absolute() for scan in study.experiment.inputs):
            self._outdated_by = "a scan's corrections have changed"
            self._refresh()

    def _note_change(self, is_erased: bool) -> None:
        self._outdated_by = "the gallery has changed"
        if is_erased:  # the results would go on showing that person's name
            self.results.forget()
            self.empty.title.setText("The results are gone, since a scan was removed")
        elif study := self.results.study:
            self._watch_gallery(study, removals_only=True)
        self._refresh()

    def _watch_gallery(self, study: Study, removals_only: bool = False) -> None:
        entries = study.matchers[0].gallery
        self._watch.watch(entries[0].stored and entries[0].stored[0], entries, removals_only)

    def _accept(
        self, settings: Settings, outcome: tuple[Study, dict[str, dict[str, Page]]]
    ) -> None:
        study, pages = outcome
        self._ran_with, self._outdated_by = [settings, *(r.settings for r in study.matchers)], ""
        self._watch_gallery(study)
        self.pages.setCurrentWidget(self.results)  # first, so that its columns fit its width
        self.results.show_study(study, pages)
        if study.refused:
            self._bench.notify(study.notes[0], Status.WARNING)
        self._refresh()

    def _fail(self, message: str) -> None:
        self._bench.report_error(message)
        self._refresh()

    def _refresh(self) -> None:
        running = self._bench.jobs.is_running(LANE)
        for widget in (self.task, self.bar, self.cancel_button):
            widget.setHidden(not running)
        self.run_button.setHidden(running)
        if self.results.study is None:
            self.pages.setCurrentWidget(self.waiting if running else self.empty)
        settings = self._bench.document.settings
        is_current = any(replace(s, matcher=settings.matcher) == settings for s in self._ran_with)
        self.results.mark_outdated(self._outdated_by if is_current else "the settings have changed")
        self.run_button.setEnabled(bool(self.setup.experiment and self.setup.variant_names))
