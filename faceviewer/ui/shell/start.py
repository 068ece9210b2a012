"""What a start of the window opens. It loads neither Qt nor numpy."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import is_synthetic
from faceviewer.core.project import Project, StudySetup
from faceviewer.storage.last_work import load_last_work, note_start

NOT_REOPENED = (
    "The last two starts did not finish, so your last work was not reopened. "
    "File ▸ Reopen the last work tries again."
)


@dataclass(frozen=True)
class Start:
    """The `project` is opened, but a `scan`, `gallery` or `camera` takes the place of its own.

    Attributes
    ----------
    screenshot : Path or None
        Save the window once its work is drawn, and close it.
    remembers : bool
        Keep what is open for the next start.
    set_aside : Project or None
        The last work, where it is not reopened.
    trouble : str
        Why not, if the user did not ask for that.
    """

    project: Project = Project()
    scan: Path | None = None
    gallery: Path | None = None
    camera: str | None = None
    screenshot: Path | None = None
    remembers: bool = False
    set_aside: Project | None = None
    trouble: str = ""

    @classmethod
    def from_last_work(cls, fresh: bool = False) -> Start:
        """Never raises: whatever is wrong with the last work, the window opens."""
        try:
            last = load_last_work()
        except (FaceviewerError, OSError) as error:
            trouble = "" if fresh else f"Your last work was not reopened. {error}"
            return cls(remembers=True, trouble=trouble)
        if last and (fresh or not note_start()):
            return cls(remembers=True, set_aside=last, trouble="" if fresh else NOT_REOPENED)
        return cls(last or Project(), remembers=True)

    def naming(self, scan: Path | None, gallery: Path | None, camera: str | None) -> Start:
        """Let what the user named win. That is other work, so Save asks for a file."""
        project = self.project
        if not (scan or gallery or camera is not None):
            return self
        project = replace(_without_demo(project), workspace="inspect", file=None)
        if scan and scan.suffix.lower() != ".gallery":
            project = replace(project, scans=(), current=None)
        if gallery:
            project = without_gallery(project)
        return replace(
            self, project=project, scan=scan and scan.absolute(), gallery=gallery, camera=camera
        )


def without_gallery(project: Project) -> Project:
    """Make way for a gallery that the user named, in Evaluate too."""
    return Project(project.workspace, project.scans, project.current, settings=project.settings)


def _without_demo(project: Project) -> Project:
    """The demo only fills an empty window."""
    if project.gallery and is_synthetic(project.gallery):
        project = replace(project, gallery=None, probes=None)
    if project.current and is_synthetic(project.current):
        project = replace(project, current=None)
    if project.evaluation.source and is_synthetic(project.evaluation.source):
        project = replace(project, evaluation=StudySetup(), run_evaluation=False)
    return replace(project, scans=tuple(path for path in project.scans if not is_synthetic(path)))
