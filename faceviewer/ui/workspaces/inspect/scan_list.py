"""The scans that the browser lists, analysed in the background."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from PySide6.QtCore import (
    QModelIndex,
    QPersistentModelIndex,
    QStringListModel,
    Qt,
    Signal,
)

from faceviewer.core.problems import Cause, Status
from faceviewer.core.settings import Settings
from faceviewer.datasets.finding import find_scans
from faceviewer.datasets.grouping import group_scans
from faceviewer.datasets.labels import LabelledScan, UnclearSubjectsError
from faceviewer.pipeline.batch import analyse_files
from faceviewer.pipeline.result import ScanResult
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.widgets.makers import plain_tip

Index = QModelIndex | QPersistentModelIndex
DELIVER_EVERY_S = 0.5
SEVERITY = {Status.FAILED: 0, Status.WARNING: 1, Status.OK: 2}
WAITING = 3


class Listing(list[ScanResult]):
    """A folder's scans as listed once. Listing it again gives another, however alike."""

    __eq__, __ne__ = object.__eq__, object.__ne__

    def __init__(self, scans: Iterable[ScanResult] = ()) -> None:
        super().__init__({scan.path: scan for scan in scans}.values())
        self.numbers = {scan.path: number for number, scan in enumerate(self)}


class Basis(NamedTuple):
    """What a list's results are the results of."""

    listing: Listing
    settings: Settings


def is_waiting(entry: ScanResult) -> bool:
    return not (entry.key or entry.failed)


def rank_of(entry: ScanResult) -> float:
    """Sort the worst first, and those still waiting last."""
    return 2 * (WAITING if is_waiting(entry) else SEVERITY[entry.status]) + entry.confidence


def causes_of(entry: ScanResult) -> set[Cause]:
    return {problem.cause for problem in entry.problems}


