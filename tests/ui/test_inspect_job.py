"""Inspecting a registration, from start to finish."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF

from faceviewer.core.geometry import angle_between_deg, apply, turn
from faceviewer.core.scan import Scan
from faceviewer.io.landmarks import write_landmarks
from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.ui.panels.pictures import picture_of
from faceviewer.ui.workspaces.inspect.maps import SCALES
from faceviewer.ui.workspaces.inspect.stages import STEPS
from tests.ui.driving import (
    NONE,
    analysis,
    click,
    colour_at,
    drag,
    mouse,
    open_scan,
    pixels,
    press,
    scan_file,
)


@pytest.fixture
def inspect(window, tmp_path):
    return open_scan(window, scan_file(tmp_path, yaw_deg=15, pitch_deg=6))


def shown(inspect):
    return inspect.canvas.viewport.panes[-1].scene


def test_each_stage_shows_its_pose_numbers_and_time(window, inspect):
    result = analysis(window)
    yaw, pitch, roll = result.sweep.picked_deg
    expected = {
        "raw": (np.eye(3), f"{len(result.scan.points):,} points"),
        "cropped": (np.eye(3), "soft-edged sphere of radius 80 mm"),
        "xz": (turn(yaw), f"{result.sweep.curves[0].designated_mm2:,.0f} mm²"),
        "yz": (turn(yaw, pitch), f"{result.sweep.curves[1].designated_mm2:,.0f} mm²"),
        "xy": (turn(yaw, pitch, roll), "pose used"),
        "refined": (result.registration.transform, "from the face model"),
        "depth": (result.registration.transform, "161 × 191 cells"),
        "keypoints": (result.registration.transform, "9 of 9 keypoints"),
    }
    assert list(expected) == list(STEPS)
    for name, (pose, numbers) in expected.items():
        press(window, "Right" if name in ("xz", "depth") else "]")
        assert inspect.stages.buttons[name].isChecked()
        assert angle_between_deg(shown(inspect).pose, pose) < 0.1
        assert numbers in inspect.stages.numbers.text()
        assert inspect.stages.buttons[name].time.endswith("s")
        assert inspect.canvas.depth_view.isVisible() == (name == "depth")


def test_dragging_along_a_curve_turns_the_face(window, inspect):
    plot = inspect.plots.plots["yz"]
    drag(plot.viewport(), plot.place_of(0), plot.place_of(20), plot.place_of(40))
    wanted = turn(analysis(window).sweep.picked_deg[0], 40)
    assert angle_between_deg(shown(inspect).pose, wanted) < 1
    assert "Turned +40" in inspect.stages.numbers.text()


def test_playing_sweeps_each_plane_and_ends_on_their_pick(window, inspect):
    sweep = inspect.plots.sweep
    inspect.plots.play.trigger()
    for sixth, plane in ((1, "xz"), (3, "yz"), (5, "xy"), (6, "xy")):
        sweep.setCurrentTime(sweep.duration() * sixth // 6)
        assert inspect.stages.buttons[plane].isChecked()
    assert sweep.state() == sweep.State.Stopped
    assert angle_between_deg(shown(inspect).pose, analysis(window).sweep.rotation) < 0.1


def test_every_colouring_and_layer_changes_the_picture(window, inspect):
    viewport = inspect.canvas.viewport
    click(inspect.toolbar.beside.buttons["none"])
    before = pixels(picture_of(viewport, 0.5))
    for name, scale in SCALES.items():
        inspect.toolbar.colourings[name].trigger()
        window.wait_until_drawn()
        assert shown(inspect).scale is scale
        before, earlier = pixels(picture_of(viewport, 0.5)), before
        assert (before != earlier).any(axis=2).mean() > 0.05
    for name, switch in inspect.toolbar.switches.items():
        switch.trigger()
        window.wait_until_drawn()
        before, earlier = pixels(picture_of(viewport, 0.5)), before
        assert (before != earlier).any(axis=2).sum() > 5, name


def test_the_cursor_reads_coordinates_and_measures(window, inspect, qtbot):
    viewport, marks = inspect.canvas.viewport, analysis(window).registration.landmarks
    pane = viewport.panes[-1]
    at = pane.registered_to_screen(np.array([20.0, 30.0, 0.0]))
    mouse(viewport.overlay, QEvent.Type.MouseMove, at, NONE, NONE)
    qtbot.waitUntil(lambda: window.status.readout.text().startswith("x 20.0   y 30.0"))

    press(window, "M")
    ends = [marks[name].position for name in ("nose_tip", "nasion")]
    for end in ends:
        click(viewport.overlay, pane.file_to_screen(end))
    assert np.allclose(shown(inspect).ruler, ends, atol=0.5)
    press(window, "Esc")
    assert not shown(inspect).ruler


def test_both_panes_follow_one_camera(window, inspect):
    viewport = inspect.canvas.viewport
    drag(viewport.overlay, QPointF(30, 200), QPointF(80, 200))
    assert [pane.camera.yaw_deg for pane in viewport.panes] == [-20, -20]
    for key, towards in (("2", (1, 0, 0)), ("3", (0, 1, 0)), ("1", (0, 0, 1))):
        press(window, key)
        for pane in viewport.panes:
            direction = pane.renderer.GetActiveCamera().GetViewPlaneNormal()
            assert np.allclose(direction, towards, atol=1e-6)


def test_a_landmark_file_beside_the_scan_is_compared(window, inspect, tmp_path):
    tip = analysis(window).registration.nose_tip
    write_landmarks(tmp_path / "face.pp", {"pronasale": tip + [3, 0, 4]})
    open_scan(window, tmp_path / "face.ply")
    inspect.tabs.setCurrentWidget(inspect.points)
    assert "mean error 5.0 mm" in inspect.points.summary.text()
    assert "landmarks" in shown(inspect).layers
    assert [pair.ours for pair in shown(inspect).references] == ["nose_tip"]

    open_scan(window, scan_file(tmp_path, "other.ply", person=4))
    assert shown(inspect).references == ()
    assert "landmarks" not in shown(inspect).layers


@pytest.mark.parametrize("as_cloud", [False, True])
def test_vertex_colours_are_shown_until_switched_off(window, tmp_path, as_cloud):
    face = synthetic_scan(3)
    green = np.tile(np.uint8([20, 200, 20]), (len(face.points), 1))
    write_ply(
        tmp_path / "green.ply", Scan(face.points, face.triangles[: 0 if as_cloud else None], green)
    )
    viewport = open_scan(window, tmp_path / "green.ply").canvas.viewport
    cheek = viewport.panes[-1].registered_to_screen(np.array([-15.0, 60.0, 0.0]))
    red, green, _ = colour_at(viewport, cheek)
    assert green > 3 * red
    press(window, "T")
    red, green, _ = colour_at(viewport, cheek)
    assert red > green > 80


def test_a_texture_is_shown_the_right_way_up(window, tmp_path):
    from PIL import Image

    face = synthetic_scan(3)
    picture = np.zeros((8, 8, 3), np.uint8)
    picture[:4, :, 0] = picture[4:, :, 2] = 255
    Image.fromarray(picture).save(tmp_path / "skin.png")
    (tmp_path / "face.mtl").write_text("newmtl skin\nmap_Kd skin.png\n")
    uv = (face.points[:, :2] - face.points[:, :2].min(axis=0)) / np.ptp(face.points[:, :2], axis=0)
    with (tmp_path / "face.obj").open("w") as file:
        file.write("mtllib face.mtl\nusemtl skin\n")
        np.savetxt(file, face.points, "v %.3f %.3f %.3f")
        np.savetxt(file, uv, "vt %.4f %.4f")
        np.savetxt(file, np.repeat(face.triangles + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")
    viewport = open_scan(window, tmp_path / "face.obj").canvas.viewport
    for height_mm, channel in ((60.0, 0), (-55.0, 2)):
        at = viewport.panes[-1].registered_to_screen(np.array([0, height_mm, 0]))
        assert colour_at(viewport, at).argmax() == channel


def test_the_real_scan_is_turned_frontal_with_nine_keypoints(window, real_scans):
    inspect = open_scan(window, real_scans / "meshmonk_demo_face.obj")
    marks = analysis(window).registration.landmarks
    right, left = (
        apply(shown(inspect).pose, marks[f"eye_outer_{side}"].position)
        for side in ("right", "left")
    )
    assert np.allclose(right * [-1, 1, 1], left, atol=5)
    assert np.linalg.norm(marks["nose_tip"].position - (1.3, 63.9, 212.3)) < 5
    assert "9 of 9 keypoints" in inspect.stages.numbers.text()
    assert len(shown(inspect).analysis.regions) == 9
    assert all(plot.curve for plot in inspect.plots.plots.values())
