"""Inspect's 3-D view: the fit, the flower, the framing and the keys."""

from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QWheelEvent

from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.io.ply import write_ply
from faceviewer.model.synthetic import SCANNER_OFFSET_MM, synthetic_scan
from faceviewer.ui.panels.pictures import picture_of
from faceviewer.ui.viewport.layers.fit import NO_FIT
from faceviewer.ui.widgets.theme import FITTED, REGION_COLOURS, SPIKE, rgb_of
from tests.ui.driving import analysis, drag, open_scan, pixels, press, scan_file


def count_of(image, colour, within=40):
    return int((np.abs(pixels(image) - rgb_of(colour)).max(axis=2) < within).sum())


def legend_of(pane):
    layers = [layer for layer in pane.layers.values() if layer.is_on(pane.scene)]
    return [entry.text for layer in layers for entry in layer.legend(pane.scene)]


def test_the_fit_is_shown_with_legends(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path, spikes=30))
    inspect.viewing.update(layers=frozenset(), beside="none")
    viewport = inspect.canvas.viewport
    before = picture_of(viewport, 2)
    press(window, "G")
    assert count_of(picture_of(viewport, 2), FITTED) > count_of(before, FITTED) + 5000
    assert legend_of(viewport.panes[0]) == ["Fitted face"]
    press(window, "G")
    inspect.toolbar.colourings["ignored"].trigger()
    window.wait_until_drawn()
    assert count_of(picture_of(viewport, 2), SPIKE) > count_of(before, SPIKE) + 400
    inspect.toolbar.colourings["residuals"].trigger()
    window.wait_until_drawn()
    assert viewport.panes[0].scene.scale.unit == "mm"
    assert NO_FIT.text not in legend_of(viewport.panes[0])


def test_every_disc_shows_its_colour_and_r1_is_a_whole_ring(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    inspect.viewing.update(layers=frozenset({"flower"}), beside="depth")
    press(window, "4")
    viewport, depth_view = inspect.canvas.viewport, inspect.canvas.depth_view
    angles = np.radians(np.arange(0, 360, 45))
    ring = 25 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    for image, to_screen in (
        (picture_of(viewport, 1), viewport.panes[0].registered_to_screen),
        (depth_view.grab().toImage(), depth_view.to_screen),
    ):
        assert min(count_of(image, colour, 25) for colour in REGION_COLOURS) > 150
        on_ring = [pixels(image)[int(at.y()), int(at.x())] for at in map(to_screen, ring)]
        assert np.abs(np.array(on_ring) - rgb_of(REGION_COLOURS[0])).max() < 25


def test_a_mirrored_keypoint_is_hollow_and_can_be_dragged_onto_the_scan(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path, holes=[(45, 0, 38), (70, 0, 40)]))
    inspect.viewing.update(layers=frozenset({"keypoints"}), beside="none")
    press(window, "4")
    viewport, keypoints = inspect.canvas.viewport, analysis(window).keypoints
    pane, picture = viewport.panes[0], pixels(picture_of(viewport, 1))

    def is_filled(keypoint):
        at = pane.registered_to_screen(keypoint.position_mm)
        return tuple(picture[int(at.y()), int(at.x())]) == rgb_of(
            REGION_COLOURS[keypoint.number - 1]
        )

    assert keypoints[1].inferred
    assert [is_filled(k) for k in keypoints] == [not k.inferred for k in keypoints]
    assert legend_of(pane)[0].startswith("Inferred: c2")
    goal = pane.registered_to_screen(np.array([-5.0, 30, 0]))
    drag(viewport.overlay, pane.registered_to_screen(keypoints[1].position_mm), goal)
    moved = analysis(window).keypoints[1]
    assert (moved.manual, moved.inferred) == (True, False)


