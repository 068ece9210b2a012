"""Comparing two registrations of one scan, and reading their curves."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from faceviewer.analysis.comparison import compare_registrations
from faceviewer.core.geometry import angle_between_deg, turn
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.ui.workspaces.inspect.look import Viewing
from tests.ui.driving import analysis, click, drag, open_scan, press, scan_file


def keep_the_pose(scan, settings):
    """A plug-in registration."""
    transform = np.eye(4)
    transform[:3, 3] = -scan.points[scan.points[:, 2].argmax()]
    return transform


@pytest.fixture
def inspect(window, tmp_path):
    return open_scan(window, scan_file(tmp_path, yaw_deg=15, pitch_deg=6))


def scenes(inspect):
    return [pane.scene for pane in inspect.canvas.viewport.panes]


def choose(inspect, side, text):
    choice = inspect.toolbar.compare.choices[side]
    wanted = choice.findText(text, Qt.MatchFlag.MatchStartsWith)
    choice.showPopup()
    choice.view().setCurrentIndex(choice.model().index(wanted, 0))
    QTest.keyClick(choice.view(), Qt.Key.Key_Return)
    inspect.window().wait_until_drawn()


def test_any_two_are_compared_each_with_its_own_curves(window, inspect):
    click(inspect.toolbar.beside.buttons["compare"])
    paper, default = scenes(inspect)
    assert default.analysis is analysis(window)
    both = compare_registrations(analysis(window), "paper")
    assert angle_between_deg(paper.pose, default.pose) == pytest.approx(both.angle_deg)
    apart = f"Poses {both.angle_deg:.1f}° apart, nose tips {both.tip_mm:.1f} mm apart"
    assert inspect.toolbar.compare.apart.text() == apart

    choose(inspect, 1, "Variance")  # neither is now the one in the settings
    halves = inspect.plots.left, inspect.plots.main
    for name, scene, half in zip(("paper", "variance"), scenes(inspect), halves, strict=True):
        assert scene.analysis.settings.pose_method == PRESETS[name].pose_method
        assert scene.caption.startswith(name.capitalize())
        assert half.isVisible()
        assert tuple(plot.curve for plot in half.plots.values()) == scene.analysis.sweep.curves
    assert window.state.document.settings == Settings()

    click(inspect.stages.buttons["xz"])
    for scene in scenes(inspect):
        assert angle_between_deg(scene.pose, turn(scene.analysis.sweep.picked_deg[0])) < 0.1
    assert not np.array_equal(*(scene.rgb for scene in scenes(inspect)))  # a box and a sphere

    choose(inspect, 0, "Variance")  # the other side's, so they swap
    assert [scene.caption.partition(":")[0] for scene in scenes(inspect)] == ["Variance", "Paper"]
    click(inspect.toolbar.beside.buttons["raw"])
    assert not inspect.plots.left.isVisible()
    assert not inspect.toolbar.compare.isVisible()
    assert inspect.plots.plots["xz"].curve is analysis(window).sweep.curves[0]


def test_a_plug_in_is_compared_and_named_and_a_scan_with_no_face_is_not(window, inspect):
    document = window.state.document
    document.change_settings(Settings(registration=f"{__name__}:keep_the_pose"))
    click(inspect.toolbar.beside.buttons["compare"])
    assert "keep_the_pose registration" in inspect.toolbar.remarks.text()
    assert inspect.toolbar.compare.choices[1].currentText().endswith("keep_the_pose (in use)")
    click(inspect.stages.buttons["refined"])
    assert "from the plug-in" in inspect.stages.numbers.text()
    assert "from the variance curves" in inspect.stages.left_numbers.text()

    document.change_settings(Settings(units="m"))
    window.wait_until_drawn()
    assert not inspect.toolbar.compare.isVisible()
    assert not inspect.plots.legend.isVisible()
    assert inspect.plots.plots["xz"].curve is None


def test_a_stored_choice_of_the_paper_still_opens_and_a_pair_is_remembered(window):
    state = window.state
    state.preferences.set("inspect/beside", "paper")
    viewing = Viewing(state)
    assert (viewing.look.beside, viewing.look.compared) == ("compare", ("paper", ""))
    viewing.update(compared=("variance", "default"))
    viewing.remember()
    assert Viewing(state).look.compared == ("variance", "default")
    state.preferences.set("inspect/beside", "sideways")
    state.preferences.set("inspect/compared", "a/b")
    assert (Viewing(state).look.beside, Viewing(state).look.compared) == ("raw", ("paper", ""))


def test_a_pick_beyond_a_quarter_turn_is_on_its_curve_and_in_the_plot(window, inspect):
    window.state.document.change_settings(PRESETS["paper"])
    press(window, "1")
    assert "Range searched" in inspect.plots.legend.accessibleName()
    plot = inspect.plots.plots["xz"]
    curve = replace(plot.curve, picked_deg=plot.curve.picked_deg + 180, limit_deg=180)
    plot.set_curve(curve, 150)
    (angle,), (variance,) = plot._dot.getData()
    assert abs(angle) > 90
    assert 0 < plot.place_of(angle).x() < plot.width()
    assert np.interp(angle, *plot._own.getData()) == pytest.approx(variance, rel=0.01)
    assert not plot._band.isVisible()
    drag(plot.viewport(), plot.place_of(140))
    assert inspect.viewing.look.sweep_deg == pytest.approx(140, abs=2)
