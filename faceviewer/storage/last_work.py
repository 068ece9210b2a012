"""What the window last had open, kept as a project file of the app's own."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import preferences_file
from faceviewer.core.project import Project
from faceviewer.core.settings import Settings
from faceviewer.io.atomic import write_text
from faceviewer.storage.project_file import project_of, project_text, reading_project, table_of

MAX_FAILED_STARTS = 2  # one may be a power cut; two in a row point to the work itself


def load_last_work() -> Project | None:
    """Return it, if there is any. Its `file` is the project that the user had open."""
    if not (path := _file()).is_file():
        return None
    with reading_project(path) as table:
        return project_of(table, path.parent)


def save_last_work(project: Project) -> None:
    table, usual = table_of(project, None), vars(Settings())
    # Only what the user changed, so that a later release's defaults take effect; but a depth
    # without its mode would be read as fixed.
    changed = {name: v for name, v in table["settings"].items() if v != usual[name]}
    table["settings"] = changed | {"iso_depth_mode": project.settings.iso_depth_mode}
    write_text(_file(), project_text(table))


def forget_last_work() -> None:
    """Delete the settings and paths that the window would reopen.

    Examples
    --------
    >>> fv.forget_last_work()
    """
    _file().unlink(missing_ok=True)
    note_good_start()


def forget_last_scans() -> None:
    """Drop the paths that may name a person."""
    try:
        if project := load_last_work():
            save_last_work(without_scans(project))
    except FaceviewerError:
        forget_last_work()


def without_scans(project: Project) -> Project:
    """Keep the settings, the workspace and a gallery file."""
    gallery = project.gallery
    is_file = gallery is not None and gallery.suffix.lower() == ".gallery"
    return Project(
        project.workspace, gallery=gallery if is_file else None, settings=project.settings
    )


def note_start() -> bool:
    """Count a start that reopens the last work. False if too many in a row never got going."""
    with suppress(OSError), _starts_file().open("ab") as file:
        if file.tell() >= MAX_FAILED_STARTS:
            return False
        file.write(b".")
    return True


def note_good_start() -> None:
    with suppress(OSError):
        _starts_file().unlink(missing_ok=True)


def _file() -> Path:
    return preferences_file().with_name("last.project")


def _starts_file() -> Path:
    return preferences_file().with_name("last.starts")
