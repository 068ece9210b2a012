"""The command that opens the window."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from faceviewer.cli.options import MatcherName, with_matcher
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.settings import Settings
from faceviewer.ui.shell.launch import launch


def view(
    settings: Settings,
    scan: Annotated[
        Path | None, Argument(metavar="SCAN", help="A scan, clip or folder. Default: the demo.")
    ] = None,
    gallery: Annotated[
        Path | None, Option(metavar="G", help="A gallery file or a folder of scans.")
    ] = None,
    workspace: Annotated[
        Literal["inspect", "recognise", "evaluate", "present"] | None,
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
) -> int:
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
        check_outputs([screenshot], True, chain(sources, textures_near(screenshot, sources)))
    return launch(
        scan, gallery, workspace or "inspect", screenshot, with_matcher(settings, matcher), camera
    )
