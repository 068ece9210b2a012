"""Set up an evaluation, run it, and explore the results."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtGui import QDragEnterEvent, QDropEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar, QStackedWidget, QWidget

from faceviewer.core.folders import is_synthetic
from faceviewer.core.problems import Status
from faceviewer.pipeline.progress import Progress
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import EmptyState
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, button, label
from faceviewer.ui.workspaces.evaluate.results_view import ResultsView
from faceviewer.ui.workspaces.evaluate.setup_panel import SCORE_FILES, SetupPanel

PANEL_WIDTH = 284
DEMO_MATCHERS = ("fused", "pca", "ssd")


class EvaluateWorkspace(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._offer_due = True
        self._run_when_ready = False
        self._study = state.study
        self.setup = SetupPanel(state)
        self.results = ResultsView(state)
        self.load_scores = button("Load scores…", self._ask_scores, "file")
        self.empty = EmptyState(
            "chart-line",
            "Measure recognition",
            "Drop a database's folder here, or name a gallery and its probes, then run.\n"
            "You get the CMC, ROC and DET curves, results by pose and expression, and a report.",
            button("Choose a database…", self._ask_database, "folder-open"),
            self.load_scores,
            button("Try it on the demo", state.open_demo, "play"),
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
        self.cancel_button = button(
            "Cancel", state.study.cancel, tip="What is done so far stays cached"
        )
        action(self, "Run the evaluation", self.run, "Ctrl+R")
        footer = column(
            self.task, self.bar, self.run_button, self.cancel_button, margins=(14, 0, 14, 12)
        )
        panel = frame(column(self.setup, footer, spacing=0), "panel")
        panel.setFixedWidth(PANEL_WIDTH)
        self.setLayout(row(panel, self.pages, spacing=0))
        self.setAcceptDrops(True)

        self.setup.changed.connect(self._set_up)
        state.gallery.switched.connect(self._note_gallery)
        self._study.changed.connect(self._set_up)
        self._study.closed.connect(self.results.forget)
        self._study.finished.connect(self._show_study)
        self._study.progressed.connect(self._show_progress)
        self._refresh()

    def pictures(self) -> dict[str, QWidget]:
        return {"Workspace": self} | ({"Plot": self.results.figure} if self.results.study else {})

    def run(self) -> None:
        if self.setup.is_ready:
            self.task.setText("Starting…")
            self.bar.setValue(0)
            self._study.run(self.setup.experiment, self.setup.chosen)

    def showEvent(self, event: QShowEvent) -> None:
        self._take_offer()
        self._set_up()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if len(urls) == 1 and urls[0].isLocalFile() and Path(urls[0].toLocalFile()).is_dir():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.setup.open_database(Path(event.mimeData().urls()[0].toLocalFile()))

    def _ask_database(self) -> None:
        if folder := dialogs.ask_folder("Choose a database"):
            self.setup.open_database(folder)

    def _ask_scores(self) -> None:
        for path in dialogs.ask_files("Load scores", SCORE_FILES):
            self.setup.open_scores(path)
            self.run()

    def _note_gallery(self) -> None:
        self._offer_due = True
        if self.isVisible():
            self._take_offer()

    def _take_offer(self) -> None:
        """Start from the window's gallery, unless the user chose another. The demo runs itself."""
        roster, choice = self._state.gallery.roster, self._state.gallery.probes
        gallery, probes = roster.path if roster else None, choice.path if choice else None
        is_due, self._offer_due = self._offer_due, False
        if not is_due or gallery is None or self._study.came_with(gallery):
            return
        chosen = self.setup.probes.path or self.setup.database.path or self.setup.score_file.path
        is_demo = probes is not None and is_synthetic(probes)
        if chosen is None or is_synthetic(chosen) or (is_demo and not self.results.study):
            self.setup.offer(gallery, probes)
            for name in DEMO_MATCHERS if is_demo else ():
                self.setup.variants[name].setChecked(True)
            self._run_when_ready = is_demo
            self._set_up()

    def _set_up(self) -> None:
        is_due = self._study.is_due and self.isVisible() and self.setup.is_ready
        if is_due or (self._run_when_ready and self.setup.experiment is not None):
            self._run_when_ready = False
            self.run()
        self._refresh()

    def _show_progress(self, progress: Progress) -> None:
        self.task.setText(str(progress))
        self.bar.setMaximum(progress.total)
        self.bar.setValue(progress.done)

    def _show_study(self) -> None:
        if (study := self._study.study) is None:
            self.results.forget()
            self.empty.title.setText("The results are gone, since a scan was removed")
            return
        self.pages.setCurrentWidget(self.results)  # first, so that its columns fit its width
        self.results.show_study(study)
        if study.refused:
            self._state.notify(study.notes[0], Status.WARNING)

    def _refresh(self) -> None:
        running = self._study.is_running
        for widget in (self.task, self.bar, self.cancel_button):
            widget.setHidden(not running)
        self.run_button.setHidden(running)
        if self.results.study is None:
            self.pages.setCurrentWidget(self.waiting if running else self.empty)
        self.results.mark_outdated(self._study.outdated_by)
        self.run_button.setEnabled(self.setup.is_ready)
