"""The command that opens the window."""

import difflib
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from faceviewer.errors import FaceviewerError
from faceviewer.settings import Settings


def view(
    settings: Settings,
    scan: Annotated[
        Path | None, Argument(metavar="SCAN", help="A scan or a folder. Default: the demo.")
    ] = None,
    gallery: Annotated[
        Path | None, Option(metavar="G", help="A gallery file or a folder of scans.")
    ] = None,
    workspace: Annotated[
        Literal["inspect", "recognise", "evaluate", "present"] | None,
        Option(case_sensitive=False, help="Where to start."),
    ] = None,
    screenshot: Annotated[
        Path | None, Option(metavar="PNG", help="Save the window once it is drawn, and exit.")
    ] = None,
) -> int:
    """Open the window. The word "view" may be left out."""
    from faceviewer.cli import COMMANDS, GROUPS

    for path in (scan, gallery):
        if path is not None and not path.exists():
            close = difflib.get_close_matches(str(path), [*COMMANDS, *GROUPS], n=1)
            hint = f" Did you mean the command {close[0]}?" if close else ""
            raise FaceviewerError(f"{path} does not exist.{hint}")
    if screenshot is not None and screenshot.exists():
        from faceviewer.io.protection import check_outputs, textures_near

        sources = [path for path in (scan, gallery) if path is not None]
        check_outputs([screenshot], True, chain(sources, textures_near(screenshot, sources)))

    from faceviewer.ui.app import run

    return run(scan, gallery, workspace, screenshot, settings)
