"""Starts the window."""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from faceviewer.errors import FaceviewerError
from faceviewer.settings import PRESETS, Settings

if TYPE_CHECKING:
    from faceviewer.ui.window import MainWindow

SWITCH_INTERVAL_S = 0.001  # so that a busy job soon hands the interpreter back to the window
PATIENCE_AT_EXIT_S = 1.0


def run(
    scan: Path | None = None,
    gallery: Path | None = None,
    workspace: str | None = None,
    screenshot: Path | None = None,
    settings: Settings = PRESETS["default"],
) -> int:
    """Open the window, on the demo if given neither scan nor gallery, and return the exit status.

    With `screenshot`, save the window once its work is drawn, and close it.
    """
    gc.disable()  # see `collect_garbage_on_this_thread`
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    from faceviewer.ui.graphics import start_qt

    app = start_qt()

    from faceviewer.ui.garbage import collect_garbage_on_this_thread
    from faceviewer.ui.window import MainWindow
    from faceviewer.ui.workbench import Workbench

    bench = Workbench(settings)
    window = MainWindow(bench, workspace or "inspect")
    if scan:
        bench.open_paths([scan])
    if gallery:
        bench.request_gallery(gallery)
    if not scan and not gallery:
        bench.open_demo()
    window.show()
    collect_garbage_on_this_thread(window)
    status = _take_screenshot(window, screenshot) if screenshot else app.exec()
    if not bench.jobs.close(PATIENCE_AT_EXIT_S):
        _abandon_work(status)
    return status


def _take_screenshot(window: MainWindow, path: Path) -> int:
    from faceviewer.problems import Status
    from faceviewer.ui.pictures import picture_of, save_picture

    window.wait_until_drawn()
    try:
        save_picture(picture_of(window, window.devicePixelRatioF()), path)
        if window.banner.isVisible() and window.banner.status is Status.FAILED:
            raise FaceviewerError(window.banner.text.text())
    finally:
        window.close()
    return 0


def _abandon_work(status: int) -> None:
    """Leave without waiting for a thread that cannot be interrupted. All writes are atomic."""
    for child in multiprocessing.active_children():
        child.terminate()
    sys.stdout.flush()
    os._exit(status)
