"""Runs the window, and sets the interpreter up to keep it responsive."""

from __future__ import annotations

import gc
import multiprocessing
import os
import sys
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.problems import Status
from faceviewer.core.settings import Settings
from faceviewer.pipeline.head_start import HeadStart, analyse_saved
from faceviewer.ui.panels.pictures import picture_of, save_picture
from faceviewer.ui.shell.start import Start, without_gallery
from faceviewer.ui.shell.window import MainWindow
from faceviewer.ui.shell.workspaces import WORKSPACES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.jobs import Job

WARM_UP_AFTER_S = 0.5
LOAD_AFTER_MS = 2000  # the other workspaces' code, so that going to one does not stall
SWITCH_INTERVAL_S = 0.001  # so that a busy job soon hands the interpreter back to the window
PATIENCE_AT_EXIT_S = 1.0
COLLECT_EVERY_MS, TICKS_TO_FULL, MODULES_IN_A_LIBRARY = 500, 20, 30


def run(start: Start, head_start: HeadStart | None) -> int:
    """Do the part of `launch` that needs Qt."""
    state, screenshot = AppState(start.project.settings), start.screenshot
    state.document.head_start = head_start
    if start.scan:
        state.open_paths([start.scan])
    window = open_window(state, start.project.workspace)
    if start.camera is not None:
        state.camera.start(start.camera)
    # A named folder may bring its own gallery.
    project = without_gallery(start.project) if state.gallery.is_loading else start.project
    window.project.restore(project, or_demo=not (start.scan or start.gallery))
    if gallery := start.gallery:
        state.once_open(lambda: state.gallery.open(gallery))
    if start.remembers:
        window.mention_settings()
        window.last_work.start(start.set_aside)
    if start.trouble:
        state.notify(start.trouble, Status.WARNING)
    if head_start and not screenshot:
        state.once_open(lambda: state.jobs.submit("warm up", _warm_up))
    if screenshot:
        _take_screenshot(window, screenshot)
    status = 0 if screenshot else QApplication.exec()
    if not state.jobs.close(PATIENCE_AT_EXIT_S):
        _abandon_work(status)
    return status


def open_window(state: AppState, workspace: str) -> MainWindow:
    """Show the main window, and set the interpreter up to keep it responsive."""

    sys.setswitchinterval(SWITCH_INTERVAL_S)
    window = MainWindow(state, workspace)
    window.show()
    collect_garbage_on_this_thread(window)
    load = partial(state.jobs.submit, "load", lambda _: [t.load() for t in WORKSPACES.values()])
    QTimer.singleShot(LOAD_AFTER_MS, window, load)
    return window


def _warm_up(job: Job) -> None:
    """Make the second scan open as fast as the tenth, once the first has been drawn."""
    job.pause(WARM_UP_AFTER_S)
    analyse_saved(None, Settings())


def _take_screenshot(window: MainWindow, path: Path) -> None:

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


def collect_garbage_on_this_thread(owner: QObject) -> None:
    """Collect on a timer, since Qt and VTK objects crash if a job's thread happens to free them.

    Whatever libraries have loaded is frozen, which keeps each collection brief.
    """
    gc.disable()
    gc.freeze()
    ticks, modules = count(1), len(sys.modules)

    def collect() -> None:
        nonlocal modules
        if len(sys.modules) > modules + MODULES_IN_A_LIBRARY:
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(1 if next(ticks) % TICKS_TO_FULL else 2)

    timer = QTimer(owner, interval=COLLECT_EVERY_MS)
    timer.timeout.connect(collect)
    timer.start()
