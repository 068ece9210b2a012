"""The known landmarks of the open scan."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.analysis.landmarks import (
    LandmarkPair,
    compare_landmarks,
    landmarks_of,
    off_surface_warning,
    surface_distances,
)
from faceviewer.core.problems import Status
from faceviewer.io.landmarks import (
    LANDMARK_SUFFIXES,
    WRITABLE_SUFFIXES,
    find_landmark_file,
    read_landmarks,
    write_landmarks,
)
from faceviewer.io.protection import check_outputs
from faceviewer.io.reading import stem_of
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.scoring import Scoring


class ReferenceFile(NamedTuple):
    path: Path
    positions: dict[str, np.ndarray]
    surface_distances: dict[str, float]


class References(QObject):
    """From the file chosen, the manifest or the file beside it. `pairs` follows the analysis."""

    changed = Signal()

    def __init__(self, state: AppState, viewing: Viewing, scoring: Scoring) -> None:
        super().__init__(state)
        self._state, self._viewing, self._scoring = state, viewing, scoring
        self.pairs: tuple[LandmarkPair, ...] = ()
        self.trouble = ""
        self._shown_unasked = False
        self._chosen: dict[OpenScan | None, Path] = {}
        self._file = Derived(state.recomputer, self._plan, follows=True, has_error_view=True)
        self._file.changed.connect(self._adopt)
        state.document.shown_changed.connect(self._compare)
        state.landmarks_requested.connect(self.load)

    @property
    def path(self) -> Path | None:
        return self._file.value.path if self._file.value else None

    def load(self, path: Path) -> None:
        """Read `path` in place of the file that lies beside the scan."""
        if self._state.document.loaded is None:
            self._state.notify("Open a scan first, then its landmarks.", Status.WARNING)
        self._chosen = {self._state.document.loaded: path}
        self._file.retry()

    def ask_file(self) -> None:
        kinds = dialogs.file_filter("Landmarks", LANDMARK_SUFFIXES)
        for path in dialogs.ask_files("Open landmarks", kinds):
            self.load(path)

    def ask_save(self) -> None:
        if (current := self._state.document.shown) is None:
            return
        frame = f" frame {current.tracked.number + 1}" if current.tracked else ""
        name = f"{stem_of(current.path)}{frame} faceviewer.csv"
        kinds = dialogs.file_filter("Landmarks", WRITABLE_SUFFIXES)
        if path := dialogs.ask_new_file("Save landmarks as .csv, .pp or .mrk.json", name, kinds):
            inputs = [current.path, *filter(None, [self.path])]

            def write(job: Job) -> None:
                ours = landmarks_of(current.analysis)
                check_outputs([path], True, inputs)
                write_landmarks(path, ours, overwrite=True)

            self._state.jobs.submit(
                f"save {path}", write, lambda _: self._state.notify(f"Saved {path.name}.")
            )

    def _plan(self) -> Plan[ReferenceFile | None]:
        if (opened := self._state.document.loaded) is None:
            return None
        chosen, truth = self._chosen.get(opened), self._scoring.truth.value
        # A manifest's points would hide the flower of every scan, so they come with the errors.
        known = truth.scans.get(opened.path) if truth and self._scoring.is_watched else None

        def read(job: Job) -> ReferenceFile | None:
            if known and known.source and known.landmarks and not chosen:
                source, positions = known.source, dict(known.landmarks)
            elif beside := chosen or (not opened.in_memory and find_landmark_file(opened.path)):
                source, positions = beside, read_landmarks(beside, opened.scan)
            else:
                return None
            return ReferenceFile(source, positions, surface_distances(opened.scan, positions))

        return (opened, chosen, known), read

    def _adopt(self) -> None:
        """Show the landmarks with a file, and hide them again if it was not the user who asked."""
        found, is_on = self._file.value, "landmarks" in self._viewing.look.layers
        if self._file.error and self._state.document.loaded in self._chosen:
            self._state.report_error(self._file.error)
        if self._file.is_running or not (found or self._file.error or self._shown_unasked):
            return
        self._compare()
        if (found and not is_on) or (not found and is_on and self._shown_unasked):
            self._shown_unasked = not is_on
            self._viewing.toggle("layers", "landmarks")

    def _compare(self) -> None:
        current, self.pairs, self.trouble = self._state.document.shown, (), self._file.error
        if current and not current.tracked and current.analysis.registration and self._file.value:
            path, positions, distances = self._file.value
            self.pairs = compare_landmarks(current.analysis, positions)
            mm_per_unit = current.analysis.registration.mm_per_unit
            self.trouble = off_surface_warning(distances, mm_per_unit, path.name)
        self.changed.emit()
