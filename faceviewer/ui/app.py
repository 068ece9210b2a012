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
from faceviewer.ui.graphics import start_qt
from faceviewer.ui.head_start import HeadStart, warm_up

if TYPE_CHECKING:
    from faceviewer.ui.jobs import Job
    from faceviewer.ui.window import MainWindow
    from faceviewer.ui.workbench import Workbench

WARM_UP_AFTER_S = 0.5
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
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    scan = scan.absolute() if scan else None
    wants_demo = not scan and not gallery
    is_file = scan is not None and not scan.is_dir()
    head_start = HeadStart(scan, settings) if is_file or wants_demo else None
    try:
        return _show(scan, gallery, workspace or "inspect", screenshot, settings, head_start)
    finally:
        if head_start:
            head_start.stop()


def _show(
    scan: Path | None,
    gallery: Path | None,
    workspace: str,
    screenshot: Path | None,
    settings: Settings,
    head_start: HeadStart | None,
) -> int:
    app = start_qt()

    from faceviewer.ui.workbench import Workbench

    bench = Workbench(settings)
    bench.document.head_start = head_start
    if scan:
        bench.open_paths([scan])
    window = open_window(bench, workspace)
    if not scan and not gallery:
        bench.open_demo()  # only now: making its files would slow the imports down
    if gallery:
        bench.once_open(lambda: bench.request_gallery(gallery))
    if head_start and not screenshot:
        bench.once_open(lambda: bench.jobs.submit("warm up", _warm_up))
    if screenshot:
        _take_screenshot(window, screenshot)
    status = 0 if screenshot else app.exec()
    if not bench.jobs.close(PATIENCE_AT_EXIT_S):
        _abandon_work(status)
    return status


def open_window(bench: Workbench, workspace: str) -> MainWindow:
    """Show the main window, and set the interpreter up to keep it responsive."""
    from faceviewer.ui.garbage import collect_garbage_on_this_thread
    from faceviewer.ui.window import MainWindow

    sys.setswitchinterval(SWITCH_INTERVAL_S)
    window = MainWindow(bench, workspace)
    window.show()
    collect_garbage_on_this_thread(window)
    return window


def _warm_up(job: Job) -> None:
    """Make the second scan open as fast as the tenth, once the first has been drawn."""
    job.cancelled.wait(WARM_UP_AFTER_S)
    job.check()
    warm_up()


def _take_screenshot(window: MainWindow, path: Path) -> None:
    from faceviewer.problems import Status
    from faceviewer.ui.pictures import picture_of, save_picture

    window.wait_until_drawn()
    try:
        save_picture(picture_of(window, window.devicePixelRatioF()), path)
        if window.banner.isVisible() and window.banner.status is Status.FAILED:
            raise FaceviewerError(window.banner.message)
    finally:
        window.close()


def _abandon_work(status: int) -> None:
    """Leave without waiting for a thread that cannot be interrupted. All writes are atomic."""
    for child in multiprocessing.active_children():
        child.terminate()
    sys.stdout.flush()
    os._exit(status)
