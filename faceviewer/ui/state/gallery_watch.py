"""Notices when a gallery file's people change, whichever program changes them."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery.file import GalleryFile
from faceviewer.ui.state.document import stamp_of
from faceviewer.ui.state.jobs import Jobs

POLL_MS = 400  # file systems' own notices do not cross a network


class GalleryWatch(QObject):
    """`changed` fires once, and says whether any scan was erased."""

    erased = Signal()
    changed = Signal(bool)

    def __init__(self, jobs: Jobs, lane: str) -> None:
        super().__init__(jobs)
        self._jobs, self._lane = jobs, lane
        self._file: Path | None = None
        self._known: set[tuple[int | None, str, str]] = set()
        self._stamp: object = None
        self._removals_only = False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def watch(
        self, file: Path | None, entries: Iterable[LabelledScan] = (), removals_only: bool = False
    ) -> None:
        """Watch a file that should hold these scans; or, given None, nothing."""
        self._jobs.cancel(self._lane)
        self._file, self._stamp, self._removals_only = file, None, removals_only
        self._known = {(e.id, e.key, e.subject) for e in entries}
        (self._timer.start if file else self._timer.stop)()

    def _poll(self) -> None:
        file, known = self._file, self._known
        assert file is not None
        stamp = stamp_of(file), stamp_of(file.with_name(f"{file.name}-wal"))
        if stamp == self._stamp or self._jobs.is_running(self._lane):
            return
        self._stamp = stamp

        def compare(_: object) -> bool | None:
            scans = {(scan.id, scan.key, scan.subject) for scan in GalleryFile(file).scans()}
            return None if scans == known else bool(_keys(known) - _keys(scans))

        self._jobs.submit(self._lane, compare, self._tell, on_error=lambda _: self._tell(False))

    def _tell(self, is_erased: bool | None) -> None:
        if is_erased or (is_erased is not None and not self._removals_only):
            self.watch(None)
            if is_erased:
                self.erased.emit()
            self.changed.emit(is_erased)


def _keys(scans: set[tuple[int | None, str, str]]) -> set[str]:
    return {key for _, key, _ in scans}
