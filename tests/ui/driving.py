"""Drives the window as a user would: real mouse and key events, then a wait for the drawing."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.ui.panels.pictures import picture_of

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton


def scan_file(folder, name="face.ply", person=3, **options):
    write_ply(folder / name, synthetic_scan(person, **options))
    return folder / name


def open_scan(window, path):
    window.state.open_paths([path])
    window.wait_until_drawn()
    return window.workspace


def analysis(window):
    return window.state.document.current.analysis


def mouse(widget, kind, at, button=LEFT, held=LEFT):
    event = QMouseEvent(kind, at, widget.mapToGlobal(at), button, held, Qt.KeyboardModifier(0))
    QApplication.sendEvent(widget, event)


def drag(widget, start, *through):
    mouse(widget, QEvent.Type.MouseButtonPress, start)
    for at in through:
        mouse(widget, QEvent.Type.MouseMove, at, button=NONE)
        QTest.qWait(5)
    mouse(widget, QEvent.Type.MouseButtonRelease, (start, *through)[-1], held=NONE)
    widget.window().wait_until_drawn()


def click(widget, at=None):
    drag(widget, QPointF(widget.rect().center()) if at is None else at)


def press(window, *sequences):
    for keys in sequences:
        QTest.keySequence(window.focusWidget() or window, keys)
    window.wait_until_drawn()


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return (
        np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)
    )


def colour_at(viewport, at):
    return pixels(picture_of(viewport, 1))[int(at.y()), int(at.x())]