class ScanList(QStringListModel):
    """`entries` holds every scan in order of name; `rows` those on show, filtered and sorted.

    The counts are kept up as results arrive, since going over a long list would stall the window.
    The base class only counts the rows, which a view asks of it twice for each row.
    """

    listed = Signal()  # other scans are listed
    revised = Signal()  # results have arrived
    finished = Signal()  # the last of them has

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        self.rows: list[ScanResult] = []
        self.revision = 0
        self.worst_first, self.cause, self.search = True, "", ""
        self._take(Listing())
        self.basis: Basis | None = None
        self._listing = Derived(state.recomputer, self._plan_listing, "Listing scans")
        title = "Analysing the listed scans"
        self.analysis = Derived(state.recomputer, self._plan_analysis, title)
        self._review = Derived(state.recomputer, self._plan_review, follows=True)
        self.analysis.changed.connect(self._follow)
        state.browse_requested.connect(self._listing.retry)

    @property
    def entries(self) -> tuple[ScanResult, ...]:
        return tuple(self._entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEnabled

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            path = self.rows[index.row()].path
            return self._state.name_of(path, path.name)
        if role == Qt.ItemDataRole.ToolTipRole and not self._state.names_hidden:
            entry = self.rows[index.row()]
            lines = [str(entry.path), *(problem.message for problem in entry.problems)]
            if not is_waiting(entry):
                lines.append(f"Confidence in the fit: {entry.confidence:.0%}")
            return plain_tip("\n".join(lines))
        return None

    def row_of(self, path: Path) -> int | None:
        entry = self._entry_of(path) if path in self else None
        return next((number for number, row in enumerate(self.rows) if row is entry), None)

    def __contains__(self, path: Path) -> bool:
        return path in self._numbers

    def arrange(self) -> None:
        """Apply `cause`, `search` and `worst_first`."""
        rows, words = list(self._entries), self.search.casefold()
        if self.worst_first:
            rows = [rows[n] for n in sorted(range(len(rows)), key=self._ranks.__getitem__)]
        if self.cause:
            rows = [entry for entry in rows if self.cause in causes_of(entry)]
        if words:
            rows = [e for e in rows if words in f"{e.subject} {e.path.name}".casefold()]
        self.rows = rows
        self.setStringList([""] * len(rows))

    def _entry_of(self, path: Path) -> ScanResult:
        return self._entries[self._numbers[path]]

    def _take(self, scans: Listing) -> None:
        """Start on scans that are all waiting."""
        self._entries, self._numbers = list(scans), scans.numbers
        self._ranks = [rank_of(scans[0])] * len(scans) if scans else []
        self.cause_counts = Counter[Cause]()
        self.waiting, self.troubled = len(scans), 0

    def _put(self, result: ScanResult) -> None:
        number = self._numbers[result.path]
        for entry, change in ((self._entries[number], -1), (result, 1)):
            self.waiting += change * is_waiting(entry)
            self.troubled += change * (entry.status is not Status.OK)
            self.cause_counts += Counter(dict.fromkeys(causes_of(entry), change))
        self._entries[number], self._ranks[number] = result, rank_of(result)

    def _plan_listing(self) -> Plan[Listing]:
        sources = self._state.browsed
        return ((sources,), lambda _: _listing_of(sources)) if sources else None

    def _plan_analysis(self) -> Plan[bool]:
        """After a cancel, a retry takes up the scans that have no result yet."""
        if (scans := self._listing.value) is None:
            return None
        inputs = Basis(scans, self._settings)

        def work(job: Job) -> bool:
            due = filter(is_waiting, self.entries) if inputs == self.basis else scans
            return self._stream(job, list(due), inputs.settings, corrected=False)

        return inputs, work

    def _plan_review(self) -> Plan[bool]:
        revisions, settings = self._state.document.revisions, self._settings
        due = [self._entry_of(path) for path in revisions if path in self]
        inputs = self.analysis.inputs, self._state.document.revision_of(self._numbers)
        return (
            (inputs, lambda job: self._stream(job, due, settings, corrected=True)) if due else None
        )

    @property
    def _settings(self) -> Settings:
        return _without_matching(self._state.document.settings)

    def _stream(
        self, job: Job, scans: list[ScanResult], settings: Settings, corrected: bool
    ) -> bool:
        ready, delivered_at = [], time.monotonic()
        labels = [LabelledScan(scan.path, scan.subject) for scan in scans]
        for result in analyse_files(labels, settings, job.batch()):
            ready.append(result)
            if time.monotonic() - delivered_at > DELIVER_EVERY_S:
                job.post(self._receive, ready, corrected)
                ready, delivered_at = [], time.monotonic()
        job.post(self._receive, ready, corrected)
        return True

    def _follow(self) -> None:
        scans, inputs = self._listing.value, self.analysis.inputs
        if scans is not None and inputs and inputs != self.basis:
            is_new = not self.basis or scans is not self.basis.listing
            self._take(scans)
            self.basis, self.cause = cast(Basis, inputs), ""
            self.arrange()
            if is_new:
                self.listed.emit()
        elif self.basis and not self._state.browsed:
            self._take(Listing())
            self.basis = None
            self.arrange()
            self.listed.emit()
        self._announce()
        if self.analysis.value:
            self.finished.emit()

    def _receive(self, results: list[ScanResult], corrected: bool) -> None:
        for result in results:
            if result.path in self and (corrected or is_waiting(self._entry_of(result.path))):
                self._put(result)
        if not corrected:
            self.arrange()
        elif self.rows:  # a scan keeps its row while it is being corrected
            self.rows = [self._entry_of(row.path) for row in self.rows]
            self.dataChanged.emit(self.index(0), self.index(len(self.rows) - 1))
        self._announce()

    def _announce(self) -> None:
        self.revision += 1
        self._state.recomputer.sync(self.revised)


@lru_cache(maxsize=1)
def _without_matching(settings: Settings) -> Settings:
    """No analysis depends on the matcher's settings."""
    matching: dict[str, Any] = Settings().of_stages("matching")
    return replace(settings, **matching)


def _listing_of(sources: Sequence[Path]) -> Listing:
    try:
        grouping = group_scans(sources)
    except UnclearSubjectsError as error:  # scans can be looked at all the same
        grouping = error.guess
    subjects = {scan.path: scan.subject for scan in grouping.scans}
    paths = find_scans(sources) if grouping.notes else subjects  # notes tell of scans left out
    return Listing(ScanResult(path, subjects.get(path, path.parent.name)) for path in paths)
