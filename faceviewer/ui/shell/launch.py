"""Starts the first analysis, then Qt, or says what is missing. Qt is imported only then."""

from __future__ import annotations

import gc
import os
import signal
import sys
from typing import TYPE_CHECKING

from faceviewer.core.errors import FaceviewerError
from faceviewer.pipeline.head_start import HeadStart
from faceviewer.storage.last_work import note_good_start
from faceviewer.ui.shell.start import Start

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication

    from faceviewer.ui.shell.splash import Splash

OPENGL = (3, 2)
# The window tracks these itself, for its timeline. `io` knows them too, but would load numpy.
RECORDINGS = (".bag", ".db3")
ADVICE = {
    "linux": (
        "Install Mesa and Qt's system libraries. On Debian or Ubuntu: sudo apt install libgl1 "
        "libegl1 libgl1-mesa-dri libglx-mesa0 libxcb-cursor0 libxkbcommon-x11-0."
    ),
    "win32": "Update the graphics driver. In a virtual machine or remote desktop, install Mesa3D.",
    "darwin": "In a virtual machine, turn on 3-D acceleration.",
}


def launch(start: Start) -> int:
    """Open the window, on the demo if given nothing to show, and return the exit status."""
    gc.disable()  # see `collect_garbage_on_this_thread`
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    head_start = _head_start(start)
    try:
        start_qt()
        _splash = None if start.screenshot else show_splash()  # it lasts as long as its name does
        from faceviewer.ui.shell.app import run

        return run(start, head_start)
    except FaceviewerError:
        if start.remembers:
            note_good_start()  # a missing display is not the fault of the last work
        raise
    finally:
        if head_start:
            head_start.stop()


def _head_start(start: Start) -> HeadStart | None:
    project = start.project
    if start.camera is not None:
        return None
    if scan := start.scan or project.current:
        # A remembered path goes by its name: its drive may be gone, and slow to say so.
        is_folder = scan.is_dir() if start.scan else not scan.suffix
        is_file = not is_folder and scan.suffix.lower() not in RECORDINGS
        return HeadStart(scan, project.settings) if is_file else None
    wants_demo = not (project.scans or project.gallery or start.gallery)
    return HeadStart(None, project.settings) if wants_demo else None


def start_qt() -> QCoreApplication:
    """Return the application. Raise `FaceviewerError` if no 3-D window can be shown."""
    places = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, places)):
        raise FaceviewerError(
            "There is no display to open a window on. Run it on a desktop or under xvfb-run. "
            "The commands in `faceviewer --help` need no display."
        )
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QSurfaceFormat
        from PySide6.QtWidgets import QApplication, QMessageBox
    except ImportError as error:
        raise FaceviewerError(_explain(f"Qt cannot be loaded: {error}.")) from error

    def relay(kind: QtMsgType, context: object, message: str) -> None:
        print(message, file=sys.stderr)
        if kind == QtMsgType.QtFatalMsg:  # Qt would abort as soon as this returns
            print(_explain("Qt cannot open the display."), file=sys.stderr, flush=True)
            os._exit(2)

    wanted = QSurfaceFormat()
    wanted.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
    wanted.setProfile(QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    wanted.setVersion(*OPENGL)
    wanted.setDepthBufferSize(24)
    QSurfaceFormat.setDefaultFormat(wanted)
    qInstallMessageHandler(relay)
    app = QApplication.instance() or QApplication(["faceviewer"])
    has_opengl = _has_opengl()
    qInstallMessageHandler(None)
    if not has_opengl:
        message = _explain("faceviewer needs OpenGL 3.2, which this display does not offer.")
        if sys.stderr is None or getattr(sys, "frozen", False):  # nobody reads a bundle's console
            QMessageBox.critical(None, "faceviewer", message)
        raise FaceviewerError(message)
    return app


def show_splash() -> Splash:
    from faceviewer.ui.shell.splash import Splash

    splash = Splash()
    splash.show_until_idle()
    return splash


def _has_opengl() -> bool:
    from PySide6.QtGui import QOpenGLContext

    context = QOpenGLContext()
    if not context.create():
        return False
    return (context.format().majorVersion(), context.format().minorVersion()) >= OPENGL


def _explain(problem: str) -> str:
    return f"{problem} {ADVICE.get(sys.platform, ADVICE['linux'])}"
