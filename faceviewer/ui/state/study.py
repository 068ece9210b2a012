"""The study that the user has run, and whether it is still true."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceviewer.core.project import StudySetup
from faceviewer.core.settings import Settings
from faceviewer.pipeline.progress import Progress
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery_watch import GalleryWatch
from faceviewer.ui.state.jobs import Job, Jobs

if TYPE_CHECKING:
    from faceviewer.evaluation.pages import Page
    from faceviewer.evaluation.protocols import Experiment
    from faceviewer.evaluation.study import Study

LANE = "evaluate"


class StudyState(QObject):
    """A study is run on request, since it may take an hour. A change only marks it as outdated.

    Attributes
    ----------
    is_due : bool
        The setup was restored from work that had results, so it runs once it is on show.
    """

    changed = Signal()
    setup_changed = Signal()
    threshold_moved = Signal()
    finished = Signal()
    closed = Signal()
    progressed = Signal(Progress)

    def __init__(self, jobs: Jobs, document: Document) -> None:
        super().__init__(jobs)
        self._jobs, self._document = jobs, document
        self.setup = StudySetup()
        self.is_due = False
        self._beside: Path | None = None
        self._ran: StudySetup | None = None
        self.study: Study | None = None
        self.pages: dict[str, dict[str, Page]] = {}
        self._ran_with: list[Settings] = []
        self._files: set[Path] = set()
        self._revisions, self._is_gallery_changed = Counter[Path](), False
        self.watch = GalleryWatch(jobs, f"{LANE}: watch")
        self.watch.changed.connect(self._note_change)
        document.settings_changed.connect(self.changed)
        document.saved.connect(self.changed)

    @property
    def is_running(self) -> bool:
        return self._jobs.is_running(LANE)

    @property
    def outdated_by(self) -> str:
        settings = self._document.settings
        if self.study and self.study.source:
            return ""
        if not any(replace(s, matcher=settings.matcher) == settings for s in self._ran_with):
            return "the settings have changed"
        if not self._files.isdisjoint(self._document.revisions - self._revisions):
            return "a scan's corrections have changed"
        return "the gallery has changed" * self._is_gallery_changed

    @property
    def is_wanted(self) -> bool:
        """Whether the results of this very setup are on show, or on their way."""
        is_on_show = self.is_running or (self.study is not None and not self.outdated_by)
        return self.is_due or (is_on_show and self._ran == self.setup)

    def restore(self, setup: StudySetup, is_due: bool, beside: Path | None) -> None:
        self.set_up(setup)
        self.is_due, self._beside = is_due, beside if setup.source else None
        self.changed.emit()

    def came_with(self, gallery: Path) -> bool:
        """Tell, once, that a gallery was restored with the setup, and so is no new choice."""
        beside, self._beside = self._beside, None
        return gallery == beside

    def set_up(self, setup: StudySetup) -> None:
        if setup != self.setup:
            self.setup, self.is_due = setup, False
            self.setup_changed.emit()

    def run(self, experiment: Experiment | None, setup: StudySetup) -> None:
        self._ran, self.is_due = self.setup, False
        self._document.save()  # so that the latest corrections count
        settings, revisions = self._document.settings, self._document.revisions.copy()

        def work(job: Job) -> tuple[Study, dict[str, dict[str, Page]], set[Path]]:
            from faceviewer.evaluation.pages import pages_of
            from faceviewer.evaluation.projects import carry_out

            report = partial(job.post, self.progressed.emit)
            study = carry_out(setup, experiment, settings, replace(job.batch(), progress=report))
            return study, pages_of(study), {path.absolute() for path in study.experiment.inputs}

        def accept(outcome: tuple[Study, dict[str, dict[str, Page]], set[Path]]) -> None:
            self.study, self.pages, self._files = outcome
            self._ran_with = [
                settings,
                *(run.settings for run in (*self.study.matchers, *self.study.swept)),
            ]
            self._revisions, self._is_gallery_changed = revisions, False
            self._watch_gallery(self.study)
            self.finished.emit()
            self.changed.emit()

        def fail(message: str) -> None:
            self._jobs.failed.emit(message)
            self.changed.emit()

        self._jobs.submit(
            LANE, work, accept, title="Evaluating", on_error=fail, on_cancel=self.changed.emit
        )
        self.changed.emit()

    def move_threshold(self, label: str, threshold: float) -> None:
        """Try a threshold on one variant. The report follows it; the settings never do."""
        from faceviewer.evaluation.operating_point import apply_threshold
        from faceviewer.evaluation.pages import page_at

        page = self.pages["distances"][label]
        assert self.study and page.point and page.chart
        point = apply_threshold(page.point.evaluation, threshold)
        self.pages["distances"][label] = page_at(point, page.chart)
        self.study = replace(self.study, operating_point=point)
        self.threshold_moved.emit()

    def cancel(self) -> None:
        self._jobs.cancel(LANE)

    def close(self) -> None:
        self.cancel()
        self.watch.watch(None)
        self.study, self.pages = None, {}
        self.closed.emit()

    def _note_change(self, is_erased: bool) -> None:
        self._is_gallery_changed = True
        if is_erased:  # the results would go on showing that person's name
            self.study, self.pages = None, {}
            self.finished.emit()
        elif self.study:
            self._watch_gallery(self.study, removals_only=True)
        self.changed.emit()

    def _watch_gallery(self, study: Study, removals_only: bool = False) -> None:
        gallery = study.experiment.gallery
        file = gallery if isinstance(gallery, Path) else None
        self.watch.watch(file, study.matchers[0].gallery, removals_only)
