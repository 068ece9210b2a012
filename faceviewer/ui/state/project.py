"""All that is open, as a `Project`: taking it down, and opening it again."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceviewer.core.folders import is_synthetic
from faceviewer.core.problems import Status
from faceviewer.core.project import Project
from faceviewer.storage.project_file import code_left_out, load_project, save_project
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.gallery import FolderChoice

LANE = "project"
MISSING_LISTED = 5
Choices = dict[Path | None, FolderChoice]


def _folder_choices(project: Project) -> Choices:
    """Share a review out between the gallery and the probes, which is slow for a long one."""
    paths = filter(None, (project.gallery, project.probes))
    return {path: FolderChoice.under(path, project.reviewed) for path in paths}


class ProjectState(QObject):
    """A part that is missing, unreadable or still loading stays until the user opens another.

    Attributes
    ----------
    file : Path or None
        Where Save writes.
    """

    changed = Signal()  # `file` or `missing`, or the scan or settings
    replaced = Signal()  # by other work

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._state = state
        self.file: Path | None = None
        self._asked, self._not_found = Project(), list[Path]()
        state.project_requested.connect(self.open)
        state.document.opened.connect(self._note_scan)
        for signal in (
            state.document.opened,
            state.document.closed,
            state.document.settings_changed,
            state.browse_requested,
            state.gallery.switched,
            state.study.setup_changed,
        ):
            signal.connect(self.changed)

    @property
    def project(self) -> Project:
        """The work as it stands. A camera's scans and its visitors are no part of it."""
        state, project = self._state, self._asked
        if state.browsed and state.browsed != self._found(project.scans):
            project = replace(project, scans=state.browsed)
        if roster := state.gallery.roster:
            probes = state.gallery.probes
            project = replace(
                project,
                gallery=roster.path.absolute(),
                probes=probes.path.absolute() if probes else None,
                reviewed=state.gallery.review,
            )
        return replace(
            project,
            workspace=state.workspace,
            settings=state.document.settings,
            evaluation=state.study.setup,
            run_evaluation=state.study.is_wanted,
            file=self.file,
        )

    @property
    def missing(self) -> list[Path]:
        """What was not found on opening, and has not been replaced since."""
        paths = set(self.project.paths) if self._not_found else ()
        return [path for path in self._not_found if path in paths]

    def open(self, path: Path) -> None:
        """Open a project file. If it cannot be read, the work in hand stays."""

        def adopt(project: Project) -> None:
            self.replace_work(project)
            self._state.preferences.add_recent(path)

        self._state.jobs.submit(LANE, lambda _: load_project(path), adopt)

    def replace_work(self, project: Project) -> None:
        state = self._state
        state.close_work()
        state.document.change_settings(project.settings, "Use the project's settings")
        self.restore(project)
        state.show_workspace(project.workspace)
        self.replaced.emit()

    def restore(self, project: Project, or_demo: bool = False) -> None:
        """Open a project's scans, gallery and evaluation, unless the user opens others first."""
        self._asked, self._not_found, self.file = project, [], project.file
        self._note_scan()
        self._state.study.restore(project.evaluation, project.run_evaluation, project.gallery)
        self._state.jobs.submit(
            f"{LANE}: find",
            lambda _: (project.missing(), _folder_choices(project)),
            lambda found: self._open_parts(*found, or_demo),
        )
        self.changed.emit()

    def save(self, path: Path) -> None:
        project, state = self.project, self._state

        def confirm(_: None) -> None:
            self.file, note = path.absolute(), code_left_out(project)
            state.preferences.add_recent(path)
            state.notify(
                f"Saved {path.name}. {note}".strip(), Status.WARNING if note else Status.OK
            )
            self.changed.emit()

        state.jobs.submit(f"{LANE}: save {path}", lambda _: save_project(path, project), confirm)

    def say_missing(self) -> None:
        if missing := self.missing:
            more = len(missing) - MISSING_LISTED
            lines = [*map(str, missing[:MISSING_LISTED]), *[f"and {more:,} more"] * (more > 0)]
            whose = self.file.name if self.file else "your last work"
            first = f"Missing from {whose}, and kept in it until you choose others:"
            self._state.notify("\n".join([first, *lines]), Status.WARNING)

    def _found(self, paths: tuple[Path | None, ...]) -> tuple[Path, ...]:
        return tuple(path for path in paths if path and path not in self._not_found)

    def _open_parts(self, missing: list[Path], choices: Choices, or_demo: bool) -> None:
        state, project, self._not_found = self._state, self._asked, missing
        shown = [path for path in (*project.scans, project.current, project.gallery) if path]
        is_demo_gone = any(path in missing for path in shown) and all(map(is_synthetic, shown))
        is_taken = bool(
            state.camera.is_open
            or state.browsed
            or state.document.current
            or state.jobs.is_running("open")
            or state.jobs.is_running("demo")
        )
        if is_demo_gone or (or_demo and not shown):
            self._not_found = [path for path in missing if not is_synthetic(path)]
            if not is_taken:
                state.open_demo()
        else:
            if not is_taken:
                self._open_scans(project)
            state.once_open(lambda: self._open_gallery(project, choices))
        self.say_missing()
        self.changed.emit()

    def _open_scans(self, project: Project) -> None:
        state, scans = self._state, self._found(project.scans)

        def browse() -> None:
            if scans and self._asked.scans is project.scans and not state.browsed:
                state.browse(scans)

        state.wants_listed_scan = project.current is None
        for path in self._found((project.current,)):
            state.document.open(path)
        state.once_open(browse)

    def _open_gallery(self, project: Project, choices: Choices) -> None:
        gallery = self._state.gallery
        if self._asked.gallery is project.gallery and not (gallery.roster or gallery.is_loading):
            for path in self._found((project.gallery,)):
                gallery.load(choices[path], choices.get(project.probes))

    def _note_scan(self) -> None:
        current, probes = self._state.document.current, self._state.gallery.probe_files
        if current and not current.in_memory:
            # With no scan open, the gallery shows its first probe unasked.
            is_stand_in = current.path == next(iter(probes), None)
            if not (is_stand_in and self._asked.current in self._not_found):
                self._asked = replace(self._asked, current=current.path)
