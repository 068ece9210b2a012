"""Who is this? Asked in Inspect's side panel and in Recognise."""

import shutil

import numpy as np
import pytest
from PySide6.QtTest import QTest

from faceviewer.core.registry import MATCHERS
from faceviewer.core.settings import Settings
from faceviewer.io.ply import write_ply
from faceviewer.ui.panels import dialogs
from faceviewer.ui.widgets.colour_scale import difference_scale, gaps_nearby
from tests.people import painted, scan_of
from tests.ui.driving import open_scan, press
from tests.ui.searching import (
    PEOPLE,
    click_button,
    click_card,
    finding,
    own_scans,
    probe_of,
    start,
    words_on_show,
)


def choose_matcher(window, name):
    matcher = window.workspace.choices.matcher
    matcher.activated.emit(matcher.findData(name))
    window.wait_until_drawn()
    assert matcher.currentText() == name


def test_the_demo_opens_on_matches_and_a_cmc_and_never_passes_for_the_users(demo_window):
    panel = demo_window.workspace.match
    assert panel.result.isVisible() and panel.accuracy.plot.isVisible()
    assert panel.verdict.headline.text() == demo_window.state.document.current.path.parent.name
    assert len(panel.ranking.cards.titles) >= 30
    assert "of 4 agree" in panel.votes.tally.text()
    assert [series.label for series in panel.accuracy.plot.shown.series] == ["fused", "ssd"]
    assert "synthetic probes" in panel.accuracy.about.text()

    open_scan(demo_window, probe_of("Ada"))
    assert panel.verdict.headline.text() == "No match in the demo"
    assert "not your own gallery" in panel.verdict.detail.text()
    demo_window.show_workspace("present")
    demo_window.wait_until_drawn()
    assert "on file are the demo's" in demo_window.workspace.stage.footnote.text()


def test_from_a_scan_alone_to_a_match_a_cmc_and_a_comparison(window, monkeypatch):
    inspect = open_scan(window, probe_of("Dilys"))
    panel = inspect.match
    inspect.tabs.setCurrentWidget(panel)
    for text, folder in (("Folder…", "gallery"), ("Choose probes…", "probes")):
        monkeypatch.setattr(dialogs, "ask_folder", lambda _, folder=folder: own_scans() / folder)
        click_button(window, text)
        assert "4 scans of 4 people" in words_on_show(window)
        click_button(window, "Use this grouping")
    assert panel.verdict.headline.text() == panel.ranking.cards.titles[0] == "Dilys"
    assert sorted(panel.ranking.cards.titles) == list(PEOPLE)
    assert panel.accuracy.plot.shown.series[0].y.tolist() == [100] * 4

    second = panel.ranking.cards.titles[1]
    click_card(panel.ranking.cards, 1)
    assert window.workspace.compare.view.panes[1].scene.caption == f"Not a match: {second}"


def test_every_matcher_ranks_and_explains(window):
    compare = start(window, "recognise").compare
    for name in MATCHERS.built_in:
        choose_matcher(window, name)
        assert finding(window).gallery.matcher.name == name
        assert compare.comparison.subject == "Cyrus"
        own = np.median([*compare.comparison.regions_mm.values()])
        click_card(window.workspace.ranking.cards, 3)
        assert np.median([*compare.comparison.regions_mm.values()]) > own, name

    click_card(window.workspace.ranking.cards, 0)
    assert [bar.name for bar in compare.regions.chart.bars] == [f"R{n}" for n in range(1, 10)]
    assert list(finding(window).votes.values()) == ["Cyrus"] * 4
    assert max(finding(window).scores_of("Cyrus", "classifier").values()) < 1


def test_choosing_a_matcher_of_colour_shows_the_pictures_or_that_there_are_none(window, tmp_path):
    for person, name in enumerate(PEOPLE):
        write_ply(tmp_path / "gallery" / name / "first.ply", painted(scan_of(person), person))
    write_ply(tmp_path / "probe.ply", painted(scan_of(2, 1), 2))
    compare = start(window, "recognise", tmp_path / "probe.ply", tmp_path / "gallery").compare
    assert not compare.textures.isVisible() and finding(window).face.texture is None

    choose_matcher(window, "multimodal")
    assert compare.verdict.headline.text() == "Cyrus"
    assert compare.textures.isVisible() and not compare.votes.isVisible()
    assert not any(place.pixmap().isNull() for place in compare.textures.pictures)
    assert compare.textures.words.text().count("to 1 for") == 2

    write_ply(tmp_path / "bare.ply", scan_of(2, 1))
    start(window, "recognise", tmp_path / "bare.ply", tmp_path / "gallery")
    assert "no colour, so only its shape" in compare.verdict.detail.text()
    assert compare.textures.pictures[0].text() == "No picture"


