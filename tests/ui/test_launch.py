"""The window as its own process."""

import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from faceviewer.ui.shell.launch import show_splash
from faceviewer.ui.state.preferences import Preferences
from faceviewer.ui.widgets.theme import THEMES
from tests.ui.driving import pixels, scan_file

# Paints one corner of a square red, finds that pixel on screen, and picks there.
PICK_WHAT_IS_SEEN = """
import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from faceviewer.core.scan import Scan
from faceviewer.ui.shell.launch import start_qt
app = start_qt()
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.scene import Scene
from faceviewer.ui.viewport.surface import prepare_surface
from faceviewer.ui.viewport.view import Viewport
from tests.ui.driving import pixels

corners = np.array([[28.0, -42, 5], [32, -42, 5], [32, -38, 5], [28, -38, 5]])
square = Scan(corners, np.array([[0, 1, 2], [0, 2, 3]]), np.uint8([[255, 0, 0]] * 4))
view = Viewport(panes=2)
view.resize(601, 333)
view.show_scenes([None, Scene(prepare_surface(square), np.eye(4))])
view.set_camera(Camera(20, -10, z_mm=0))
view.show()
assert QTest.qWaitForWindowExposed(view)
seen = pixels(view.plotter.grabFramebuffer())
redness = (seen[..., 0] - seen[..., 2]).clip(0)
rows, columns = np.indices(redness.shape) + 0.5
at = QPointF(*(np.average(i, weights=redness) for i in (columns, rows))) / view.devicePixelRatioF()
print(view.devicePixelRatioF(), *view.pane_at(at).pick(at))
view.release()
"""

CLOSE_DURING_WORK = """
import sys, threading
from PySide6.QtCore import QTimer
from faceviewer.ui.shell import launch, start, window

def show_and_close(self, show=window.MainWindow.show):
    show(self)
    self.state.jobs.submit("stuck", lambda job: threading.Event().wait())
    QTimer.singleShot(300, self.close)

window.MainWindow.show = show_and_close
sys.exit(launch.launch(start.Start()))
"""


def python(*arguments, **variables):
    environment = {k: v for k, v in (os.environ | variables).items() if v is not None}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)


def test_a_screenshot_shows_the_analysed_scan(qapp, tmp_path):
    done = python("-m", "faceviewer", scan_file(tmp_path), "--screenshot", tmp_path / "shot.png")
    assert done.returncode == 0, done.stderr
    red, green, blue = pixels(QImage(str(tmp_path / "shot.png"))).transpose(2, 0, 1)
    assert ((red > green) & (green > blue) & (blue > 90)).mean() > 0.05


@pytest.mark.parametrize("factor", ["1", "1.5", "2"])
def test_picking_is_exact_at_any_scale_factor(qapp, factor):
    done = python("-c", PICK_WHAT_IS_SEEN, QT_SCALE_FACTOR=factor)
    assert done.returncode == 0, done.stderr
    assert list(map(float, done.stdout.split())) == pytest.approx(
        [float(factor), 30, -40, 5], abs=0.35
    )


def test_closing_during_work_exits_cleanly(qapp):
    done = python("-c", CLOSE_DURING_WORK)
    assert done.returncode == 0, done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it switches off X11 and its OpenGL")
@pytest.mark.parametrize(
    ("variables", "advice"),
    [
        ({"QT_QPA_PLATFORM": "xcb", "QT_XCB_GL_INTEGRATION": "none"}, "apt install"),
        ({"QT_QPA_PLATFORM": "absent"}, "apt install"),
        (dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")), "no display"),
    ],
)
def test_without_graphics_it_says_what_to_do(variables, advice):
    done = python("-m", "faceviewer", **variables)
    assert done.returncode == 2
    assert advice in " ".join(done.stderr.split())
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("name", THEMES)
def test_the_splash_is_drawn_at_once_and_then_goes(qtbot, monkeypatch, tmp_path, name):
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path))
    Preferences().set("theme", name)
    splash = show_splash()
    picture = splash.screen().grabWindow(splash.winId()).toImage()
    assert picture.pixelColor(10, 10).name().upper() == THEMES[name].panel
    qtbot.waitUntil(lambda: not splash.isVisible())
