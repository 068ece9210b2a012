"""Starts Qt, or says what is missing."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from faceviewer.errors import FaceviewerError

if TYPE_CHECKING:
    from PySide6.QtCore import QCoreApplication

OPENGL = (3, 2)
ADVICE = {
    "linux": (
        "Install Mesa and Qt's system libraries. On Debian or Ubuntu: sudo apt install libgl1 "
        "libegl1 libgl1-mesa-dri libglx-mesa0 libxcb-cursor0 libxkbcommon-x11-0."
    ),
    "win32": "Update the graphics driver. In a virtual machine or remote desktop, install Mesa3D.",
    "darwin": "In a virtual machine, turn on 3-D acceleration.",
}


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


def _has_opengl() -> bool:
    from PySide6.QtGui import QOpenGLContext

    context = QOpenGLContext()
    if not context.create():
        return False
    return (context.format().majorVersion(), context.format().minorVersion()) >= OPENGL


def _explain(problem: str) -> str:
    return f"{problem} {ADVICE.get(sys.platform, ADVICE['linux'])}"