def test_each_scan_opens_on_its_whole_head_and_not_on_the_room(window, tmp_path):
    face = synthetic_scan(3).points
    around, up = (a.ravel() for a in np.meshgrid(*[np.linspace(0, np.pi, 90)] * 2))
    dome = np.column_stack([np.cos(around), np.sin(around) * np.sin(up), 0 * up])
    hair = dome * (115, 125, 0) + (0, 40, -110) + SCANNER_OFFSET_MM
    wall = np.column_stack([around * 500 - 800, up * 500 - 800, 0 * up - 600]) + SCANNER_OFFSET_MM
    write_ply(tmp_path / "room.ply", Scan(np.concatenate([face, hair, wall])))
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    press(window, "Shift+Left", "+", "Alt+Up")
    open_scan(window, tmp_path / "room.ply")
    assert (viewport.camera.yaw_deg, viewport.camera.pitch_deg) == (0, 0)
    assert viewport.camera.reach_mm < 160
    for pane in viewport.panes:
        assert all(pane.rect.contains(pane.file_to_screen(p)) for p in [*hair[::9], *face[::99]])
    home = viewport.camera
    window.state.document.correct("Nudge", nudge_deg=(9.0, 0.0, 0.0))
    window.wait_until_drawn()
    assert viewport.camera == home


def test_the_depth_image_zooms_about_the_cursor(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    inspect.viewing.update(beside="depth")
    window.wait_until_drawn()
    view, cheek = inspect.canvas.depth_view, np.array([30.0, -20.0])
    at, held = view.to_screen(cheek), (Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier)
    phase = Qt.ScrollPhase.NoScrollPhase
    view.wheelEvent(QWheelEvent(at, QPointF(), QPoint(), QPoint(0, 240), *held, phase, False))
    assert (view.to_screen(cheek) - at).manhattanLength() < 0.01


def test_keys_turn_move_and_zoom_the_view_and_clash_with_none(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    viewport, home = inspect.canvas.viewport, inspect.canvas.viewport.camera
    inspect.browser.list.setFocus()
    press(window, "Alt+Right", "Shift+Right", "Shift+Right", "Shift+Down", "+")
    camera = viewport.camera
    assert (camera.yaw_deg, camera.pitch_deg) == (-20, 10)
    assert camera.x_mm < home.x_mm
    assert camera.reach_mm < 0.9 * home.reach_mm
    assert inspect.viewing.look.stage == "keypoints"
    press(window, "-")
    assert viewport.camera.reach_mm == pytest.approx(home.reach_mm)
    commands = [*window.actions(), *inspect.findChildren(QAction)]
    keys = Counter(key.toString() for command in set(commands) for key in command.shortcuts())
    assert max(keys.values()) == 1


def test_keys_measure_and_place_the_nose_tip_and_three_points(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    to_face, document = analysis(window).registration.transform, window.state.document
    press(window, "M", "Return", "Ctrl+Shift+Up", "Ctrl+Left", "Return")
    ends = apply(to_face, np.array(inspect.viewing.look.clicks))
    assert np.allclose(ends[:, :2], [(0, 0), (-1, 10)], atol=0.01)
    press(window, "Esc", "N", *["Ctrl+Shift+Right"] * 12, "Return")
    assert document.corrections.nose_tip is None  # the crosshair is off the scan
    press(window, "Esc", ".", ",", "Ctrl+Down", "Ctrl+Down", "Return")
    tip = apply(to_face, np.array(document.corrections.nose_tip))
    assert np.allclose(tip[:2], (0, -2), atol=0.01)
    right_eye = ["Ctrl+Shift+Up"] * 4 + ["Ctrl+Shift+Left"] * 4
    press(window, "Shift+N", "Return", *right_eye, "Return", *["Ctrl+Shift+Right"] * 8, "Return")
    eyes = apply(to_face, np.array(document.corrections.eye_corners))
    assert np.allclose(eyes[:, :2], [(-40, 38), (40, 38)], atol=2)


def test_keys_move_the_selected_keypoint_in_one_undo_and_not_off_the_scan(window, tmp_path):
    open_scan(window, scan_file(tmp_path))
    start = analysis(window).keypoints[1].position_mm[:2]
    press(window, ".", "Ctrl+Right", "Ctrl+Right", "Ctrl+Shift+Up")
    assert np.allclose(analysis(window).keypoints[1].position_mm[:2], start + (2, 10), atol=0.02)
    press(window, *["Ctrl+Shift+Right"] * 12)
    assert analysis(window).keypoints[1].position_mm is not None
    press(window, "Ctrl+Z")
    assert not analysis(window).keypoints[1].manual
