"""The command that opens the window."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faceviewer.cli.options import Given, MatcherName, with_matcher
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.project import Project, Workspace, is_project
from faceviewer.storage.project_file import load_project
from faceviewer.ui.shell.launch import launch
from faceviewer.ui.shell.start import Start


def view(
    given: Given,
    scan: Annotated[
        Path | None,
        Argument(metavar="SCAN", help="A scan, clip, folder or project. Default: the last work."),
    ] = None,
    gallery: Annotated[
        Path | None, Option(metavar="G", help="A gallery file or a folder of scans.")
    ] = None,
    workspace: Annotated[
        Workspace | None,
        Option(case_sensitive=False, help="Where to start."),
    ] = None,
    camera: Annotated[
        str | None,
        Option(metavar="NAME", help='Watch a camera: "realsense", a serial number or "simulated".'),
    ] = None,
    matcher: MatcherName = None,
    screenshot: Annotated[
        Path | None, Option(metavar="PNG", help="Save the window once it is drawn, and exit.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Do not reopen the last work.")] = False,
) -> int:
    project = given.project
    if scan is not None and is_project(scan):
        if project:
            raise FaceviewerError("Give one project, not two.")
        project, scan = load_project(scan), None
    if scan is not None and camera is not None:
        raise FaceviewerError("Give a scan or --camera, not both.")
    if camera is not None and camera.casefold() == "realsense":
        camera = ""  # the first that is plugged in
    for path in (scan, gallery):
        if path is not None and not path.exists():
            raise FaceviewerError(f"{path} does not exist.")
    if screenshot is not None and screenshot.exists():
        # These load numpy, which would hold up the head start of every launch.
        from faceviewer.datasets.finding import textures_near
        from faceviewer.io.protection import check_outputs

        sources = [path for path in (scan, gallery) if path is not None]
        sources += [project.file, *project.paths] if project and project.file else []
        check_outputs([screenshot], True, chain(sources, textures_near(screenshot, sources)))
    settings = with_matcher(given.settings_over((project or Project()).settings), matcher)
    if project or screenshot:  # a picture must not depend on what someone last had open
        start = Start(project or Project(), screenshot=screenshot, remembers=not screenshot)
    else:
        start = Start.from_last_work(fresh)
        if not (given.preset or given.settings_file):
            settings = with_matcher(start.project.settings, matcher)
    start = start.naming(scan, gallery, camera)
    chosen = replace(
        start.project, settings=settings, workspace=workspace or start.project.workspace
    )
    return launch(replace(start, project=chosen))
