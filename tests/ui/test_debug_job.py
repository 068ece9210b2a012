"""Debugging a keypoint failure, from start to finish."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from faceviewer.core.geometry import angle_between_deg, apply
from faceviewer.core.problems import Cause, Status
from faceviewer.core.scan import Scan
from faceviewer.core.settings import PRESETS
from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import synthetic_scan
from faceviewer.pipeline.source import analyse
from faceviewer.storage import corrections as correction_store
from faceviewer.ui.widgets.theme import HOLE, rgb_of
from faceviewer.ui.workspaces.inspect.problems_panel import FacePicker
from tests.frames import frame
from tests.ui.driving import analysis, click, drag, open_scan, pixels, press, scan_file

GASH = [(x, 2 - x / 9, 5 + x / 4) for x in range(20, 80, 6)]


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "scans"
    scan_file(root, "Ann/a.ply", person=1)
    scan_file(root, "Ann/b.ply", person=1, sitting=1)
    scan_file(root, "Bob/a.ply", person=2)
    scan_file(root, "Bob/gash.ply", person=2, holes=GASH)
    (root / "Bob" / "torn.ply").write_text("ply\nformat")
    return root


def names(inspect):
    return [f"{entry.subject}/{entry.path.stem}" for entry in inspect.browser.scans.rows]


def slide(slider, *values):
    slider.slider.setSliderDown(True)
    for value in values:
        slider.slider.setValue(round(value * 10))
        QTest.qWait(5)
    slider.slider.setSliderDown(False)
    slider.window().wait_until_drawn()


def test_the_browser_lists_the_worst_first_filters_and_steps(window, folder):
    inspect = open_scan(window, folder)
    browser, document = inspect.browser, window.state.document
    assert names(inspect)[:2] == ["Bob/torn", "Bob/gash"]
    assert browser.count.text() == "5 scans · 2 to check"
    assert document.current.path.name == "gash.ply"  # the worst that can be read
    press(window, "Up")
    assert "torn.ply" in window.banner.text.text()
    assert document.current.path.name == "gash.ply"
    press(window, "Down", "Down")
    assert document.current.path == browser.scans.rows[2].path
    assert not window.banner.isVisible()
    row = browser.list.visualRect(browser.scans.index(4))
    click(browser.list.viewport(), QPointF(row.center()))
    assert document.current.path == browser.scans.rows[4].path

    browser.causes.setCurrentIndex(browser.causes.findData(Cause.MIRRORED_KEYPOINT.value))
    browser.causes.activated.emit(0)
    assert names(inspect) == ["Bob/gash"]


def test_new_settings_revise_the_browser_and_keep_the_users_place(window, folder, tmp_path):
    browser, document = open_scan(window, folder / "Ann").browser, window.state.document
    open_scan(window, scan_file(tmp_path, "elsewhere.ply"))
    browser.search.setText("b.ply")
    (before,) = browser.scans.rows
    document.change_settings(replace(document.settings, matcher="icp"))
    assert browser.scans.rows == [before]
    document.change_settings(replace(document.settings, iso_depth_mm=5))
    window.wait_until_drawn()
    (after,) = browser.scans.rows
    assert after.summary.keypoints_mm[1, 2] == pytest.approx(-5)
    assert document.current.path.name == "elsewhere.ply"


def test_the_open_scans_folder_is_one_click_away(window, folder):
    inspect = open_scan(window, folder / "Ann" / "b.ply")
    click(inspect.browser.nearby)
    assert len(inspect.browser.scans.rows) == 2
    assert window.state.document.current.path.name == "b.ply"


def test_each_kind_of_problem_has_its_card_and_its_stage(window, tmp_path):
    inspect, document = open_scan(window, scan_file(tmp_path)), window.state.document
    sound = analysis(window)

    def stage_of(cause):
        window.wait_until_drawn()
        cards = [card for card in inspect.problems.cards if card.isVisible()]
        assert all(card.advice.text() for card in cards)
        shown = [each for card in cards for each in (card, *card.effects) if each.isVisible()]
        next(each for each in shown if each.problem.cause is cause).click()
        return inspect.viewing.look.stage

    lip = sound.keypoints[7].ray
    document.correct("Deepen", iso_depth_mm=-lip.points_mm[lip.radii_mm < 24, 2].min() - 0.1)
    assert stage_of(Cause.RAY_GRAZES) == "keypoints"
    document.correct("Deepen", iso_depth_mm=80.0)
    assert stage_of(Cause.RAY_MISSES) == "keypoints"
    document.correct("Misplace", nose_tip=tuple(sound.registration.landmarks["subnasale"].position))
    assert stage_of(Cause.WRONG_NOSE_TIP) == "cropped"
    document.history.setIndex(0)
    document.change_settings(replace(PRESETS["paper"], crop_height_mm=50))
    assert stage_of(Cause.SWEEP_AT_LIMIT) in ("xz", "yz", "xy")
    square = replace(PRESETS["paper"], crop_width_mm=70, crop_height_mm=70)
    across, up, _ = analyse(sound.scan, square).sweep.crop_mm.std(axis=0)
    document.change_settings(replace(square, crop_height_mm=float(70 * across / up)))
    assert stage_of(Cause.FLAT_VARIANCE) == "xy"

    document.change_settings(PRESETS["default"])
    open_scan(window, scan_file(tmp_path, "pocked.ply", holes=[(35, -10, 7)]))
    document.correct("Misplace", keypoints=((2, (35.0, -10.0)),), petal_radius_mm=5.0)
    assert stage_of(Cause.FILLED_KEYPOINT) == stage_of(Cause.REGION_OFF_SCAN) == "keypoints"
    assert inspect.plots.main.ray.keypoint.number == 2


def test_dragging_c1_moves_the_nose_tip_in_one_step(window, tmp_path):
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    before, place = analysis(window).registration, viewport.panes[-1].registered_to_screen
    drag(viewport.overlay, *(place(np.array([0, y_mm, 0])) for y_mm in (0.0, 4.0, 6.0)))
    moved = apply(before.transform, analysis(window).registration.nose_tip)
    assert moved[:2] == pytest.approx((0, 6), abs=0.1)
    assert window.state.document.history.count() == 1


def test_a_mirrored_keypoint_is_explained_mended_and_undone(window, folder):
    inspect = open_scan(window, folder)
    open_scan(window, folder / "Bob" / "gash.ply")
    inspect.tabs.setCurrentWidget(inspect.problems)
    card = next(c for c in inspect.problems.cards if c.problem.cause is Cause.MIRRORED_KEYPOINT)
    assert card.message.text().startswith("c2")
    assert card.stage.text() == "Stage: Keypoints"

    click(card)
    assert np.allclose(inspect.canvas.viewport.camera.centre_mm, card.problem.where_mm)
    assert inspect.canvas.depth_view.isVisible()
    assert inspect.plots.main.ray.isVisible()
    assert inspect.plots.main.ray.keypoint.number == 2

    before = analysis(window)
    click(inspect.problems.mend)
    assert inspect.correct.isVisible()
    slide(inspect.correct.lengths["iso_depth_mm"], 6, 4, 1.5)
    after = analysis(window)
    assert after.contour.depth_mm == 1.5
    assert not after.keypoints[1].inferred
    assert after.depth is before.depth
    assert "manual" in inspect.toolbar.remarks.text()
    entry = next(e for e in inspect.browser.scans.rows if e.path.stem == "gash")
    assert entry.summary.corrected
    assert Cause.MIRRORED_KEYPOINT not in [problem.cause for problem in entry.problems]

    press(window, "Ctrl+Z")
    assert analysis(window).keypoints[1].inferred
    assert not correction_store.corrected_keys()
    press(window, "Ctrl+Shift+Z")
    assert analysis(window).contour.depth_mm == 1.5


@pytest.mark.parametrize("view", ["raw", "depth"])
def test_a_keypoint_is_dragged_in_either_view(window, tmp_path, view):
    inspect = open_scan(window, scan_file(tmp_path, yaw_deg=10))
    click(inspect.toolbar.beside.buttons[view])
    canvas = inspect.canvas
    widget, place = canvas.viewport.overlay, canvas.viewport.panes[-1].registered_to_screen
    if view == "depth":
        widget, place = canvas.depth_view, canvas.depth_view.to_screen
    start = place(analysis(window).keypoints[5].position_mm)
    click(widget, start)
    assert inspect.plots.main.ray.keypoint.number == 6
    assert not analysis(window).corrections

    drag(widget, start, place(np.array([-24.0, 2, 0])), place(np.array([-30.0, 5, 0])))
    keypoint = analysis(window).keypoints[5]
    assert keypoint.manual
    assert np.allclose(keypoint.position_mm[:2], (-30, 5), atol=0.05)
    assert window.state.document.history.count() == 1


def test_the_depth_image_marks_holes(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path, holes=[(35, -10, 7)]))
    click(inspect.stages.buttons["depth"])
    view = inspect.canvas.depth_view
    at = view.to_screen(np.array([35, -10])) * view.devicePixelRatioF()
    assert np.allclose(
        pixels(view.grab().toImage())[int(at.y()), int(at.x())], rgb_of(HOLE), atol=2
    )


def test_flowers_of_the_same_and_of_other_people_are_overlaid(window, folder):
    inspect = open_scan(window, folder)
    open_scan(window, folder / "Ann" / "a.ply")
    for kind in ("same", "other"):
        inspect.toolbar.switches["flowers", kind].trigger()
    window.wait_until_drawn()
    scene = inspect.canvas.viewport.panes[-1].scene
    other, same, own = (curves.lines_mm[-1][::8, :2] for curves in scene.curves)
    assert np.allclose(own, [k.position_mm[:2] for k in analysis(window).keypoints[1:]])
    assert 0 < np.abs(same - own).mean() < np.abs(other - own).mean()


def test_a_clicked_tip_and_a_nudge_are_saved_at_once_and_used_by_commands(
    window, tmp_path, monkeypatch
):
    monkeypatch.setattr(correction_store, "data_folder", lambda: tmp_path / "data")
    (tmp_path / "data").mkdir()
    path = scan_file(tmp_path)
    original = path.read_bytes()
    inspect = open_scan(window, path)
    viewport, before = inspect.canvas.viewport, analysis(window).registration
    press(window, "N")
    click(viewport.overlay, viewport.panes[-1].registered_to_screen(np.array([2.0, 3.0, 0.0])))
    tip = analysis(window).registration.nose_tip
    assert np.linalg.norm(tip - before.nose_tip) == pytest.approx(np.hypot(2, 3), abs=0.5)

    hinted = analysis(window).registration.transform
    slide(inspect.correct.nudges["Roll"], 2, 5)
    nudged = analysis(window).registration.transform
    assert angle_between_deg(hinted, nudged) == pytest.approx(5, abs=0.01)

    # The window is still open, so this is all that a crash would leave.
    monkeypatch.setenv("FACEVIEWER_HOME", str(tmp_path))
    command = [sys.executable, "-m", "faceviewer", "inspect", str(path), "--json"]
    reported = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert np.allclose(reported["transform"], nudged, atol=1e-3)
    assert path.read_bytes() == original


def test_undo_reaches_back_to_an_earlier_scan(window, folder):
    inspect = open_scan(window, folder / "Ann" / "a.ply")
    slide(inspect.correct.lengths["petal_radius_mm"], 10)
    open_scan(window, folder / "Bob" / "a.ply")
    assert not analysis(window).corrections
    press(window, "Ctrl+Z")
    assert window.state.document.current.path.parent.name == "Ann"
    assert analysis(window).regions[1].radius_mm == 15.6


def test_wrong_units_lose_the_face_and_three_points_work_without_one(window, tmp_path):
    face = synthetic_scan(3)
    write_ply(tmp_path / "face.ply", Scan(face.points, face.triangles))
    inspect = open_scan(window, tmp_path / "face.ply")
    marks = analysis(window).registration.landmarks
    units = inspect.correct.units
    units.setCurrentIndex(units.findData("m"))
    units.activated.emit(0)
    window.wait_until_drawn()
    assert analysis(window).status is Status.FAILED
    assert inspect.canvas.prompt.text() == "No face was found"

    press(window, "Shift+N")
    viewport, wanted = inspect.canvas.viewport, ("nose_tip", "eye_outer_right", "eye_outer_left")
    for name in wanted:
        click(viewport.overlay, viewport.panes[0].file_to_screen(marks[name].position))
    hand = analysis(window).corrections
    assert np.allclose(
        [hand.nose_tip, *hand.eye_corners], [marks[n].position for n in wanted], atol=1
    )

    units.setCurrentIndex(units.findData("mm"))
    units.activated.emit(0)
    window.wait_until_drawn()
    assert "9 of 9 keypoints" in inspect.stages.numbers.text()


def test_another_face_is_picked_with_one_click_and_undone(window, tmp_path):
    near, far = (-110, 0, -700), (150, 20, -1050)
    write_ply(tmp_path / "two.ply", frame({101: near, 102: far}))
    open_scan(window, tmp_path / "two.ply")
    first, second = window.findChild(FacePicker).buttons
    assert (first.text(), first.isChecked()) == ("Face 1: left, nearest", True)
    click(second)
    assert analysis(window).registration.nose_tip == pytest.approx(far, abs=5)
    assert (first.isChecked(), second.isChecked()) == (False, True)
    press(window, "Ctrl+Z")
    assert analysis(window).registration.nose_tip == pytest.approx(near, abs=5)
    open_scan(window, scan_file(tmp_path))
    assert not first.isVisible()


def test_each_registration_keeps_its_own_nudge_and_caption(window, tmp_path):
    inspect, document = open_scan(window, scan_file(tmp_path)), window.state.document
    frontal = analysis(window).registration.transform
    assert "registration" not in inspect.toolbar.remarks.text()
    document.change_settings(PRESETS["variance"])
    window.wait_until_drawn()
    assert "Variance registration" in inspect.toolbar.remarks.text()
    document.change_settings(PRESETS["paper"])
    window.wait_until_drawn()
    assert "Paper registration" in inspect.toolbar.remarks.text()
    slide(inspect.correct.nudges["Pitch"], 6, 13)
    nudged = analysis(window).registration.transform

    document.change_settings(PRESETS["default"])
    window.wait_until_drawn()
    assert np.allclose(analysis(window).registration.transform, frontal)
    slide(inspect.correct.nudges["Yaw"], 1, 2)
    stored = correction_store.load_corrections(document.current.scan.key)
    again = analyse(document.current.scan, PRESETS["paper"], stored)
    assert np.allclose(again.registration.transform, nudged)
