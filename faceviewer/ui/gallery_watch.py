"""Notices when a gallery file's people change, whichever program changes them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from faceviewer.ui.loading import stamp_of
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.gallery import Entry, GalleryFile

POLL_MS = 400  # file systems' own notices do not cross a network


class GalleryWatch(QObject):
    """`changed` fires once, and says whether any scan was erased."""

    changed = Signal(bool)

    def __init__(self, bench: Workbench, lane: str) -> None:
        super().__init__(bench)
        self._bench, self._lane = bench, lane
        self._file: GalleryFile | None = None
        self._known: set[tuple[int, str, str]] = set()
        self._stamp: object = None
        self._removals_only = False
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)

    def watch(
        self, file: GalleryFile | None, entries: Iterable[Entry] = (), removals_only: bool = False
    ) -> None:
        """Watch a file that should hold these scans; or, given None, nothing."""
        self._bench.jobs.cancel(self._lane)
        self._file, self._stamp, self._removals_only = file, None, removals_only
        self._known = {(e.stored[1], e.key, e.subject) for e in entries if e.stored}
        (self._timer.start if file else self._timer.stop)()

    def _poll(self) -> None:
        file, known = self._file, self._known
        assert file is not None
        stamp = stamp_of(file.path), stamp_of(file.path.with_name(f"{file.path.name}-wal"))
        if stamp == self._stamp or self._bench.jobs.is_running(self._lane):
            return
        self._stamp = stamp

        def compare(_: object) -> bool | None:
            scans = {(scan.id, scan.key, scan.subject) for scan in file.scans()}
            return None if scans == known else bool(_keys(known) - _keys(scans))

        self._bench.jobs.submit(
            self._lane, compare, self._tell, on_error=lambda _: self._tell(False)
        )

    def _tell(self, is_erased: bool | None) -> None:
        if is_erased or (is_erased is not None and not self._removals_only):
            self.watch(None)
            if is_erased:
                self._bench.note_erasure()
            self.changed.emit(is_erased)


def _keys(scans: set[tuple[int, str, str]]) -> set[str]:
    return {key for _, key, _ in scans}
