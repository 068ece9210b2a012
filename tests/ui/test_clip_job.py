"""A clip in Inspect: its fused scan, its timeline and its frames."""

import shutil
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor

from faceviewer.datasets.simulated_camera import SimulatedCamera
from faceviewer.io.clip_writer import ClipWriter
from faceviewer.pipeline.tracker import Tracker
from faceviewer.ui.state.clip_track import Use
from faceviewer.ui.viewport.frames import head_scan
from faceviewer.ui.workspaces.inspect.timeline_plot import HEIGHT, use_colour
from tests.ui.conftest import PATIENCE_MS
from tests.ui.driving import click, drag, open_scan, press, scan_file
from tests.ui.searching import words_on_show

MAIN, WALL, DAMAGED, OTHER = range(12), 12, 13, range(14, 16)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    writer = ClipWriter(tmp_path_factory.mktemp("clips") / "Ada" / "visit", 15, True)
    for person, count in ((0, len(MAIN)), (None, 2), (5, len(OTHER))):
        for frame in islice(SimulatedCamera(person, paced=False), count):
            writer.add(replace(frame, time_s=writer.count / 15))
    sorted(writer.folder.glob("*.png"))[DAMAGED].write_bytes(b"no picture")
    return writer.folder


@pytest.fixture
def steps(monkeypatch):
    """The numbers of the frames that are tracked."""
    numbers, step = [], Tracker.step
    monkeypatch.setattr(Tracker, "step", lambda t, f: numbers.append(f.number) or step(t, f))
    return numbers


def test_a_clip_opens_fused_and_is_tracked_once(window, clip, steps, tmp_path):
    inspect = open_scan(window, clip)
    fused = window.state.document.current
    assert fused.scan.capture.frames_used == 12 and len(fused.analysis.keypoints) == 9
    assert "Fused from 12 of 16 frames" in inspect.timeline.place.text()
    assert "synthetic" in inspect.toolbar.remarks.text()
    assert list(fused.track.uses) == [Use.FUSED] * 12 + [Use.LOST] * 2 + [Use.OTHER_PERSON] * 2
    assert window.state.recent == [clip] and not window.state.browsed
    assert window.size().toTuple() == (1366, 700)

    open_scan(window, scan_file(tmp_path))
    assert not inspect.timeline.isVisible()
    open_scan(window, clip)
    assert inspect.timeline.isVisible() and steps == list(range(16))


def test_scrubbing_shows_each_frame_under_a_steady_camera(window, clip, qtbot):
    inspect, document = open_scan(window, clip), window.state.document
    fused, plot, camera = document.current, inspect.timeline.plot, inspect.canvas.viewport.camera
    drag(plot, *map(plot.place_of, range(1, 11)))
    shown = inspect.canvas.viewport.panes[-1].scene.analysis
    assert shown is document.frame.analysis and document.frame.tracked.number == 10
    assert shown.registration.angles_deg == pytest.approx(fused.track.angles_deg[10], abs=2.5)
    assert inspect.plots.plots["xz"].curve is shown.sweep.curves[0] and len(shown.regions) == 9
    assert document.current is fused

    press(window, "PgDown", "PgDown")
    assert document.frame.tracked.number == WALL and "No face" in inspect.timeline.place.text()
    press(window, "PgDown")
    assert "cannot be read" in document.frame.analysis.problems[0].message
    assert inspect.canvas.viewport.panes[0].pick(QPointF(100, 100)) is None
    plot.setFocus()
    press(window, "End")
    assert "Maybe someone else" in inspect.timeline.place.text()
    press(window, "0")
    assert inspect.canvas.viewport.panes[-1].scene.analysis is fused.analysis
    assert inspect.canvas.viewport.camera == camera and not window.banner.isVisible()

    inspect.viewing.update(colouring="depth")
    press(window, "Space")
    qtbot.waitUntil(lambda: not window.state.playhead.is_playing, timeout=PATIENCE_MS)
    window.wait_until_drawn()
    scene = inspect.canvas.viewport.panes[-1].scene
    assert document.frame.tracked.number == 15 and len(scene.rgb) == len(document.frame.scan.points)


def test_only_the_fused_scan_can_be_corrected(window, clip):
    inspect, document = open_scan(window, clip), window.state.document
    inspect.tabs.setCurrentWidget(inspect.correct)
    document.correct("Nudge", nudge_deg=(5.0, 0.0, 0.0))
    click(inspect.timeline.plot, inspect.timeline.plot.place_of(4))
    assert not document.frame.analysis.corrections and not inspect.correct.controls.isEnabled()
    assert "A single frame cannot be corrected" in words_on_show(window)
    press(window, "N", ".", "Ctrl+Right")
    assert document.history.count() == 1 and not inspect.viewing.look.tool

    press(window, "Ctrl+Z")
    assert document.frame is None and not document.current.analysis.corrections


def test_cancelling_keeps_the_open_scan(window, clip, tmp_path):
    path = scan_file(tmp_path)
    open_scan(window, path)
    window.state.open_paths([clip])
    window.status.cancel.click()
    window.wait_until_drawn()
    assert window.state.document.current.path == path
    assert window.banner.message == "Opening the scan was cancelled."


def test_a_clip_is_one_row_of_the_browser(window, clip, tmp_path):
    shutil.copytree(clip, tmp_path / "scans" / "Ada" / "visit")
    inspect = open_scan(window, tmp_path / "scans")
    assert [row.path.name for row in inspect.browser.scans.rows] == ["visit"]
    assert inspect.timeline.isVisible()


def test_one_lost_frame_in_ten_thousand_is_marked(window, clip):
    plot = open_scan(window, clip).timeline.plot
    track, rows = window.state.playhead.track, np.arange(10_000) % len(MAIN)
    rows[7000] = WALL
    columns = ("times_s", "angles_deg", "confidences", "uses")
    frames = tuple(track.frames[row] for row in rows)
    plot.show_track(
        replace(track, frames=frames, **{c: getattr(track, c)[rows] for c in columns}), 0
    )
    picture = plot.grab().toImage()
    bar = [picture.pixelColor(x, HEIGHT - 2) for x in range(picture.width())]
    assert bar.count(QColor(use_colour(Use.LOST))) == 1
    assert bar.index(QColor(use_colour(Use.LOST))) == pytest.approx(plot.place_of(7000).x(), abs=2)


@pytest.mark.parametrize("is_draft", [False, True])
def test_a_head_is_cut_from_its_frame_without_moving_a_point(qapp, is_draft):
    frame = next(iter(SimulatedCamera(0, paced=False)))
    tracked = Tracker().step(frame)
    points = head_scan(frame, tracked, is_draft).points
    rows, columns = np.rint(frame.intrinsics.project(points)).astype(int)
    assert np.allclose(frame.depth_mm[rows, columns], -points[:, 2]) and points[:, 2].min() > -1000
    for landmark in tracked.landmarks.values():
        assert np.linalg.norm(points - landmark, axis=1).min() < 6
