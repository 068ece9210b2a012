"""The one gallery in use, its probes, and what it makes of them and of the open scan."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.core.project import Review
from faceviewer.datasets.labels import Grouping
from faceviewer.evaluation.results import Evaluation
from faceviewer.evaluation.study import evaluate
from faceviewer.gallery.search import OpenGallery, Search, open_gallery
from faceviewer.ui.state.derived import Derived, Plan, Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery_watch import GalleryWatch
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.state.roster import Roster

LIST = "gallery: list"
VOTING_MATCHERS = ("ssd", "ssd-fixed")
MAX_VOTING_SCANS = 500  # beyond this, training KFA only for a second opinion takes too long
SAVING_S, SLIDING_S = 0.4, 0.15  # a drag's saves, and a slider's steps, come faster than these


class FolderChoice(NamedTuple):
    """A gallery file or a folder. `grouping` is the folder's, once the user has reviewed it."""

    path: Path
    grouping: Grouping | None = None
    review: Review = ()

    @classmethod
    def under(cls, path: Path, review: Review) -> FolderChoice:
        """Choose it with its part of a review that a project kept."""
        return cls(path, None, tuple(each for each in review if each.scan.is_relative_to(path)))


class GalleryState(QObject):
    """The user chooses the `roster` and the `probes`; all else is derived from them.

    Attributes
    ----------
    roster : Roster or None
        Who is enrolled. It is known long before the gallery is ready to search.
    opened, search, accuracy : Derived
        The gallery under the settings in force; its answer for the open scan; and for the probes.
    voters, vote, rival : Derived
        The same three under the paper's matcher, for its classifiers' votes.
    """

    listed = Signal()  # `roster` was replaced
    switched = Signal()  # by that of another file or folder, or the probes were
    changed = Signal()  # `opened`, `trouble` or `is_loading`
    voted = Signal()  # anything that the votes depend on
    tested = Signal()  # anything about the probes
    chose = Signal()

    def __init__(
        self, recomputer: Recomputer, document: Document, preferences: Preferences
    ) -> None:
        super().__init__(recomputer)
        self._jobs, self._sync = recomputer.jobs, recomputer.sync
        self._document, self._preferences = document, preferences
        self.roster: Roster | None = None
        self.probes: FolderChoice | None = None
        self._source: FolderChoice | None = None
        self._choice: tuple[Search | None, int] = None, 0
        self._asked_for: Path | None = None
        self._previous: OpenGallery | None = None  # spares a reload the reading of templates
        self._refusal, self._is_outdated, self._is_on_show = "", False, False
        self.opened = Derived(
            recomputer, self._plan_gallery, "Reading the gallery", has_error_view=True
        )
        self.search = Derived(
            recomputer, self._plan_search, "Searching the gallery", has_error_view=True
        )
        self.voters = Derived(recomputer, self._plan_voters, has_error_view=True)
        self.vote = Derived(recomputer, self._plan_vote)
        self._probe_roster = Derived(recomputer, self._plan_probes, has_error_view=True)
        self.accuracy = Derived(
            recomputer, self._plan_accuracy, "Matching the probes", has_error_view=True
        )
        self.rival = Derived(recomputer, self._plan_rival, has_error_view=True)
        self.watch = GalleryWatch(self._jobs, "gallery: watch")
        self.watch.changed.connect(lambda: self.reload())
        self.opened.changed.connect(self._drop_previous)
        self.opened.changed.connect(self.changed)
        for votes in (self.search, self.voters, self.vote):
            votes.changed.connect(self.voted)
        for tests in (self.opened, self._probe_roster, self.accuracy, self.rival):
            tests.changed.connect(self.tested)
        self._probe_roster.changed.connect(self._open_first_probe)
        document.opened.connect(self._note_scan)

    @property
    def is_synthetic(self) -> bool:
        return self.roster is not None and is_synthetic(self.roster.path)

    @property
    def is_stand_in(self) -> bool:
        """Whether a scan of the user's own is being searched for among the demo's people."""
        current = self._document.current
        return bool(self.is_synthetic and current and not current.is_synthetic)

    @property
    def is_loading(self) -> bool:
        return self._jobs.is_running(LIST) or self.opened.is_running

    @property
    def is_testing(self) -> bool:
        return bool(self.probes and not (self.accuracy.value or self.probe_trouble or self.trouble))

    @property
    def trouble(self) -> str:
        return self._refusal or self.opened.error

    @property
    def probe_trouble(self) -> str:
        return self._probe_roster.error or self.accuracy.error

    @property
    def probe_files(self) -> dict[Path, None]:
        return self._probe_roster.value.files if self._probe_roster.value else {}

    @property
    def review(self) -> Review:
        """What the user changed in the grouping of the gallery and of the probes."""
        parts = self.roster, self._probe_roster.value or self.probes
        return tuple(change for part in parts if part for change in part.review)

    @property
    def chosen(self) -> int:
        """The place among the candidates of the one to compare with."""
        return self._choice[1] if self._choice[0] is self.search.value else 0

    def choose(self, rank: int) -> None:
        self._choice = self.search.value, rank
        self._sync(self.chose)

    def start_searching(self) -> None:
        """Until a workspace shows its answers, the gallery is only listed."""
        self._is_on_show = True
        self._sync()

    def open(self, path: Path, probes: Path | None = None) -> None:
        self.load(FolderChoice(path), FolderChoice(probes) if probes else None)

    def load(
        self, source: FolderChoice, probes: FolderChoice | None = None, delay_s: float = 0
    ) -> None:
        """Use another gallery. If it cannot be listed, the one in use stays."""

        def work(job: Job) -> Roster:
            job.pause(delay_s)
            return Roster.of(*source)

        def adopt(roster: Roster) -> None:
            news = [self.switched] * ((source, probes) != (self._source, self.probes))
            self._source, self.probes, self.roster = source, probes, roster
            self._refusal, self._is_outdated = "", False
            self.watch.watch(roster.path if roster.file else None, roster.members)
            if roster.file:
                self._preferences.set("gallery", str(source.path.absolute()))
            self._sync(self.changed, self.listed, *news)

        def refuse(message: str) -> None:
            self._jobs.failed.emit(message)
            self._refusal, self._previous = message if self._is_outdated else "", None
            self._sync(self.changed, self.tested)

        self._jobs.submit(LIST, work, adopt, on_error=refuse)
        self._sync(self.changed)

    def close(self) -> None:
        self._jobs.cancel(LIST)
        self._source = self.probes = self.roster = self._previous = None
        self._refusal, self._is_outdated = "", False
        self.watch.watch(None)
        self._sync(self.changed, self.listed, self.switched)

    def reload(self, delay_s: float = 0) -> None:
        """Read the gallery again. Until then, nobody is searched for in the old one."""
        if self._source:
            self._is_outdated, self._previous = True, self.opened.value or self._previous
            self.load(self._source, self.probes, delay_s)

    def set_probes(self, probes: FolderChoice) -> None:
        self.probes = probes
        self._sync(self.switched)

    def step_probe(self, by: int) -> None:
        """Open the probe `by` places on, or else the first. An unreadable one can be passed."""
        if files := list(self.probe_files):
            place = files.index(self._asked_for) + by if self._asked_for in files else 0
            self._asked_for = files[place % len(files)]
            self._document.open(self._asked_for)

    def _drop_previous(self) -> None:
        if self.opened.value or self.opened.error:
            self._previous = None

    def _note_scan(self) -> None:
        self._asked_for = self._document.current.path if self._document.current else None
        self._choice = None, 0

    def _open_first_probe(self) -> None:
        is_busy = self._document.is_live or self._jobs.is_running("open")
        if self._document.current is None and not is_busy:
            self.step_probe(1)

    def _plan_gallery(self) -> Plan[OpenGallery]:
        roster, settings = self.roster, self._document.settings
        if roster is None or self._is_outdated or not self._is_on_show:
            return None
        revision, previous = self._document.revision_of(roster.files), self._previous

        def work(job: Job) -> OpenGallery:
            job.pause(SAVING_S * bool(revision))
            return open_gallery(roster.scans, settings, job.batch(), previous=previous)

        return (roster, settings, revision), work

    def _plan_search(self) -> Plan[Search]:
        gallery, current = self.opened.value, self._document.current
        if not (gallery and current) or current.analysis.settings != gallery.settings:
            return None
        is_edited = current is not self._document.loaded

        def work(job: Job) -> Search:
            job.pause(SLIDING_S * is_edited)
            return gallery.search(current.analysis)

        return (gallery, current), work

    def _plan_voters(self) -> Plan[OpenGallery]:
        roster, gallery = self.roster, self.opened.value
        if not (roster and gallery):
            return None

        def work(job: Job) -> OpenGallery:
            if gallery.settings.matcher in VOTING_MATCHERS:
                return gallery
            if len(gallery.entries) > MAX_VOTING_SCANS:
                raise FaceviewerError(
                    "On a gallery this large, choose the ssd matcher to see its votes."
                )
            settings = replace(gallery.settings, matcher=VOTING_MATCHERS[0])
            return open_gallery(roster.scans, settings, replace(job.batch(), workers=1))

        return (gallery,), work

    def _plan_vote(self) -> Plan[Search]:
        voters, found = self.voters.value, self.search.value
        if not (voters and found and found.face and (analysis := found.analysis)):
            return None
        inputs = voters, analysis
        return inputs, lambda _: found if voters is found.gallery else voters.search(analysis)

    def _plan_probes(self) -> Plan[Roster]:
        if not (self._is_on_show and (probes := self.probes)):
            return None
        return (self.roster, probes), lambda _: Roster.of(*probes)

    def _plan_accuracy(self) -> Plan[Evaluation]:
        return self._plan_test(self.opened.value, None)

    def _plan_rival(self) -> Plan[Evaluation]:
        is_wanted = self.accuracy.value and len(self.probe_files) <= MAX_VOTING_SCANS
        is_other = self.voters.value is not self.opened.value
        return self._plan_test(self.voters.value, 1) if is_wanted and is_other else None

    def _plan_test(self, gallery: OpenGallery | None, workers: int | None) -> Plan[Evaluation]:
        roster, probes = self.roster, self._probe_roster.value
        if not (roster and gallery and probes):
            return None
        revision = self._document.revision_of(probes.files)

        def work(job: Job) -> Evaluation:
            job.pause(SAVING_S * bool(revision))
            batch = replace(job.batch(), workers=workers)
            run = evaluate(roster.scans, probes.scans, gallery.settings, batch)
            if not run.counts["member_probes"]:
                raise FaceviewerError("No probe is of a person in the gallery. Check their names.")
            return run

        return (roster, gallery, probes, revision), work
