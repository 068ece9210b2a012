"""The one owner of what the user has open."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from faceviewer.core.problems import Status
from faceviewer.core.project import Workspace, is_project
from faceviewer.core.settings import Settings
from faceviewer.datasets.demo import Demo, write_demo, write_first_probe
from faceviewer.datasets.labels import ROLE_WORDS
from faceviewer.io.clips import is_clip
from faceviewer.io.landmarks import LANDMARK_SUFFIXES
from faceviewer.io.reading import READERS
from faceviewer.ui.state.camera import CameraState
from faceviewer.ui.state.derived import Recomputer
from faceviewer.ui.state.document import Document
from faceviewer.ui.state.gallery import GalleryState
from faceviewer.ui.state.jobs import Job, Jobs
from faceviewer.ui.state.playhead import Playhead
from faceviewer.ui.state.portraits import Portraits
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.state.study import StudyState
from faceviewer.ui.state.visitors import VisitorsState

LANDMARKS_ONLY = tuple(set(LANDMARK_SUFFIXES) - set(READERS.built_in))


class AppState(QObject):
    """Every workspace and panel is given this object, draws it, and asks it for changes.

    Attributes
    ----------
    document, gallery, study
        The open scan with the settings and undo; the gallery and its answers; the evaluation.
    camera, visitors, playhead
        The live camera; the people enrolled from it; the place in the open clip.
    browsed : tuple
        The files and folders that the browser lists.
    wants_listed_scan : bool
        Whether the last thing that the user opened was a folder, or several scans.
    names_hidden : bool
        Whether the screen is to show no name of a person, a scan or its folder.
    """

    browse_requested = Signal()
    landmarks_requested = Signal(Path)
    pair_requested = Signal()
    project_requested = Signal(Path)
    workspace_requested = Signal(str)
    full_screen_requested = Signal(bool)
    notified = Signal(str, Status)
    readout_changed = Signal(str)
    names_switched = Signal()
    erased = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.jobs, self.preferences = Jobs(self), Preferences()
        self.recomputer = Recomputer(self.jobs)
        self.document = Document(self.recomputer, settings)
        self.camera = CameraState(self.recomputer, self.document)
        self.playhead = Playhead(self.recomputer, self.document)
        self.gallery = GalleryState(self.recomputer, self.document, self.preferences)
        self.portraits = Portraits(self.recomputer, self.document, self.gallery)
        self.visitors = VisitorsState(self.recomputer, self.document, self.camera, self.gallery)
        self.study = StudyState(self.jobs, self.document)
        self.workspace: Workspace = "inspect"
        self.browsed: tuple[Path, ...] = ()
        self.wants_listed_scan = False
        self.names_hidden: bool = self.preferences.get("names_hidden", False)
        self._numbers: dict[Path, int] = {}
        self._asked_for: Path | None = None
        self.document.opened.connect(self._remember_scan)
        self.jobs.failed.connect(self.report_error)
        self.document.failed.connect(self.report_error)
        self.document.refused.connect(self.notify)
        self.camera.notified.connect(self.notified)
        self.visitors.notified.connect(self.notified)
        for watch in (self.gallery.watch, self.study.watch):
            watch.erased.connect(self.note_erasure)

    def person_name(self, subject: str) -> str:
        """A hidden person goes by their place in the gallery."""
        number = self.gallery.roster.numbers.get(subject) if self.gallery.roster else None
        return self.unless_hidden(subject, f"Person {number}" if number else "Someone")

    def unless_hidden(self, text: str, instead: str) -> str:
        """For text that may hold a name, as any path does."""
        return instead if self.names_hidden else text

    def notify(self, text: str, status: Status = Status.OK) -> None:
        """Show a message over the window. Good news fades; bad news stays; nothing hides it."""
        self.notified.emit(text, status)

    def report_error(self, text: str) -> None:
        self.notify(text, Status.FAILED)

    def set_names_hidden(self, hidden: bool) -> None:
        if hidden != self.names_hidden:
            self.names_hidden = hidden
            self.preferences.set("names_hidden", hidden)
            self.names_switched.emit()

    def note_erasure(self) -> None:
        """Someone was erased. Nothing tells which probes and paths are theirs, so keep none."""
        self.jobs.uses_cache = False
        self.preferences.forget_paths()
        self.erased.emit()

    def name_of(self, scan: Path, name: str) -> str:
        """Return a scan's `name`, or the number that stands for it while names are hidden."""
        if not self.names_hidden:
            return name
        return f"Scan {self._numbers.setdefault(scan, len(self._numbers) + 1)}"

    def of_trouble(self, message: str) -> str:
        """Return a message, unless names are hidden: it may quote a name or a path."""
        return message and "Show names (Ctrl+H) to read why." if self.names_hidden else message

    @property
    def recent(self) -> list[Path]:
        """The scans and folders to offer again."""
        return [] if self.names_hidden else self.preferences.recent

    def show_workspace(self, name: str) -> None:
        self.workspace_requested.emit(name)

    def compare_scans(self) -> None:
        self.show_workspace("inspect")
        self.pair_requested.emit()

    def browse(self, paths: Sequence[Path]) -> None:
        self.browsed = tuple(path.absolute() for path in paths)
        self.browse_requested.emit()

    def open_paths(self, paths: Sequence[Path]) -> None:
        """Open a scan, a clip, landmarks, a gallery or a project; list a folder or many scans."""
        if len(paths) == 1 and is_project(paths[0]):
            self.project_requested.emit(paths[0])
            return
        if len(paths) == 1 and paths[0].suffix.lower() == ".gallery":
            self.gallery.open(paths[0])
            return
        if len(paths) == 1 and paths[0].name.lower().endswith(LANDMARKS_ONLY):
            self.show_workspace("inspect")
            self.landmarks_requested.emit(paths[0])
            return
        self.wants_listed_scan = len(paths) > 1 or (paths[0].is_dir() and not is_clip(paths[0]))
        if self.wants_listed_scan:
            self.browse(paths)
            self.show_workspace("inspect")
        else:
            self.document.open(paths[0])
        self._asked_for = paths[0].absolute() if len(paths) == 1 else None
        if self._asked_for and self.wants_listed_scan:
            self.preferences.add_recent(self._asked_for)
        is_unchosen = self.gallery.roster is None or self.gallery.is_synthetic
        if self.wants_listed_scan and is_unchosen and (listed := self.listed_gallery()):
            self.gallery.open(*listed)

    def close_work(self) -> None:
        """Make way for a project. The settings and the visitors stay."""
        self.notify("")
        self.jobs.cancel("demo")
        self.camera.close()
        self.study.close()
        self.gallery.close()
        self.document.close_scan()
        self.browse([])

    def listed_gallery(self) -> tuple[Path, Path | None] | None:
        """Return the gallery and the probes that the browser's folder holds, if it has them."""
        names = (spell(word) for word in ROLE_WORDS for spell in (str.upper, str.title, str.lower))
        places = (self.browsed[0] / name for name in names) if len(self.browsed) == 1 else ()
        roles = {ROLE_WORDS[place.name.lower()]: place for place in filter(os.path.isdir, places)}
        return (roles["gallery"], roles.get("probe")) if "gallery" in roles else None

    def open_demo(self) -> None:
        def work(job: Job) -> Demo:
            job.post(self._open_demo_scan, write_first_probe())
            return write_demo(job.progress)

        self.jobs.submit("demo", work, self._show_demo, title="Making the synthetic demo")

    def open_demo_clip(self) -> None:
        def work(job: Job) -> Path:
            from faceviewer.ui.state.demo_clip import write_demo_clip

            return write_demo_clip(job.progress)

        self.show_workspace("inspect")
        self.jobs.submit("demo", work, self.document.open, title="Filming the synthetic clip")

    def open_camera(self, name: str = "") -> None:
        """Watch a camera in Inspect."""
        self.wants_listed_scan = False
        self.camera.start(name)
        self.show_workspace("inspect")

    def once_open(self, start: Callable[[], object]) -> None:
        """Hold other work back until the scan that is being opened has had the machine."""

        def check() -> None:
            if not self.jobs.is_running("open"):
                self.jobs.changed.disconnect(check)
                start()

        self.jobs.changed.connect(check)
        check()

    def _remember_scan(self) -> None:
        if self.document.current and self.document.current.path == self._asked_for:
            self.preferences.add_recent(self.document.current.path)

    def _open_demo_scan(self, path: Path) -> None:
        self.wants_listed_scan = False
        self.document.open(path)

    def _show_demo(self, demo: Demo) -> None:
        self.once_open(lambda: self.gallery.open(demo.gallery, demo.probes))
        self.once_open(lambda: self.browse([demo.probes]))
