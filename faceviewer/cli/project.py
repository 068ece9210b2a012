"""The commands that save, show and forget a piece of work."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import Json, MatcherName, Overwrite, with_matcher
from faceviewer.cli.output import SOME_FAILED, say, show, show_json
from faceviewer.core.project import Project
from faceviewer.core.settings import Settings
from faceviewer.io.atomic import check_targets
from faceviewer.storage.last_work import forget_last_work
from faceviewer.storage.project_file import (
    code_left_out,
    load_project,
    project_text,
    save_project,
    table_of,
)

ProjectPath = Annotated[Path, Argument(metavar="FILE.project")]


def save(
    file: ProjectPath,
    settings: Settings,
    project: Project,
    scans: Annotated[
        list[Path] | None, Argument(metavar="PATH...", help="Scans or folders to list.")
    ] = None,
    gallery: Annotated[
        Path | None, Option(metavar="G", help="A gallery file or a folder of scans.")
    ] = None,
    probes: Annotated[Path | None, Option(metavar="FOLDER", help="Probes for it.")] = None,
    matcher: MatcherName = None,
    overwrite: Overwrite = False,
) -> None:
    check_targets([file], overwrite)
    project = replace(
        project,
        settings=with_matcher(settings, matcher),
        scans=tuple(scans or project.scans),
        current=None if scans else project.current,
        gallery=gallery or project.gallery,
        probes=probes or project.probes,
    )
    save_project(file, project)
    show(f"Saved {file}. {code_left_out(project)}".strip())
    _say_missing(project)


def show_project(file: ProjectPath, as_json: Json = False) -> int:
    project = load_project(file)
    table = table_of(replace(project, file=None), None)
    if as_json:
        show_json(table | {"missing": [str(path) for path in project.missing()]})
    else:
        print(project_text(table), end="")
    return SOME_FAILED * _say_missing(project)


def forget() -> None:
    forget_last_work()
    show("The window's last settings and paths are forgotten.")


def _say_missing(project: Project) -> bool:
    for path in (missing := project.missing()):
        say(f"Missing: {path}")
    return bool(missing)