def test_a_stranger_gets_no_name_and_a_wall_no_candidates(window, tmp_path):
    recognise = start(window, "recognise", own_scans() / "stranger.ply")
    assert recognise.compare.verdict.headline.text() == "No match"
    assert recognise.ranking.heading.text() == "Nearest, none a match"
    assert recognise.compare.view.panes[1].scene.caption.startswith("Not a match")

    x, y = np.mgrid[:120:2, :120:2].reshape(2, -1)
    np.savetxt(tmp_path / "wall.xyz", np.c_[x, y, np.sin(x / 40)])
    open_scan(window, tmp_path / "wall.xyz")
    assert recognise.compare.verdict.headline.text() == "Cannot be matched"
    assert not recognise.ranking.cards.titles and recognise.compare.comparison is None


def test_a_matcher_that_cannot_work_says_why(window, tmp_path):
    shutil.copytree(own_scans() / "gallery" / "Cyrus", tmp_path / "one" / "Cyrus")
    recognise = start(window, "recognise", gallery=tmp_path / "one")
    choose_matcher(window, "ssd")
    assert "needs at least two" in words_on_show(window)
    click_button(window, "Use fused")
    assert recognise.compare.verdict.headline.text() == "Cyrus"


def test_a_bad_gallery_is_refused_and_the_one_in_use_stays(window, tmp_path):
    recognise = start(window, "recognise")
    (tmp_path / "notes.gallery").write_text("not a gallery " * 50)
    open_scan(window, tmp_path / "notes.gallery")
    assert "notes.gallery" in window.banner.text.text()
    assert recognise.compare.verdict.headline.text() == "Cyrus"


def test_stepping_through_probes_never_shows_a_stale_result(window):
    recognise = start(window, "recognise", probe_of("Ada"), probes=own_scans() / "probes")
    document, seen = window.state.document, []

    def note():
        shown = recognise.compare.comparison
        findings = [finding(window), shown and shown.finding]
        seen.extend(each.analysis is document.current.analysis for each in findings if each)

    for signal in (document.changed, window.state.gallery.search.changed):
        signal.connect(note)
    window.activateWindow()
    assert QTest.qWaitForWindowActive(window)
    press(window, "N", "N", "N")
    assert recognise.compare.verdict.headline.text() == "Dilys"
    press(window, "P")
    assert recognise.compare.verdict.headline.text() == "Cyrus"
    assert seen and all(seen)


def test_hidden_names_are_nowhere_in_recognise(window):
    recognise = start(window, "recognise")
    window.state.set_names_hidden(True)
    assert recognise.compare.verdict.headline.text() == "Person 3"
    words = words_on_show(window) + str([p.scene.caption for p in recognise.compare.view.panes])
    click_button(window, "People")
    assert recognise.people.grid.titles == [f"Person {number}" for number in (1, 2, 3, 4)]
    words += words_on_show(window)
    assert not [name for name in (*PEOPLE, ".ply") if name in words]


def test_faces_that_cross_do_not_seem_to_agree_there():
    waves = np.tile(np.sin(np.arange(120) * 2 * np.pi / 10), (40, 1))
    waves[:5] = np.nan
    gaps_mm = gaps_nearby(waves, 1.0)
    assert gaps_mm[5:, 20:100] == pytest.approx(np.sqrt(0.5), abs=0.01)
    assert np.isnan(gaps_mm[:5]).all()
    agree, differ, unknown = difference_scale("icp").rgb(np.array([0, 99, np.nan])).astype(int)
    assert agree[2] > 2 * agree[0] and differ[0] > 2 * differ[2] and np.ptp(unknown) < 20


def midline(face):
    return face.depth.sample(np.linspace((0, -40), (0, 60), 51))


def test_an_outside_matcher_is_offered_everywhere_and_ranks(window):
    name = f"{__name__}:midline"
    window.state.document.change_settings(Settings(matcher=name))
    recognise = start(window, "recognise")
    assert recognise.choices.matcher.currentData() == name
    assert finding(window).candidates[0].subject == "Cyrus"
    assert "at least 5 different people" in recognise.compare.verdict.detail.text()
    assert recognise.compare.comparison.regions_mm
    window.show_workspace("evaluate")
    setup = window.workspace.setup
    assert setup.variant_names == [name]
    assert setup.review.mapTo(setup, setup.review.rect().topRight()).x() < setup.width()
