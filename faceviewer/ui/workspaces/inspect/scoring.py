"""The known landmarks and poses of the browser's scans, and the errors against them."""

from __future__ import annotations

from itertools import filterfalse
from pathlib import Path

from faceviewer.datasets.truth import MANIFEST_SUFFIXES, Truth, lone_manifest, truth_of
from faceviewer.evaluation.registration_errors import (
    Frontal,
    RegistrationErrors,
    score_registration,
)
from faceviewer.ui.panels import dialogs
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.workspaces.inspect.scan_list import ScanList, is_waiting


class Scoring:
    """`truth` is read with each listing. `errors` follows the results while `is_watched`."""

    def __init__(self, state: AppState, scans: ScanList) -> None:
        self._state, self._scans = state, scans
        self.frontal: Frontal = "folder"
        self.is_watched = False
        self._chosen: dict[tuple[Path, ...], Path] = {}
        title = "Reading the known landmarks"
        self.truth = Derived(state.recomputer, self._plan_truth, title, has_error_view=True)
        self.errors = Derived(state.recomputer, self._plan_errors, follows=True)

    def watch(self, is_watched: bool) -> None:
        self.is_watched = is_watched
        self._state.recomputer.sync()

    def set_frontal(self, frontal: Frontal) -> None:
        self.frontal = frontal
        self._state.recomputer.sync()

    def ask_manifest(self) -> None:
        kinds = dialogs.file_filter("Manifests", MANIFEST_SUFFIXES)
        for path in dialogs.ask_files("Choose a manifest of landmarks or poses", kinds):
            self._chosen[self._state.browsed] = path
            self.truth.retry()

    def _plan_truth(self) -> Plan[Truth]:
        if (basis := self._scans.basis) is None:
            return None
        sources, chosen = self._state.browsed, self._chosen.get(self._state.browsed)

        def read(job: Job) -> Truth:
            paths = [entry.path for entry in basis.listing]
            return truth_of(paths, chosen or lone_manifest(sources, paths), job.progress)

        return (basis.listing, chosen), read

    def _plan_errors(self) -> Plan[RegistrationErrors]:
        truth, frontal, scans = self.truth.value, self.frontal, self._scans
        if not (self.is_watched and truth and truth.scans):
            return None
        entries = scans.entries
        return (
            ((truth, scans.basis, frontal), scans.revision),
            lambda _: score_registration(filterfalse(is_waiting, entries), truth, frontal),
        )
