"""The open scan and a second one, and their comparison as it arrives."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.core.geometry import apply
from faceviewer.io.clips import is_clip
from faceviewer.pipeline.comparing import ScanComparison, compare
from faceviewer.pipeline.source import analyse
from faceviewer.storage.corrections import load_corrections
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.clip_track import ClipTrack
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.state.open_scan import OpenScan
from faceviewer.ui.widgets.theme import SERIES_COLOURS

LETTER_COLOURS = {"A": SERIES_COLOURS[2], "B": SERIES_COLOURS[3]}  # neither is on the map's scale


@dataclass(frozen=True, eq=False)
class Compared:
    """`distances_mm` has the signed distance at each point of the scan `a`, if there is a map."""

    a: OpenScan
    b: OpenScan
    comparison: ScanComparison
    distances_mm: np.ndarray | None

    @classmethod
    def of(cls, a: OpenScan, b: OpenScan) -> Compared:
        from faceviewer.analysis.maps import sample_on_skin  # loads numba and scipy

        both, distances_mm = compare(a.analysis, b.analysis), None
        if (found := both.difference) and both.a.registration:
            points_mm = apply(both.a.registration.transform, a.scan.points)
            distances_mm = sample_on_skin(found.a, found.distance_mm, points_mm)
        return cls(a, b, both, distances_mm)


class Pair(QObject):
    """The open scan is A, and the `second` is B, unless they are swapped."""

    switched = Signal()  # the user asked for something; `changed` follows
    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._document, self._sync = state.document, state.recomputer.sync
        self._second: Path | None = None
        self._is_wanted = self.is_swapped = False
        self._loaded = Derived(
            state.recomputer, self._plan_second, "Opening the second scan", has_error_view=True
        )
        self._compared = Derived(
            state.recomputer, self._plan_comparison, "Comparing", has_error_view=True
        )
        for source in (self._loaded, self._compared):
            source.changed.connect(self.changed)
        self.switched.connect(self.changed)
        state.document.changed.connect(self.changed)
        state.pair_requested.connect(self.open)

    @property
    def is_on(self) -> bool:
        return self._is_wanted and not self._document.is_live

    @property
    def compared(self) -> Compared | None:
        return self._compared.value

    @property
    def error(self) -> str:
        return self._loaded.error or self._compared.error

    @property
    def paths(self) -> tuple[Path | None, Path | None]:
        """Of A and of B."""
        current = self._document.current
        first = current.path if current else None
        return (self._second, first) if self.is_swapped else (first, self._second)

    def letters_of(self, path: Path) -> list[str]:
        sides = zip(LETTER_COLOURS, self.paths, strict=True)
        return [letter for letter, own in sides if self.is_on and own == path]

    def open(self) -> None:
        if self._document.is_live:
            self._document.refused.emit("Keep the camera's scan first, or stop the camera.")
        else:
            self._is_wanted = True
            self._sync(self.switched)

    def close(self) -> None:
        self._is_wanted, self.is_swapped, self._second = False, False, None
        self._sync(self.switched)

    def choose(self, second: Path) -> None:
        """Compare the open scan with this one, which is read afresh."""
        before, self._second = self._second, second.absolute()
        if before == self._second:
            self._loaded.retry()
        self.open()

    def swap(self) -> None:
        self.is_swapped = not self.is_swapped
        self._sync(self.switched)

    def _plan_second(self) -> Plan[OpenScan]:
        path, settings, last = self._second, self._document.settings, self._loaded
        if path is None or not self.is_on:
            return None
        inputs = path, settings, self._document.revisions[path]
        known = last.value if last.inputs != inputs else None

        def work(job: Job) -> OpenScan:
            if known and known.path == path:
                return known.reanalysed(settings, load_corrections(known.scan.key))
            track = ClipTrack.of(path, job.batch()) if is_clip(path) else None
            source = track.scan if track else path
            found = OpenScan.of(path, analyse(source, settings, load_corrections))
            return replace(found, is_synthetic=True) if track and track.clip.is_synthetic else found

        return inputs, work

    def _plan_comparison(self) -> Plan[Compared]:
        first, second = self._document.current, self._loaded.value
        if not (first and second and first.analysis.settings == second.analysis.settings):
            return None
        scans = (second, first) if self.is_swapped else (first, second)
        return scans, lambda _: Compared.of(*scans)
