"""The set of probes: going through it, and how well the gallery does on it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.errors import FaceviewerError
from faceviewer.ui.jobs import Job
from faceviewer.ui.recognise.gallery_state import MOST_VOTING_SCANS, SETTLE_S, GalleryState
from faceviewer.ui.recognise.sources import Source, read_roster
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.evaluation.results import Evaluation
    from faceviewer.gallery import OpenGallery

MEASURE, RIVAL = "probes", "probes: rival"


@dataclass(frozen=True, eq=False)
class Accuracy:
    """A CMC over the `tried` scans of enrolled people, failed ones too, of which `first` led.

    Of those, `named` got the right name and `misnamed` a wrong one.
    """

    cmc: np.ndarray
    tried: int
    first: int
    named: int
    misnamed: int
    strangers: int
    strangers_named: int

    @classmethod
    def of(cls, run: Evaluation) -> Accuracy:
        counts = run.counts
        if not counts["member_probes"]:
            raise FaceviewerError("No probe is of a person in the gallery. Check their names.")
        is_wrong = run.is_named & ~run.is_named_rightly
        return cls(
            cmc=run.cmc,
            tried=counts["member_probes"],
            first=counts["rank1_hits"],
            named=int(run.is_named_rightly[run.is_member].sum()),
            misnamed=int(is_wrong[run.is_member].sum()),
            strangers=counts["stranger_probes"],
            strangers_named=int(is_wrong[~run.is_member].sum()),
        )


class ProbeState(QObject):
    """Get it with `bench.shared(ProbeState)`.

    Attributes
    ----------
    accuracy, rival : Accuracy or None
        Of the matcher in use, and of the paper's where that is another and the sets are small.
    trouble : str
        Why there is no `accuracy`; empty while it is on its way or was not asked for.
    """

    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._document, self._jobs = bench.document, bench.jobs
        self._state = bench.shared(GalleryState)
        self.files: tuple[Path, ...] = ()
        self.accuracy: Accuracy | None = None
        self.rival: Accuracy | None = None
        self.trouble = ""
        self._gallery: OpenGallery | None = None
        self._source: Source | None = None
        self._asked_for: Path | None = None
        self._state.changed.connect(self._follow)
        self._state.voters_changed.connect(self._measure_rival)
        self._document.opened.connect(self._note_scan)
        self._document.corrections_saved.connect(self._note_correction)
        self._note_scan()
        self._follow()

    @property
    def is_coming(self) -> bool:
        return bool(self._source and not (self.accuracy or self.trouble or self._state.trouble))

    def step(self, by: int) -> None:
        """Open the probe `by` places on, or else the first. An unreadable one can be passed."""
        if files := self.files:
            place = files.index(self._asked_for) + by if self._asked_for in files else 0
            self._asked_for = files[place % len(files)]
            self._document.open(self._asked_for)

    def _note_scan(self) -> None:
        self._asked_for = self._document.current.path if self._document.current else None

    def _note_correction(self, path: Path) -> None:
        if path in self.files:
            self._measure(SETTLE_S)

    def _follow(self) -> None:
        state = self._state
        if state.probes != self._source:
            self.files = ()
        elif state.gallery is self._gallery:
            return
        self._gallery, self._source = state.gallery, state.probes
        self._measure()

    def _measure(self, delay_s: float = 0) -> None:
        roster, gallery, source = self._state.roster, self._gallery, self._source
        self._jobs.cancel(MEASURE)
        self._finish(None)
        if not (roster and gallery and source):
            return

        def work(job: Job) -> Accuracy:
            from faceviewer.evaluation import evaluate

            job.cancelled.wait(delay_s)
            probes = read_roster(source)
            job.post(self._list, probes.files)
            return Accuracy.of(evaluate(roster.scans, probes.scans, gallery.settings, job.batch()))

        self._jobs.submit(
            MEASURE,
            work,
            self._finish,
            title="Matching the probes",
            on_error=lambda why: self._finish(None, why),
            on_cancel=lambda: self._finish(None, "Matching the probes was cancelled."),
        )

    def _list(self, files: tuple[Path, ...]) -> None:
        self.files = files
        if self._document.current is None and not self._jobs.is_running("open"):
            self.step(1)
        self.changed.emit()

    def _finish(self, accuracy: Accuracy | None, trouble: str = "") -> None:
        self.accuracy, self.rival, self.trouble = accuracy, None, trouble
        self._measure_rival()
        self.changed.emit()

    def _measure_rival(self) -> None:
        roster, voters, source = self._state.roster, self._state.voters, self._source
        self._jobs.cancel(RIVAL)
        is_wanted = self.accuracy and voters is not self._gallery
        if not (is_wanted and roster and voters and source) or len(self.files) > MOST_VOTING_SCANS:
            return

        def work(job: Job) -> Accuracy:
            from faceviewer.evaluation import evaluate

            probes, batch = read_roster(source), replace(job.batch(), workers=1)
            return Accuracy.of(evaluate(roster.scans, probes.scans, voters.settings, batch))

        self._jobs.submit(RIVAL, work, self._keep_rival, on_error=lambda _: self._keep_rival(None))

    def _keep_rival(self, rival: Accuracy | None) -> None:
        self.rival = rival
        self.changed.emit()
