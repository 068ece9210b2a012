"""The Problems tab: one card for one cause, and buttons that mend it."""

import numpy as np
import pytest

from faceviewer.core.problems import Cause
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.pipeline.summary import ScanSummary
from tests.test_remedies import GASH
from tests.ui.driving import analysis, click, open_scan, press, scan_file


def cards(inspect):
    inspect.window().wait_until_drawn()
    return [card for card in inspect.problems.cards if card.isVisible()]


def offers(inspect):
    return {b.text(): b for card in cards(inspect) for b in card.buttons if b.isVisible()}


def test_a_mirrored_keypoint_is_marked_and_a_button_measures_it(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path, person=2, holes=GASH))
    assert "1 inferred" in inspect.stages.numbers.text()
    inspect.viewing.select_keypoint(2)
    assert "inferred: mirrored" in inspect.plots.main.ray_title.text()
    inspect.tabs.setCurrentWidget(inspect.points)
    assert [inspect.points.table.topLevelItem(n).text(0) for n in (1, 5)] == ["c2 (inferred)", "c6"]

    inspect.tabs.setCurrentWidget(inspect.problems)
    ((text, offer),) = offers(inspect).items()
    click(offer)
    assert text == f"Use a {analysis(window).contour.depth_mm:g} mm contour"
    assert not analysis(window).keypoints[1].inferred
    press(window, "Ctrl+Z")
    assert analysis(window).keypoints[1].inferred
    assert list(offers(inspect)) == [text]


def test_what_follows_from_a_wrong_pose_is_on_its_card(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path, yaw_deg=65))
    window.state.document.change_settings(PRESETS["paper"])
    first = cards(inspect)[0]
    assert len(cards(inspect)) < len(analysis(window).problems)
    effect = next(e for e in first.effects if e.problem.cause is Cause.WRONG_POSE)
    click(effect)
    assert (inspect.viewing.look.stage, first.isChecked()) == ("refined", False)

    click(offers(inspect)["Use the default registration"])
    assert analysis(window).settings.registration == "surface"
    press(window, "Ctrl+Z")
    assert analysis(window).settings == PRESETS["paper"]


def test_with_no_face_the_buttons_take_up_a_tool_or_free_the_units(window, tmp_path):
    inspect = open_scan(window, scan_file(tmp_path))
    facts = inspect.problems.facts.values
    spacing_mm = ScanSummary.of(analysis(window)).resolution_mm
    corners = analysis(window).scan.points[analysis(window).scan.triangles]
    edges_mm = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
    assert spacing_mm == pytest.approx(edges_mm.mean(), rel=0.05)
    assert facts["Point spacing"].text() == f"{spacing_mm:.2f} mm"

    window.state.document.change_settings(Settings(units="m"))
    click(offers(inspect)["Click the nose and eye corners"])
    assert inspect.canvas.prompt.text().startswith("1 of 3")
    assert not facts["Point spacing"].isVisible()
    click(offers(inspect)["Work out the units"])
    assert not cards(inspect)
