"""A small gallery of the user's own, and the means to drive the workspaces that search it."""

import os
from functools import cache
from pathlib import Path

from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QLabel, QLineEdit, QWidget

from tests.ui.driving import LEFT, click, scan_file

PEOPLE = {"Ada": 101, "Bo &amp; co": 102, "Cyrus": 103, "Dilys": 104}


@cache
def own_scans():
    """Return a folder with gallery/, probes/ and stranger.ply, made once beside the cache."""
    folder = Path(os.environ["FACEVIEWER_HOME"], "own")
    for name, person in PEOPLE.items():
        scan_file(folder / "gallery" / name, "first.ply", person)
        scan_file(folder / "probes" / name, "second.ply", person, sitting=1, yaw_deg=15, smile=0.3)
    scan_file(folder, "stranger.ply", 105)
    return folder


def probe_of(name):
    return own_scans() / "probes" / name / "second.ply"


def start(window, workspace, scan=None, gallery=None, probes=None):
    """Do what `faceviewer SCAN --gallery G --workspace W` does."""
    window.state.open_paths([scan or probe_of("Cyrus")])
    window.state.gallery.open(gallery or own_scans() / "gallery", probes)
    window.show_workspace(workspace)
    window.wait_until_drawn()
    return window.workspace


def finding(window):
    return window.state.gallery.search.value


def click_card(cards, place):
    click(cards.viewport(), QPointF(cards.visualRect(cards.model().index(place)).center()))


def click_button(window, text):
    (button,) = [
        button
        for button in window.findChildren(QAbstractButton)
        if button.isVisible() and button.text().strip() == text
    ]
    QTest.mouseClick(button, LEFT)
    window.wait_until_drawn()


def words_on_show(window):
    """Return the text of everything visible but what is painted."""
    words = [window.windowTitle()]
    for widget in window.findChildren(QWidget):
        if widget.isVisible():
            words += [widget.toolTip(), widget.accessibleName()]
            if isinstance(widget, QLabel | QAbstractButton | QLineEdit):
                words.append(widget.text())
            if isinstance(widget, QAbstractItemView):
                model = widget.model()
                words += [str(model.index(row, 0).data()) for row in range(model.rowCount())]
    return "\n".join(words)
