"""The scans that the browser lists, analysed in the background."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from faceviewer.io import find_scans
from faceviewer.io.labels import UnclearSubjectsError
from faceviewer.problems import Cause, Problem, Status
from faceviewer.settings import Settings
from faceviewer.ui.jobs import Job
from faceviewer.ui.widgets import plain_tip
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.batch.summary import ScanSummary

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
DELIVER_EVERY_S = 0.5
SEVERITY = {Status.FAILED: 0, Status.WARNING: 1, Status.OK: 2}
WAITING = 3


@dataclass(eq=False)
class Entry:
    """One listed scan. `rank` sorts the worst first, and those still waiting last."""

    path: Path
    subject: str
    summary: ScanSummary | None = None
    problem: Problem | None = None
    causes: frozenset[Cause] = frozenset()
    rank: float = 2 * WAITING

    def take(self, summary: ScanSummary) -> None:
        self.summary = summary
        self.problem = min(summary.problems, key=lambda p: SEVERITY[p.severity], default=None)
        self.causes = frozenset(problem.cause for problem in summary.problems)
        self.rank = 2 * SEVERITY[summary.status] + summary.confidence


class ScanList(QAbstractListModel):
    """`entries` holds every scan in order of name; `rows` those on show, filtered and sorted."""

    listed = Signal()  # other scans are listed
    revised = Signal()  # results have arrived
    finished = Signal()  # the last of them has

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self.entries: tuple[Entry, ...] = ()
        self.rows: list[Entry] = []
        self.revision = 0
        self.worst_first, self.cause, self.search = True, "", ""
        self._by_path: dict[Path, Entry] = {}
        self._corrected: set[Path] = set()
        self._analysed_by = _analysis_settings(bench.document.settings)
        bench.browse_requested.connect(self._list)
        bench.document.settings_changed.connect(self._analyse_again)
        bench.document.corrections_saved.connect(self._review)
        if bench.browsed:
            self._list()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            path = self.rows[index.row()].path
            return self._bench.name_of(path, path.name)
        if role == Qt.ItemDataRole.ToolTipRole and not self._bench.names_hidden:
            entry = self.rows[index.row()]
            problems = entry.summary.problems if entry.summary else ()
            lines = [str(entry.path), *(problem.message for problem in problems)]
            if entry.summary:
                lines.append(f"Confidence in the fit: {entry.summary.confidence:.0%}")
            return plain_tip("\n".join(lines))
        return None

    def row_of(self, path: Path) -> int | None:
        entry = self._by_path.get(path)
        return self.rows.index(entry) if entry in self.rows else None

    def __contains__(self, path: Path) -> bool:
        return path in self._by_path

    def cause_counts(self) -> Counter[Cause]:
        return Counter(cause for entry in self.entries for cause in entry.causes)

    def arrange(self) -> None:
        """Apply `cause`, `search` and `worst_first`."""
        rows, words = list(self.entries), self.search.casefold()
        if self.cause:
            rows = [entry for entry in rows if self.cause in entry.causes]
        if words:
            rows = [e for e in rows if words in f"{e.subject} {e.path.name}".casefold()]
        if self.worst_first:
            rows.sort(key=lambda entry: entry.rank)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def analyse(self) -> None:
        """Analyse the scans that have no result yet."""
        paths = [entry.path for entry in self.entries if entry.summary is None]
        self._submit("browse", paths, "Analysing the listed scans")

    def _list(self) -> None:
        sources = self._bench.browsed

        def show(entries: list[Entry]) -> None:
            self._adopt(entries)
            self.listed.emit()

        self._bench.jobs.submit("list", lambda _: _entries(sources), show, title="Listing scans")

    def _adopt(self, entries: list[Entry]) -> None:
        self.entries, self._by_path = tuple(entries), {entry.path: entry for entry in entries}
        self.cause = ""
        self.arrange()
        self.analyse()
        self._announce()

    def _analyse_again(self) -> None:
        wanted = _analysis_settings(self._bench.document.settings)
        if wanted == self._analysed_by:
            return
        self._analysed_by = wanted
        if self.entries and not self._bench.jobs.is_running("list"):
            self._bench.jobs.cancel("review")
            self._adopt([Entry(entry.path, entry.subject) for entry in self.entries])

    def _review(self, path: Path) -> None:
        if path in self._by_path:
            self._corrected.add(path)
            self._submit("review", list(self._corrected))

    def _submit(self, lane: str, paths: Sequence[Path], title: str = "") -> None:
        settings = self._bench.document.settings

        def work(job: Job) -> dict[Path, ScanSummary]:
            from faceviewer.batch import analyse_files

            ready, delivered_at = {}, time.monotonic()
            for result in analyse_files(paths, settings, job.batch()):
                ready[result.path] = result.summary
                if time.monotonic() - delivered_at > DELIVER_EVERY_S:
                    job.post(self._receive, lane, ready)
                    ready, delivered_at = {}, time.monotonic()
            return ready

        def finish(ready: dict[Path, ScanSummary]) -> None:
            self._receive(lane, ready)
            if lane == "review":
                self._corrected.clear()
            else:
                self.finished.emit()

        self._bench.jobs.submit(lane, work, finish, title=title, on_cancel=self.revised.emit)

    def _receive(self, lane: str, summaries: dict[Path, ScanSummary]) -> None:
        for path, summary in summaries.items():
            entry = self._by_path.get(path)
            if entry and (lane == "review" or entry.summary is None):
                entry.take(summary)
        if lane == "browse":
            self.arrange()
        elif self.rows:  # a scan keeps its row while it is being corrected
            self.dataChanged.emit(self.index(0), self.index(len(self.rows) - 1))
        self._announce()

    def _announce(self) -> None:
        self.revision += 1
        self.revised.emit()


def _analysis_settings(settings: Settings) -> object:
    return settings.of_stages("registration", "depth", "features")


def _entries(sources: Sequence[Path]) -> list[Entry]:
    from faceviewer.io.grouping import group_scans

    try:
        grouping = group_scans(sources)
    except UnclearSubjectsError as error:  # scans can be looked at all the same
        grouping = error.guess
    subjects = {scan.path: scan.subject for scan in grouping.scans}
    paths = find_scans(sources) if grouping.notes else subjects  # notes tell of scans left out
    return [Entry(path, subjects.get(path, path.parent.name)) for path in paths]
