"""The study that the user has run, and whether it is still true."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.registry import names_code
from faceviewer.core.settings import Settings
from faceviewer.evaluation.loading import load_scores
from faceviewer.evaluation.operating_point import apply_threshold
from faceviewer.evaluation.pages import Page, page_at, pages_of
from faceviewer.evaluation.protocols import TWO_SETS, Experiment
from faceviewer.evaluation.study import Study, run_study, variants_of
from faceviewer.evaluation.sweep import Sweep, plan_sweep
from faceviewer.pipeline.progress import Batch, Progress
from faceviewer.storage.settings_file import load_settings
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery_watch import GalleryWatch
from faceviewer.ui.state.jobs import Job, Jobs

LANE = "evaluate"


@dataclass(frozen=True)
class StudySetup:
    """What the user has asked to evaluate, as paths and plain values.

    Attributes
    ----------
    protocol : str
        Also decides which paths count: `gallery` and `probes`, `database`, or `score_file`.
    variants : tuple of str or None
        The ticked matchers and presets; None for the matcher in use. The window runs only those
        that it offers, so a name here never causes an import.
    sweep_setting, sweep_values : str
        A setting's name, or nothing; and its values, as they were typed.
    score_kind : str
        "distance", "similarity", or nothing if the file is to tell.
    """

    protocol: str = TWO_SETS
    gallery: Path | None = None
    probes: Path | None = None
    database: Path | None = None
    manifest: Path | None = None
    training: Path | None = None
    score_file: Path | None = None
    score_kind: str = ""
    variants: tuple[str, ...] | None = None
    settings_files: tuple[Path, ...] = ()
    sweep_setting: str = ""
    sweep_values: str = ""
    parts: bool = False
    baseline: bool = False
    corrections: bool = True

    @property
    def sweep(self) -> Sweep | None:
        """Raises `FaceviewerError` if it is faulty, or names code, as a project file never may."""
        if not self.sweep_setting:
            return None
        sweep = plan_sweep(self.sweep_setting, self.sweep_values)
        if any(map(names_code, sweep.words)):
            raise FaceviewerError("The window never runs code by name. Install it as a plug-in.")
        return sweep

    def carried_out(self, experiment: Experiment | None, settings: Settings, batch: Batch) -> Study:
        """Evaluate the scans of `experiment`; without one, the file of scores."""
        if experiment is None:
            assert self.score_file is not None
            return load_scores(self.score_file, self.score_kind, batch, manifest=self.manifest)
        variants = variants_of(self.variants or (), settings)
        for path in self.settings_files:
            variants[str(path) if path.name in variants else path.name] = load_settings(
                path, settings
            )
        batch = replace(batch, corrections=self.corrections)
        return run_study(
            experiment, variants, batch, parts=self.parts, baseline=self.baseline, sweep=self.sweep
        )


class StudyState(QObject):
    """A study is run on request, since it may take an hour. A change only marks it as outdated."""

    changed = Signal()
    setup_changed = Signal()
    threshold_moved = Signal()
    finished = Signal()
    progressed = Signal(Progress)

    def __init__(self, jobs: Jobs, document: Document) -> None:
        super().__init__(jobs)
        self._jobs, self._document = jobs, document
        self.setup = StudySetup()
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

    def set_up(self, setup: StudySetup) -> None:
        if setup != self.setup:
            self.setup = setup
            self.setup_changed.emit()

    def run(self, experiment: Experiment | None, setup: StudySetup) -> None:
        self._document.save()  # so that the latest corrections count
        settings, revisions = self._document.settings, self._document.revisions.copy()

        def work(job: Job) -> tuple[Study, dict[str, dict[str, Page]], set[Path]]:
            report = partial(job.post, self.progressed.emit)
            study = setup.carried_out(experiment, settings, replace(job.batch(), progress=report))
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
        self.changed.emit()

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
