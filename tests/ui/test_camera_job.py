"""A live camera in Inspect."""

import os
import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtTest import QTest

from faceviewer.core.errors import CameraError, FaceviewerError
from faceviewer.core.geometry import apply
from faceviewer.datasets import cameras
from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.gallery.enrolment import enroll
from faceviewer.gallery.file import GalleryFile
from faceviewer.io.clip_writer import ClipWriter
from faceviewer.io.clips import open_clip
from faceviewer.pipeline.tracker import Tracker
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.panels.export_parts import PartsDialog
from tests.ui.conftest import PATIENCE_MS
from tests.ui.driving import open_scan, press, scan_file
from tests.ui.searching import own_scans, words_on_show
from tests.ui.test_launch import python


class SteppedCamera(SimulatedCamera):
    """Gives as many frames as a test allows, so that none depends on the machine's speed."""

    def __init__(self):
        super().__init__(paced=False)
        self.allowed, self.given, self.is_unplugged = 0, 0, False
        self.closed = threading.Event()

    def __iter__(self):
        for frame in super().__iter__():
            while self.given >= self.allowed and not self.is_unplugged:
                if self.closed.wait(0.005):
                    return
            if self.is_unplugged:
                raise CameraError("Check its cable.")
            yield frame
            self.given += 1

    def close(self):
        self.closed.set()


@pytest.fixture
def source(window, monkeypatch):
    source = SteppedCamera()
    monkeypatch.setattr(cameras, "open_camera", lambda name: source)
    yield source
    source.close()


@pytest.fixture
def film(window, source, qtbot):
    """Let some more frames through, and wait until the last is drawn."""

    def film(frames):
        camera = window.state.camera
        if not camera.is_open:
            window.commands.cameras.simulated.trigger()
        for _ in range(frames):
            source.allowed += 1
            qtbot.waitUntil(
                lambda: number_on_show(camera) == source.allowed - 1, timeout=PATIENCE_MS
            )
        window.wait_until_drawn()
        return window.workspace.camera_panel

    return film


def number_on_show(camera):
    return camera.sight and camera.sight.moment.frame.number


def until(qtbot, window, check):
    qtbot.waitUntil(lambda: bool(check()), timeout=PATIENCE_MS)
    window.wait_until_drawn()


def files_in(*folders):
    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in paths if path.suffix != ".ini"}


def test_the_features_ride_on_the_newest_frame(window, source, film, monkeypatch):
    film(4)
    state, inspect = window.state, window.workspace
    words = words_on_show(window)
    assert "Camera on. Nothing is saved" in words and "4 frames fused" in words
    assert "synthetic" in inspect.toolbar.remarks.text() and not inspect.tabs.isVisible()
    assert inspect.camera_panel.coverage.map.covered.mean() > 0.2
    assert window.size().toTuple() == (1366, 700)

    monkeypatch.setattr("faceviewer.ui.state.camera.STEADY_FRAMES", 99)  # holds the analysis back
    film(8)
    pane, now = inspect.canvas.viewport.panes[0], state.camera.sight.moment.tracked
    assert pane.scene.surface is state.camera.sight.surface and "flower" in pane.scene.layers
    assert abs(now.angles_deg[0] - state.document.frame.tracked.angles_deg[0]) > 5
    tip_mm = apply(pane.scene.surface_pose, now.landmarks["nose_tip"])
    assert np.linalg.norm(apply(pane.from_registered, np.zeros(3)) - tip_mm) < 3
    assert pane.scene.surface_pose[:3, :3] == pytest.approx(np.eye(3), abs=1e-4)


def test_a_slow_tracker_drops_frames_but_the_recording_does_not(
    window, source, film, qtbot, tmp_path, monkeypatch
):
    film(1)
    camera, step, tracked, go_on = window.state.camera, Tracker.step, [], threading.Event()

    def stall(tracker, frame):
        tracked.append(frame.number)
        go_on.wait(PATIENCE_MS / 1000)
        return step(tracker, frame)

    monkeypatch.setattr(Tracker, "step", stall)
    camera.record(tmp_path / "clip")
    source.allowed = 2
    qtbot.waitUntil(lambda: tracked == [1], timeout=PATIENCE_MS)
    source.allowed = 7
    qtbot.waitUntil(lambda: source.given == 7, timeout=PATIENCE_MS)
    go_on.set()
    until(qtbot, window, lambda: number_on_show(camera) == 6)
    assert tracked == [1, 6] and len(open_clip(tmp_path / "clip")) == 6


def test_people_come_and_go(window, source, film):
    panel, camera = film(4), window.state.camera
    first = camera.sitting.tracked.person
    panel.nobody.click()
    film(6)
    assert "Step in front of the camera" in words_on_show(window)
    assert "of the last person seen" in words_on_show(window) and panel.keep.isEnabled()
    panel.stranger.click()
    film(8)
    assert camera.sitting.tracked.person != first and camera.sitting.frames <= 8
    panel.restart.click()
    assert not panel.keep.isEnabled()
    film(2)
    assert camera.sitting.frames <= 2


