"""Keeps the open scan matched against the gallery."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceviewer.ui.jobs import Job
from faceviewer.ui.recognise.finding import Finding, find
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.workbench import Workbench

SEARCH, VOTE = "search", "search: vote"
SETTLE_S = 0.15  # a slider's steps come faster than this


class SearchState(QObject):
    """Get it with `bench.shared(SearchState)`.

    Attributes
    ----------
    finding : Finding or None
        Always of the open scan and the gallery in use. A correction withdraws it.
    vote : Finding or None
        The same search by the paper's classifiers. It comes later.
    chosen : int
        The place among the candidates of the one to compare with.
    """

    changed = Signal()
    voted = Signal()
    chose = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._document, self._jobs = bench.document, bench.jobs
        self._state = bench.shared(GalleryState)
        self.finding: Finding | None = None
        self.vote: Finding | None = None
        self.trouble = ""
        self.chosen = 0
        self._lane = SEARCH
        self._searched: Path | None = None
        self._document.opened.connect(lambda: self._accept(None))
        self._document.changed.connect(self._search)
        self._state.changed.connect(self._follow_gallery)
        self._state.voters_changed.connect(self._take_vote)
        self._search()

    def choose(self, rank: int) -> None:
        self.chosen = rank
        self.chose.emit()

    def _follow_gallery(self) -> None:
        if self.finding is None or self.finding.gallery is not self._state.gallery:
            self._search()

    def _search(self) -> None:
        gallery, current = self._state.gallery, self._document.current
        self._jobs.cancel(self._lane)
        self._accept(None)
        if gallery is None or current is None or current.analysis.settings != gallery.settings:
            return
        delay_s = SETTLE_S if current.path == self._searched else 0
        self._searched = current.path
        # A search cannot be interrupted, and a slow matcher's must not hold up the next one's.
        self._lane = f"{SEARCH}: {gallery.settings.matcher}"

        def work(job: Job) -> Finding:
            job.cancelled.wait(delay_s)
            job.check()
            return find(gallery, current.analysis, current.key)

        self._jobs.submit(
            self._lane,
            work,
            self._accept,
            title="Searching the gallery",
            on_error=lambda why: self._accept(None, why),
            on_cancel=lambda: self._accept(None, "The search was cancelled."),
        )

    def _accept(self, finding: Finding | None, trouble: str = "") -> None:
        self.finding, self.trouble, self.vote, self.chosen = finding, trouble, None, 0
        self._jobs.cancel(VOTE)
        self.changed.emit()
        self._take_vote()

    def _take_vote(self) -> None:
        finding, voters = self.finding, self._state.voters
        if finding and voters is finding.gallery:
            self.vote = finding
        elif finding and finding.face and voters:
            self._jobs.submit(VOTE, lambda _: find(voters, finding.analysis), self._accept_vote)
        self.voted.emit()

    def _accept_vote(self, vote: Finding) -> None:
        self.vote = vote
        self.voted.emit()
