"""The landmark file that belongs to the open scan."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.io import landmarks
from faceviewer.io.landmarks import LandmarkPair
from faceviewer.io.landmarks.surface import off_surface_warning, surface_distances
from faceviewer.io.protection import check_outputs
from faceviewer.io.reading import stem_of
from faceviewer.problems import Status
from faceviewer.ui import dialogs
from faceviewer.ui.inspect.state import InspectState
from faceviewer.ui.jobs import Job
from faceviewer.ui.workbench import Workbench


class Found(NamedTuple):
    path: Path
    positions: dict[str, np.ndarray]
    surface_distances: dict[str, float]


class References(QObject):
    """A file named like the scan is read by itself. `pairs` follows the analysis."""

    changed = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._found: Found | None = None
        self.pairs: tuple[LandmarkPair, ...] = ()
        self.trouble = ""
        self._shown_unasked = False
        bench.document.opened.connect(self._look_beside)
        bench.document.changed.connect(self._compare)
        bench.landmarks_requested.connect(self.load)
        self._look_beside()

    @property
    def path(self) -> Path | None:
        return self._found.path if self._found else None

    def load(self, path: Path | None) -> None:
        """Read `path`, or else the file that lies beside the scan."""
        if (current := self._bench.document.current) is None:
            self._bench.notify("Open a scan first, then its landmarks.", Status.WARNING)
            return

        def read(job: Job) -> Found | None:
            source = path or landmarks.find_landmark_file(current.path)
            if source is None:
                return None
            positions = landmarks.read_landmarks(source, current.scan)
            return Found(source, positions, surface_distances(current.scan, positions))

        on_error = self._bench.report_error if path else self._note
        self._bench.jobs.submit("landmarks", read, self._adopt, on_error=on_error)

    def ask_file(self) -> None:
        kinds = dialogs.file_filter("Landmarks", landmarks.LANDMARK_SUFFIXES)
        for path in dialogs.ask_files("Open landmarks", kinds):
            self.load(path)

    def ask_save(self) -> None:
        if (current := self._bench.document.current) is None:
            return
        name = f"{stem_of(current.path)} faceviewer.csv"
        kinds = dialogs.file_filter("Landmarks", landmarks.WRITABLE_SUFFIXES)
        if path := dialogs.ask_new_file("Save landmarks as .csv, .pp or .mrk.json", name, kinds):
            inputs = [current.path, *filter(None, [self.path])]

            def write(job: Job) -> None:
                ours = landmarks.landmarks_of(current.analysis)
                check_outputs([path], True, inputs)
                landmarks.write_landmarks(path, ours, overwrite=True)

            self._bench.jobs.submit(
                f"save {path}", write, lambda _: self._bench.notify(f"Saved {path.name}.")
            )

    def _look_beside(self) -> None:
        self._found, self.pairs, self.trouble = None, (), ""
        if self._bench.document.current:
            self.load(None)

    def _note(self, trouble: str) -> None:
        self.trouble = trouble
        self.changed.emit()

    def _adopt(self, found: Found | None) -> None:
        """Show the landmarks with a file, and hide them again if it was not the user who asked."""
        state = self._bench.shared(InspectState)
        if found:
            self._found, self.trouble = found, ""
            self._compare()
        is_on = "landmarks" in state.look.layers
        if (found and not is_on) or (not found and is_on and self._shown_unasked):
            self._shown_unasked = not is_on
            state.toggle("layers", "landmarks")

    def _compare(self) -> None:
        current, self.pairs = self._bench.document.current, ()
        if current and current.analysis.registration and self._found:
            path, positions, distances = self._found
            self.pairs = landmarks.compare_landmarks(current.analysis, positions)
            mm_per_unit = current.analysis.registration.mm_per_unit
            self.trouble = off_surface_warning(distances, mm_per_unit, path.name)
        self.changed.emit()