def test_a_kept_scan_is_used_like_any_other_and_never_saved_unasked(
    window, source, film, qtbot, tmp_path, tmp_path_factory, monkeypatch
):
    chosen = tmp_path_factory.mktemp("chosen")
    state, gallery = window.state, chosen / "people.gallery"
    enroll(gallery, own_scans() / "gallery")
    other = scan_file(chosen)
    open_scan(window, gallery)
    home = Path(os.environ["FACEVIEWER_HOME"])
    before = files_in(home, tmp_path)

    film(6)
    press(window, "Ctrl+K")
    source.allowed = np.inf
    until(qtbot, window, lambda: source.closed.is_set() and state.gallery.search.value)
    kept = state.document.current
    assert kept.scan.capture.frames_used == 6 and not state.camera.is_open
    assert state.gallery.search.value.match is None and window.workspace.tabs.isVisible()
    assert "synthetic · not saved" in window.workspace.toolbar.remarks.text()
    state.document.correct("Nudge", nudge_deg=(2.0, 0.0, 0.0))
    for name in ("recognise", "present", "inspect"):
        window.show_workspace(name)
        window.wait_until_drawn()
    state.preferences.save()
    assert files_in(home, tmp_path) == before and not state.recent
    assert not any("Camera" in ini.read_text() for ini in tmp_path.rglob("*.ini"))

    open_scan(window, other)
    press(window, "Ctrl+Z")
    assert state.document.current is kept

    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: chosen)
    monkeypatch.setattr(PartsDialog, "exec", lambda _: True)
    press(window, "Ctrl+E")
    assert (chosen / "Camera scan 1.depth.tif").exists()
    monkeypatch.setattr(Editor, "_ask_name", lambda *_: "Visitor")
    Editor(state).add_open_scan()
    window.wait_until_drawn()
    assert "Visitor" in GalleryFile(gallery).people()
    assert state.gallery.search.value.match == "Visitor"


def test_unplugging_loses_neither_the_scan_nor_the_recording(
    window, source, film, qtbot, tmp_path, monkeypatch
):
    (tmp_path / "notes.txt").write_text("mine")
    monkeypatch.setattr(dialogs, "ask_folder", lambda *_: tmp_path)
    panel = film(2)
    panel.record.click()
    film(3)
    assert "Recording: 3 frames saved" in words_on_show(window)
    assert "Nothing is saved" not in words_on_show(window)
    source.is_unplugged = True
    until(qtbot, window, lambda: window.state.camera.error)
    (folder,) = tmp_path.glob("clip *")
    assert window.banner.message == f"Check its cable. The clip is in {folder}."
    assert len(open_clip(folder)) == 3 and open_clip(folder).is_synthetic
    assert "The camera is off" in words_on_show(window) and source.closed.is_set()
    panel.keep.click()
    window.wait_until_drawn()
    assert window.state.document.current.scan.capture.frames_used == 5


def test_a_full_disk_stops_the_recording_alone(window, film, qtbot, tmp_path, monkeypatch):
    def refuse(*_):
        raise FaceviewerError("The disk is full.")

    monkeypatch.setattr(ClipWriter, "add", refuse)
    film(1)
    window.state.camera.record(tmp_path / "clip")
    film(2)
    until(qtbot, window, lambda: not window.state.camera.recording)
    assert "The disk is full" in window.banner.message and window.state.camera.is_on


def test_a_camera_that_cannot_start_leaves_the_open_scan(window, qtbot, tmp_path, monkeypatch):
    def refuse(name):
        raise CameraError("No RealSense camera is connected.")

    monkeypatch.setattr(cameras, "open_camera", refuse)
    inspect = open_scan(window, scan_file(tmp_path))
    window.commands.cameras.real.trigger()
    until(qtbot, window, lambda: not window.state.camera.is_open)
    assert window.banner.message == "No RealSense camera is connected."
    assert (
        inspect.canvas.viewport.panes[-1].scene.analysis is window.state.document.current.analysis
    )


@pytest.mark.parametrize("how", ["scan", "close"])
def test_opening_a_scan_or_closing_stops_the_camera(window, source, film, tmp_path, how):
    film(2)
    source.allowed = np.inf
    if how == "scan":
        window.state.open_paths([scan_file(tmp_path)])
    else:
        window.close()
    for _ in range(PATIENCE_MS // 20):
        if not source.closed.is_set():
            QTest.qWait(10)
            source.closed.wait(0.01)
    assert source.closed.is_set() and window.state.camera.sitting is None
    assert window.state.document.frame is None and not window.status.camera.isVisible()


def test_launch_loads_no_camera(qapp):
    done = python("-c", "import sys, faceviewer.ui.shell.app; print(*sys.modules)")
    heavy = {"faceviewer.datasets.cameras", "faceviewer.io.clip_writer", "pyrealsense2", "numba"}
    assert "faceviewer.ui.state.camera" in done.stdout and not heavy & set(done.stdout.split())


def test_the_command_opens_a_camera(qapp, tmp_path):
    shot = tmp_path / "shot.png"
    done = python("-m", "faceviewer", "view", "--camera", "simulated", "--screenshot", shot)
    assert done.returncode == 0 and shot.exists(), done.stderr
