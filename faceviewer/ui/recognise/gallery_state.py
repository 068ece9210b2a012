"""The one gallery that the window searches."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceviewer.ui.gallery_watch import GalleryWatch
from faceviewer.ui.jobs import Job
from faceviewer.ui.recognise.sources import Roster, Source, read_roster
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.gallery import OpenGallery

LIST, OPEN, VOTERS, WATCH = "gallery: list", "gallery", "gallery: voters", "gallery: watch"
VOTING_MATCHERS = ("ssd", "ssd-fixed")
MOST_VOTING_SCANS = 500  # beyond this, training KFA only for a second opinion takes too long
SETTLE_S = 0.4


class GalleryState(QObject):
    """Get it with `bench.shared(GalleryState)`.

    Attributes
    ----------
    roster
        Who is enrolled. It is known long before `gallery` is ready to search.
    voters
        The same gallery under the paper's matcher, for its classifiers' votes.
    trouble, voters_trouble : str
        Why that part is missing; empty while it is on its way or was not asked for.
    """

    listed = Signal()  # `roster` was replaced
    changed = Signal()  # `gallery`, `probes` or `trouble`
    voters_changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._jobs = bench, bench.jobs
        self.source: Source | None = None
        self.probes: Source | None = None
        self.roster: Roster | None = None
        self.gallery: OpenGallery | None = None
        self.voters: OpenGallery | None = None
        self.trouble = self.voters_trouble = ""
        self._watch = GalleryWatch(bench, WATCH)
        self._watch.changed.connect(lambda: self.reload())
        bench.gallery_requested.connect(self._take_request)
        bench.document.settings_changed.connect(self._open)
        bench.document.corrections_saved.connect(self._note_correction)
        self._take_request()

    @property
    def is_synthetic(self) -> bool:
        return self.source is not None and self._bench.is_synthetic(self.source.path)

    @property
    def is_stand_in(self) -> bool:
        """Whether a scan of the user's own is being searched for among the demo's people."""
        current = self._bench.document.current
        return bool(self.is_synthetic and current and not self._bench.is_synthetic(current.path))

    @property
    def is_loading(self) -> bool:
        return self._jobs.is_running(LIST) or self._jobs.is_running(OPEN)

    def load(self, source: Source, probes: Source | None = None, delay_s: float = 0) -> None:
        """Use another gallery. If it cannot be listed, the one in use stays."""

        def work(job: Job) -> Roster:
            job.cancelled.wait(delay_s)
            return read_roster(source)

        def adopt(roster: Roster) -> None:
            self.source, self.probes, self.roster = source, probes, roster
            self._watch.watch(roster.file, (s.entry for own in roster.people.values() for s in own))
            self._share()
            if roster.file:
                self._bench.preferences.set("gallery", str(source.path.absolute()))
            self._open()
            self.listed.emit()

        def refuse(message: str) -> None:
            self._bench.report_error(message)
            if source is self.source:
                self.trouble = message
            self.changed.emit()

        self._jobs.submit(LIST, work, adopt, on_error=refuse)
        self.changed.emit()

    def reload(self, delay_s: float = 0) -> None:
        """Read the gallery again. Until then, nobody is searched for in the old one."""
        if self.source:
            self._forget()
            self.load(self.source, self.probes, delay_s)

    def expect_change(self) -> None:
        """The window is about to change the file, and will `reload` when it has finished."""
        self._watch.watch(None)

    def set_probes(self, probes: Source) -> None:
        self.probes = probes
        self._share()
        self.changed.emit()

    def _share(self) -> None:
        """Tell the other workspaces which gallery is in use."""
        if self.source and self._paths() != self._requested():
            self._bench.request_gallery(self.source.path, self._paths()[1])

    def _paths(self) -> list[Path | None]:
        return [source.path if source else None for source in (self.source, self.probes)]

    def _requested(self) -> list[Path | None]:
        return [self._bench.gallery_source, self._bench.probe_source]

    def _take_request(self) -> None:
        gallery, probes = self._requested()
        if gallery and self._paths() != [gallery, probes]:
            self.load(Source(gallery), Source(probes) if probes else None)

    def _note_correction(self, path: Path) -> None:
        if self.roster and path in self.roster.files:
            self._open(SETTLE_S)

    def _forget(self) -> None:
        for lane in (OPEN, VOTERS):
            self._jobs.cancel(lane)
        self.gallery = self.voters = None
        self.trouble = self.voters_trouble = ""

    def _open(self, delay_s: float = 0) -> None:
        roster, settings = self.roster, self._bench.document.settings
        if roster is None:
            return
        self._forget()

        def work(job: Job) -> OpenGallery:
            from faceviewer.gallery import open_gallery

            job.cancelled.wait(delay_s)
            return open_gallery(roster.scans, settings, job.batch())

        self._jobs.submit(
            OPEN,
            work,
            self._accept,
            title="Reading the gallery",
            on_error=self._fail,
            on_cancel=lambda: self._fail("Reading the gallery was cancelled."),
        )
        self.changed.emit()

    def _accept(self, gallery: OpenGallery) -> None:
        self.gallery = gallery
        self.changed.emit()
        self._find_voters(gallery)

    def _fail(self, message: str) -> None:
        self.trouble = message
        self.changed.emit()

    def _find_voters(self, gallery: OpenGallery) -> None:
        roster, settings = self.roster, replace(gallery.settings, matcher=VOTING_MATCHERS[0])
        assert roster is not None

        def work(job: Job) -> OpenGallery:
            from faceviewer.gallery import open_gallery

            return open_gallery(roster.scans, settings, replace(job.batch(), workers=1))

        def finish(voters: OpenGallery | None, trouble: str = "") -> None:
            self.voters, self.voters_trouble = voters, trouble
            self.voters_changed.emit()

        if gallery.settings.matcher in VOTING_MATCHERS:
            finish(gallery)
        elif len(gallery.entries) > MOST_VOTING_SCANS:
            finish(None, "On a gallery this large, choose the ssd matcher to see its votes.")
        else:
            self._jobs.submit(VOTERS, work, finish, on_error=lambda why: finish(None, why))
