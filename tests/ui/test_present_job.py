"""Presenting recognition to an audience."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from faceviewer.analysis.disturb import UNDISTURBED, Disturbance
from faceviewer.core.geometry import angle_between_deg
from faceviewer.core.settings import Settings
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.pictures import picture_of
from faceviewer.ui.widgets.theme import colours, rgb_of
from faceviewer.ui.workspaces.present.story import Step
from tests.evaluation.made_up import evaluation_of
from tests.ui.driving import analysis, open_scan, pixels, press
from tests.ui.searching import PEOPLE, click_button, own_scans, probe_of, start, words_on_show
from tests.ui.test_launch import python


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(Step, "motion_ms", 100)


@pytest.fixture
def present(window):
    start(window, "present", probes=own_scans() / "probes")
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    return window.workspace


def test_one_key_goes_from_the_raw_scan_to_the_cmc(window, present):
    stage, frontal = present.stage, analysis(window).registration.transform

    def scene():
        return stage.view.panes[0].scene

    assert window.isFullScreen() and not window.header.isVisible()
    assert angle_between_deg(scene().pose, frontal) == pytest.approx(15, abs=4)
    press(window, "Space")
    assert "turned by 1" in stage.body.text()
    stage.show_moment(Step.TURN, 0.35)
    assert 3 < angle_between_deg(scene().pose, frontal) < 12
    press(window, "Space")
    assert len(scene().curves[0].lines_mm[0]) == len(analysis(window).contour.points_mm)
    press(window, "Space")
    assert "flower" in scene().layers and len(scene().analysis.regions) == 9
    press(window, "Space")
    assert stage.wall.isVisible() and len(stage.wall.entries) == 4
    press(window, "Space")
    assert stage.title.text() == "Cyrus" and stage.view.panes[1].scene is not None
    press(window, "Space")
    assert stage.plot.isVisible() and "100%" in stage.title.text()
    assert "4 of 4 test scans" in stage.body.text()
    assert "ynthetic" not in stage.footnote.text() + stage.body.text()
    press(window, "Esc")
    assert not window.isFullScreen() and window.header.isVisible()


@pytest.mark.parametrize("likeness", [None, 0.9])
def test_no_words_are_cut_off_on_a_small_screen(window, present, likeness):
    present.set_full_screen(False)
    window.resize(1366, 700)
    window.wait_until_drawn()
    present.trial.set_disturbance(Disturbance(mask=bool(likeness)))
    present.trial.set_likeness(likeness)
    for step in Step:
        present.go_to(step)
        present.harder.setChecked(False)
        present.harder.trigger()
        window.wait_until_drawn()
        assert window.width() == 1366
        for line in present.stage.findChildren(QLabel):
            if line.isVisible() and line.wordWrap() and line.text():
                assert line.height() >= line.heightForWidth(line.width()), line.text()


def test_making_it_harder_changes_the_real_result(window, present):
    present.go_to(Step.RESULT)
    trial, plain = present.trial, present.trial.finding.candidates[0].distance
    press(window, ".", ".", "+")
    assert trial.take.disturbance == Disturbance(30, 0.5)
    assert trial.finding.analysis.scan is trial.take.scan is not analysis(window).scan
    assert present.stage.title.text() == "Cyrus"
    assert trial.finding.candidates[0].distance != plain

    trial.set_disturbance(Disturbance(-90, 4, "half"))
    assert present.stage.title.text() == "Searching…"
    window.wait_until_drawn()
    assert present.stage.title.text() == "No match"
    assert present.stage.view.panes[1].scene is None
    press(window, "0")
    assert trial.finding.candidates[0].distance == plain

    press(window, "O", "N")
    assert trial.disturbance == UNDISTURBED and present.stage.title.text() == "Dilys"


def test_names_are_hidden_on_request_and_a_stranger_resembles_nobody(window, present):
    present.go_to(Step.RESULT)
    press(window, "H", "Esc")
    assert present.stage.title.text() == "Match found"
    assert not [name for name in PEOPLE if name in words_on_show(window)]
    press(window, "H")
    open_scan(window, own_scans() / "stranger.ply")
    assert present.stage.title.text() == "No match"
    assert not [name for name in PEOPLE if name in words_on_show(window)]


def test_a_mask_gets_no_name_and_the_screen_says_why(window, present):
    present.go_to(Step.RESULT)
    press(window, "G")
    assert present.trial.take.disturbance.glasses and present.stage.title.text() == "Cyrus"
    press(window, "G", "M")
    assert present.trial.take.disturbance == Disturbance(mask=True)
    assert present.stage.title.text() == "No match"
    assert "nose is hidden" in present.stage.body.text()


@pytest.mark.parametrize("matcher", ["fused", "region"])
def test_a_look_alike_is_never_passed_off_as_the_person(window, present, matcher):
    window.state.document.change_settings(Settings(matcher=matcher))
    window.wait_until_drawn()
    present.go_to(Step.RESULT)
    stage, trial = present.stage, present.trial
    press(window, "L", *"[[[[[")
    assert trial.take.likeness == 0 and stage.title.text() == "Turned away"
    assert f"{trial.take.look_alike.gap_mm:.2f} mm" in stage.body.text()
    assert "synthetic" in stage.footnote.text()
    present.challenge.likeness.slider.setValue(100)
    window.wait_until_drawn()
    assert trial.finding.match == "Cyrus" and stage.title.text() == "Wrong name"
    painted = pixels(stage.gauge.grab().toImage())
    assert (painted == rgb_of(colours().failed)).all(axis=2).sum() > 50  # its dot is not green
    assert "not Cyrus" in stage.body.text() and "twins are untested" in stage.body.text()
    press(window, "H")
    assert not [name for name in PEOPLE if name in words_on_show(window)]
    press(window, "H", "0")
    assert stage.title.text() == "Cyrus" and not present.challenge.look_alike.isChecked()


def test_the_closing_page_is_last_and_saves_as_a_pdf(window, present, tmp_path, monkeypatch):
    present.go_to(Step.ACCURACY)
    press(window, "Space")
    words = "\n".join(line.text() for line in present.stage.closing.findChildren(QLabel))
    assert "4 of 4" in words and "No scan of a true stranger" in words and "Twins" in words
    assert not [name for name in PEOPLE if name in words]
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: tmp_path / "page.pdf")
    click_button(window, "Save as a PDF…")
    assert (tmp_path / "page.pdf").read_bytes().startswith(b"%PDF")


def test_the_closing_page_admits_that_nothing_was_tested(window):
    present = start(window, "present")
    present.go_to(Step.SUMMARY)
    window.wait_until_drawn()
    assert present.stage.closing.isVisible() and "not tested" in present.stage.body.text()


def test_it_waits_for_a_gallery_before_it_fills_the_screen(window):
    open_scan(window, probe_of("Ada"))
    window.show_workspace("present")
    window.wait_until_drawn()
    assert "Choose a gallery" in words_on_show(window) and window.header.isVisible()
    window.state.gallery.open(own_scans() / "gallery")
    window.wait_until_drawn()
    assert window.workspace.stage.isVisible() and not window.header.isVisible()
    window.show_workspace("inspect")
    assert window.header.isVisible()


def test_the_walk_through_saves_as_a_picture_and_an_animation(
    window, present, tmp_path, monkeypatch
):
    picture = picture_of(present.pictures()["This step"])
    red, _, blue = pixels(picture.scaledToWidth(400)).transpose(2, 0, 1)
    assert picture.width() == 3840 and (red > blue + 20).mean() > 0.05

    path = tmp_path / "talk.gif"
    monkeypatch.setattr(dialogs, "ask_new_file", lambda *_: path)
    press(window, "Ctrl+S", "Esc")
    assert not path.exists() and present.next.isEnabled()
    press(window, "Ctrl+S")
    with Image.open(path) as animation:
        assert animation.width == 1280 and animation.n_frames >= len(Step)
    assert present.stage.step is Step.SCAN


def test_closing_while_it_records_leaves_no_file(window, present, tmp_path):
    (tmp_path / "out").mkdir()
    present.save_animation(tmp_path / "out" / "talk.gif")
    QTest.qWait(100)
    window.close()
    assert window.state.jobs.close(patience_s=20)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize("workspace", ["recognise", "present"])
def test_the_command_opens_a_workspace_and_waits_for_its_faces(qapp, tmp_path, workspace):
    options = ["--gallery", own_scans() / "gallery", "--workspace", workspace]
    done = python("-m", "faceviewer", probe_of("Ada"), *options, "--screenshot", tmp_path / "s.png")
    assert done.returncode == 0, done.stderr
    red, _, blue = pixels(QImage(str(tmp_path / "s.png"))).transpose(2, 0, 1)
    assert (red > blue + 20).mean() > 0.04
    if workspace == "recognise":  # the difference map is the last to arrive, and agrees
        assert (blue > red + 80).mean() > 0.02


def test_the_figures_count_names_and_guessing_allows_for_failures(window, present):
    named, unnamed, misnamed, failed = [1, 5, 5, 5], [2, 5, 5, 5], [5, 1, 6, 6], [np.nan] * 4
    rows = [named] * 3 + [unnamed] * 5 + [misnamed] + [failed] * 3
    window.state.gallery.accuracy.value = evaluation_of("abcd", "a" * 12, rows)
    present.go_to(Step.ACCURACY)
    stage = present.stage
    assert stage.title.text() == "Named rightly: 25%"
    assert (
        "3 of 12 test scans got the right name; 8 got no name, 1 got a wrong" in stage.body.text()
    )
    assert "66.7%" in stage.body.text()
    tops = [line.getData()[1].max() for line in stage.plot.chart.listDataItems()]
    assert max(tops) == pytest.approx(75)


@pytest.mark.parametrize(("matcher", "use"), [("fused", "whole face"), ("ssd", "only they")])
def test_the_flower_step_says_whether_the_matcher_uses_it(window, present, matcher, use):
    window.state.document.change_settings(Settings(matcher=matcher))
    window.wait_until_drawn()
    present.go_to(Step.FLOWER)
    assert use in present.stage.body.text()
